// What only Docker's own daemon shows. Its packages are unpacked in the test machine, since installing them starts it.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type Machine, startMachine, verdicts } from '../system/machine.ts';

const INSPECT = 'docker ps -aq; docker network ls -q; docker volume ls -q; docker images -q';

async function startDockerMachine(): Promise<Machine> {
  const downloads = mkdtempSync(join(tmpdir(), 'muster-docker-'));
  onTestFinished(() => rmSync(downloads, { recursive: true }));
  execFileSync('apt-get', ['download', '-qq', '-o', 'APT::Sandbox::User=root', 'docker.io', 'containerd', 'runc'], {
    cwd: downloads,
  });
  const machine = await startMachine({ init: 'systemd', shared: [downloads] });
  await machine.sh(
    `for package in "$1"/*.deb; do dpkg -x "$package" /tmp/unpacked; done; cp -a /tmp/unpacked/usr/{bin,sbin} /usr
systemd-run -p Delegate=yes dockerd --data-root /tmp/docker --storage-driver vfs --exec-opt native.cgroupdriver=cgroupfs
mkdir /srv/app; cp /bin/busybox /srv/app
printf 'FROM scratch\nCOPY busybox /\nCMD ["/busybox", "sleep", "600"]\n' >/srv/app/Dockerfile`,
    '',
    downloads,
  );
  await expect.poll(async () => (await machine.attempt('docker info')).status).toBe(0);
  return machine;
}

const network = (subnet: string) => `back: {docker_network.present: [subnet: ${subnet}]}`;

const web = (networks: string, more = '') => `
web:
  docker_container.running:
    - image: app:one
    - stop_timeout: 0
    - binds: [/srv/app/:/data:ro]
    - port_bindings: ['127.0.0.1:8080:80']
    - environment: [A=1]
    - ulimits: [core=0, nofile=100:200]
    - networks: [${networks}]
    ${more}
`;

test('on Docker, a container keeps running and keeps its networks when a change is refused', async () => {
  const machine = await startDockerMachine();
  const usual = 'back: [ipv4_address: 10.9.0.7]';
  const addresses = () => machine.sh(`docker exec web /busybox ip -o -4 address | grep -oP 'eth\\d+ +inet \\K[\\d.]+'`);
  const made = await machine.converge(
    `app: {docker_image.present: [tag: one, build: /srv/app]}
front: {docker_network.present: [subnet: 10.8.0.0/24]}
${network('10.9.0.0/24')}${web(usual)}`,
    INSPECT,
  );

  for (const refused of ['back: [ipv4_address: 10.1.1.1]', `${usual}, front: [ipv4_address: 10.1.1.1]`]) {
    expect((await machine.apply(web(refused))).web).toMatchObject({
      result: false,
      comment: expect.stringContaining('Invalid address 10.1.1.1'),
    });
    expect(await addresses()).toBe('10.9.0.7');
    expect(verdicts(await machine.apply(web(usual)))).toEqual({ web: 'true same' });
  }

  const broken = await machine.apply(web(usual, '- command: /missing'));
  expect(broken.web.comment).toContain('The old container was kept');
  expect(made.web.container_id).toEqual({ added: await machine.sh('docker ps -aq --no-trunc') });
  expect(await addresses()).toBe('10.9.0.7');

  const moved = await machine.apply(network('10.7.0.0/24'));
  expect(moved.back).toMatchObject({ result: true, warnings: [expect.stringContaining('web has a new address')] });
  expect(await addresses()).toBe('10.7.0.2');

  const replaced = await machine.converge(web('back', '- hostname: www'), INSPECT);
  expect(replaced.web).toMatchObject({ container: { Config: { Hostname: { new: 'www' } } } });
});
