import { execFile } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { startPodmanMachine } from '../system/podman.ts';

const REPOSITORY = realpathSync(join(import.meta.dirname, '../..'));
const DOWNLOADS = join(REPOSITORY, 'node_modules/.cache/muster-image');
const NPM = join(dirname(process.execPath), '../lib/node_modules/npm');

/** A stand-in for the Dockerfile's base: Debian's smallest system, with the Node and npm that run this test. */
const MAKE_BASE = `
mmdebstrap --quiet --mode=root --variant=apt --include=libatomic1 --skip=chroot/mount --hook-dir=/usr/share/mmdebstrap/hooks/merged-usr \\
  "$(. /etc/os-release; echo $VERSION_CODENAME)" /srv/base 'deb [trusted=yes] http://127.0.0.1:8001/ ./'
cp "$1" /srv/base/usr/local/bin/node
mkdir -p /srv/base/usr/local/lib/node_modules
cp -a "$2" /srv/base/usr/local/lib/node_modules
ln -s ../lib/node_modules/npm/bin/npm-cli.js /srv/base/usr/local/bin/npm
tar -C /srv/base -c . | podman import --quiet \\
  -c 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' -c 'ENV npm_config_offline=true' \\
  -c "ENV npm_config_registry=$(<"$3/registry")" -c 'ENV npm_config_cache=/caches/npm' -c 'ENV npm_config_store_dir=/caches/pnpm' \\
  - "docker.io/library/$(sed -n '/^FROM/ {s/FROM \\([^ ]*\\).*/\\1/p; q}' "$4/Dockerfile")"
rm -rf /srv/base
mkdir /tmp/caches; cp -a "$3"/{npm,pnpm} /tmp/caches`;

test('the Dockerfile builds, and its image runs a master, the API and a minion', async () => {
  await promisify(execFile)('bash', [join(import.meta.dirname, 'fetch.sh'), DOWNLOADS]);
  const machine = await startPodmanMachine({ shared: [NPM] });
  await machine.serve(`busybox httpd -f -p 127.0.0.1:8001 -h ${DOWNLOADS}/debs`, 8001);
  await machine.sh(MAKE_BASE, '', process.execPath, NPM, DOWNLOADS, REPOSITORY);
  // Any other isolation makes a control group for each step, and the machine's are read-only.
  await machine.sh(
    'podman build --pull-never --layers=false --isolation chroot -v /tmp/caches:/caches -t localhost/muster "$1" 2>&1',
    '',
    REPOSITORY,
  );

  await machine.write(
    '/srv/config/api.conf',
    `rest_cherrypy: {port: 8000, disable_ssl: True}
external_auth: {file: {^filename: /etc/salt/master.d/users, admin: ['.*']}}
netapi_enable_clients: [local]
`,
  );
  await machine.write('/srv/config/users', 'admin:not-a-secret\n', '600');
  await machine.write('/srv/tree/_modules/own.py', 'def answer():\n    return 42\n');
  const common = 'image: localhost/muster, restart_policy: "no"';
  const binds = '/srv/config:/etc/salt/master.d:ro, "sockets:/run/salt/master"';
  const started = await machine.apply(`
fleet: {docker_network.present: [subnet: 10.9.0.0/24]}
master: {docker_container.running: [${common}, command: salt-master, binds: [${binds}, /srv/tree:/srv/salt:ro], networks: [fleet: [ipv4_address: 10.9.0.2]]]}
minion: {docker_container.running: [${common}, hostname: one, extra_hosts: {salt: 10.9.0.2}, networks: [fleet]]}
api: {docker_container.running: [${common}, command: salt-api, binds: [${binds}], network_mode: host]}`);
  expect(Object.values(started).filter(({ result }) => !result)).toEqual([]);

  const inMaster = (command: string) => machine.sh(`podman exec master ${command}`);
  await expect.poll(() => inMaster('salt-key -l unaccepted')).toContain('one');
  await inMaster('salt-key -Ay');
  await expect.poll(() => inMaster('salt one test.ping --out txt')).toBe('one: True');
  await inMaster('muster doctor master');
  await machine.sh('podman exec minion muster doctor minion --local');
  await inMaster(`salt one cmd.run 'uptime && ps ax && ip address'`);
  await inMaster('salt one saltutil.sync_modules');
  expect(await inMaster('salt one own.answer --out txt')).toBe('one: 42');
  expect(await inMaster('salt one grains.get virtual --out txt')).toBe('one: container');
  const ping =
    'curl -fsS http://127.0.0.1:8000/run -d client=local -d tgt=one -d fun=test.ping -d eauth=file -d username=admin -d password=not-a-secret';
  expect(JSON.parse(await machine.sh(ping))).toEqual({ return: [{ one: true }] });
  expect(await machine.sh('curl -fsS -H accept:text/html http://127.0.0.1:8000/ -L')).toContain('<script');

  // Each is its container's first process, which gets no signal that it does not handle.
  await machine.sh('podman stop --time 35 api minion master');
  expect(await machine.sh(`podman inspect --format '{{.State.ExitCode}}' api minion master`)).toBe('0\n0\n0');
});
