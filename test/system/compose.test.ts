import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { COMPOSE, Compose, ROOT } from './compose.ts';
import { startMachine } from './machine.ts';

const readWith = ([command, ...words]) =>
  spawnSync(command, [...words, '--profile', 'cluster', 'config', '--format', 'json'], { cwd: ROOT, encoding: 'utf8' });
const COMPOSE_COMMAND = [['docker', 'compose'], ['docker-compose']].find(([command, ...words]) =>
  // The first version of Compose lacks `ls`, and configurations within the file.
  /^ +ls /m.test(spawnSync(command, [...words, '--help'], { encoding: 'utf8' }).stdout ?? ''),
);

test.skipIf(!COMPOSE_COMMAND)('Compose takes the file, and publishes ports on loopback alone', () => {
  const { status, stdout, stderr } = readWith(COMPOSE_COMMAND);
  expect([status, stderr]).toEqual([0, '']);
  const { services } = JSON.parse(stdout);
  expect(Object.keys(services).sort()).toEqual(Object.keys(COMPOSE.services).sort());
  const published = Object.values(services).flatMap(({ ports = [] }) => ports.map((port) => port.host_ip));
  expect(published).toEqual(['127.0.0.1', '127.0.0.1']);
});

async function acceptThree(compose, master) {
  const waiting = async () => JSON.parse((await compose.exec(master, 'salt-key', '--out=json')).stdout).minions_pre;
  await expect.poll(waiting).toHaveLength(3);
  await compose.exec(master, 'salt-key', '-y', '-A');
}

async function untilThreeAnswer(compose, master) {
  const ping = async () => (await compose.exec(master, 'salt', '*', 'test.ping', '--out=json', '--static')).stdout;
  await expect.poll(async () => Object.values(JSON.parse(await ping()))).toEqual([true, true, true]);
}

async function passwordOf(compose, api) {
  await compose.untilHealthy(api);
  return /^admin:([\w-]{24})\n$/.exec((await compose.exec(api, 'cat', '/etc/salt/api/users')).stdout)[1];
}

const pingThrough = (machine, address, password) =>
  machine.attempt(
    `curl -fsS http://${address}/run -d eauth=file -d username=admin -d password=${password} -d client=local -d 'tgt=*' -d fun=test.ping`,
  );

test('a master, its API and three minions run, and keep their keys and login when they are made anew', async () => {
  const machine = await startMachine();
  const compose = new Compose(machine);
  await compose.up('api', 'minion');
  await expect
    .poll(() => compose.health('minion'))
    .toMatchObject({ status: 1, stdout: expect.stringContaining('waits for acceptance') });
  await acceptThree(compose, 'master');
  await compose.untilHealthy('minion');
  await untilThreeAnswer(compose, 'master');
  expect(await compose.exec('master', 'salt', '*', 'state.apply', 'test=True')).toMatchObject({ status: 0 });

  const [password, address] = [await passwordOf(compose, 'api'), compose.addressOf('api')];
  expect((await pingThrough(machine, address, password)).stdout.match(/true/g)).toHaveLength(3);
  expect((await pingThrough(machine, address, 'admin')).stderr).toContain('401');
  expect(await machine.sh(`curl -fsS http://${address}/ui/`)).toContain('<html');

  await compose.remove('master');
  expect([(await compose.health('api')).status, (await compose.health('minion')).status]).toEqual([1, 1]);
  await compose.remove('api');
  await compose.remove('minion');
  await compose.up('api', 'minion');
  await untilThreeAnswer(compose, 'master');
  expect(await passwordOf(compose, 'api')).toBe(password);
});

test('the profile cluster makes one fleet of two masters, which outlives either', async () => {
  const machine = await startMachine();
  const compose = new Compose(machine);
  await compose.up('cluster-minion', 'cluster-api');
  await compose.untilHealthy('master2');
  await acceptThree(compose, 'master2');
  await untilThreeAnswer(compose, 'master1');
  const password = await passwordOf(compose, 'cluster-api');
  expect((await pingThrough(machine, compose.addressOf('cluster-api'), password)).stdout.match(/true/g)).toHaveLength(
    3,
  );

  await compose.remove('master1');
  await untilThreeAnswer(compose, 'master2');
  await compose.untilHealthy('cluster-minion');
  await compose.remove('cluster-setup');
  await compose.up('master1');
  await compose.untilHealthy('master1');
  await compose.remove('master2');
  await untilThreeAnswer(compose, 'master1');

  await compose.remove('postgres');
  expect(await compose.health('master1')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('is not available'),
  });
});
