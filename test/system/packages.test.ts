import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startMachine } from './machine.ts';

const UNITS = 'muster-master muster-minion muster-api';
const MASTER = 'interface: 127.0.0.1\nrest_cherrypy: { host: 127.0.0.1, port: 8000, disable_ssl: True }\n';
const folder = mkdtempSync(join(tmpdir(), 'muster-release-'));
let built: string[];

async function build(...words: string[]) {
  const command = ['--import=tsx', 'scripts/package/run.ts', '--out', folder, ...words];
  return (await promisify(execFile)(process.execPath, command)).stdout.trim().split('\n');
}

beforeAll(async () => {
  built = (await Promise.all([build(), build('--revision', '2', 'deb', 'rpm')])).flat();
}, 300_000);
afterAll(() => rmSync(folder, { recursive: true }));

/** A machine without Node or any configuration, with the packages of one kind in /tmp, oldest first. */
async function machineWith(extension: string) {
  const machine = await startMachine({ init: 'systemd' });
  await machine.sh('hostname testbox; rm -rf /etc/salt; umount "$1"; rm "$1"', '', process.execPath);
  const files = built.filter((file) => file.endsWith(extension));
  for (const file of files) await machine.write(`/tmp/${basename(file)}`, readFileSync(file));
  const sh = (script: string) => machine.sh(`PATH=/usr/sbin:/usr/bin:/sbin:/bin:/opt/muster/bin\n${script}`);
  return { machine, sh, files: files.map((file) => `/tmp/${basename(file)}`) };
}

async function inviteAndPing(sh) {
  await sh('systemctl enable --now muster-master muster-api');
  expect(await sh('sh -c "$(salt-key -q --invite testbox --address 127.0.0.1)"')).toContain('enabled and running');
  await expect.poll(() => sh('salt testbox test.ping --out txt')).toBe('testbox: True');
}

async function startAndPing(sh) {
  await sh("echo 'master: 127.0.0.1' >>/etc/salt/minion.d/muster.conf");
  // The minion is ready without a master, and the others only once they listen.
  await sh(`systemctl start muster-minion; systemctl enable --now ${UNITS}`);
  expect(await sh("ss -Hltn | grep -cE ':(4505|4506|8000) '")).toBe('3');
  await expect.poll(() => sh('salt-key -l pre')).toContain('testbox');
  await sh('salt-key -y -a testbox');
  await expect.poll(() => sh('salt testbox test.ping --out txt')).toBe('testbox: True');
}

test.each([
  // Here rpm knows nothing of the libraries that dpkg has installed.
  { extension: '.deb', install: 'dpkg -i', remove: 'dpkg --purge muster' },
  { extension: '.rpm', install: 'rpm -U --nodeps', remove: 'rpm -e muster' },
])(
  'the $extension runs a fleet, and an upgrade keeps keys and a running job',
  async ({ extension, install, remove }) => {
    const { machine, sh, files } = await machineWith(extension);
    await sh(`${install} ${files[0]}`);
    await sh(`useradd --system muster; echo '${MASTER}user: muster' >>/etc/salt/master.d/muster.conf`);
    await inviteAndPing(sh);
    const pids = () => sh(`for unit in ${UNITS}; do systemctl show --value -p MainPID $unit; done`);
    expect(await sh(`for pid in $(echo '${await pids()}'); do ps -o user= $pid; done`)).toBe('muster\nroot\nmuster');
    expect(await sh("curl -s -o /dev/null -w '%{http_code}' http://127.0.0.1:8000/ui/")).toBe('200');
    await machine.write('/srv/salt/hello.sls', '/tmp/hello:\n  file.managed:\n    - contents: {{ pillar.word }}\n');
    await machine.write('/srv/pillar/top.sls', 'base: { testbox: [word] }');
    await machine.write('/srv/pillar/word.sls', 'word: there');
    expect(await sh('salt testbox state.apply hello >&2; cat /tmp/hello')).toBe('there');
    expect(await sh('salt testbox cmd.run env')).not.toMatch(/NOTIFY_SOCKET|\/opt\/muster/);
    expect(await sh('salt testbox service.restart muster-minion --out txt')).toBe('testbox: True');

    const kept = () => sh('salt-key -F; cat /etc/salt/*.d/*');
    const [before, oldPids] = [await kept(), (await pids()).split('\n')];
    const job = 'echo >>/tmp/began; until [ -e /tmp/go ]; do sleep 0.1; done; echo survived';
    const jid = /\d{20}/.exec(await sh(`salt --async testbox cmd.run '${job}'`))?.[0];
    await expect.poll(() => sh('wc -l </tmp/began')).toBe('1');
    // Through the very minion that it restarts.
    const upgrade = /\d{20}/.exec(await sh(`salt --async testbox cmd.retcode '${install} ${files[1]}'`))?.[0];
    await expect.poll(() => sh(`salt-run jobs.lookup_jid ${upgrade} --out txt`)).toBe('testbox: 0');
    await sh(`systemctl is-active ${UNITS}; touch /tmp/go`);
    expect((await pids()).split('\n').filter((pid) => pid === '0' || oldPids.includes(pid))).toEqual([]);
    await expect.poll(() => sh(`salt-run jobs.lookup_jid ${jid} --out txt`)).toBe('testbox: survived');
    expect(await sh('wc -l </tmp/began')).toBe('1');
    expect(await kept()).toBe(before);

    await sh(remove);
    expect(await sh('ls -d /opt/muster /usr/bin/muster /etc/systemd/system/*/muster-* 2>/dev/null || true')).toBe('');
    expect(await sh('ss -Hltn')).toBe('');
    await sh('test -s /var/lib/muster/master/store.sqlite; test -s /etc/salt/pki/minion/muster/minion.pub');
  },
);

test("the .deb leaves Salt's commands and configuration alone, and has logs rotated", async () => {
  const { machine, sh, files } = await machineWith('.deb');
  await machine.write('/usr/bin/salt-call', '#!/bin/sh\n', '755');
  await machine.write('/etc/salt/master', 'interface: 127.0.0.1\nlog_level_logfile: info\n');
  await machine.write('/etc/salt/minion.d/muster.conf', 'id: mine\n');
  const configuration = () => sh('find /etc/salt -type f -exec md5sum {} +');
  const before = await configuration();
  await sh(`dpkg -i ${files[0]}`);
  expect(await configuration()).toBe(before);
  expect(await sh("dpkg -L muster | grep -v '^/opt/muster/' | grep salt || true")).toBe('');
  const found = await sh('env -i bash -lc "command -v salt-call salt-key muster"');
  expect(found).toBe('/usr/bin/salt-call\n/opt/muster/bin/salt-key\n/usr/bin/muster');
  expect(await sh(`systemctl is-active ${UNITS} || true`)).toBe('inactive\ninactive\ninactive');

  await sh('systemctl start muster-master; logrotate --force /etc/logrotate.d/muster; systemctl stop muster-master');
  expect(await sh('zcat /var/log/salt/muster-master.1.gz')).toContain('"level":"info"');
  expect(await sh('systemctl show --value -p Result muster-master')).toBe('success');
});

test('the tarball works from any folder, and as a service from /opt', async () => {
  const { sh, files } = await machineWith('.tar.gz');
  const elsewhere = `mkdir -m 777 '/tmp/a b'; cd '/tmp/a b'; tar -xf ${files[0]}`;
  expect(await sh(`${elsewhere}; runuser -u nobody -- muster/bin/muster up --once`)).toMatch(/minion3:\s+True/);
  await sh(`tar -xf ${files[0]} -C /opt
    cp /opt/muster/packaging/systemd/* /etc/systemd/system/
    /opt/muster/packaging/after-install.sh
    echo '${MASTER}salt_minions: True' >>/etc/salt/master.d/muster.conf`);
  await startAndPing(sh);
});
