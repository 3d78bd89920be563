import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { loadMasterConfig, masterPaths } from '@muster/config';
import { expect, onTestFinished, test } from 'vitest';
import { Fleet, freePort, startFleet } from '../support/fleet.ts';
import { relayPort } from '../support/relay.ts';

const onMinion = (fleet, name, ...args) => fleet.run('muster', 'doctor', '-c', fleet.path(name, 'etc'), ...args);
const onMaster = (fleet, ...args) => fleet.run('muster', 'doctor', ...args);
const keyStates = async (fleet) => (await fleet.client.listKeys()).map(({ id, state }) => `${id} ${state}`);

/** A failure, with this problem and advice under it. */
function expectProblem({ code, stdout, stderr }, topic, text, advice = '') {
  const found = [...stdout.matchAll(/PROBLEM (.{15})(.*)\n +-> (.+)/g)].map(([, ...parts]) =>
    parts.map((part) => part.trim()),
  );
  expect(found, stdout + stderr).toContainEqual([
    topic,
    expect.stringContaining(text),
    expect.stringContaining(advice),
  ]);
  expect(code).toBe(1);
}

async function stoppedFleet(settings) {
  const fleet = new Fleet();
  onTestFinished(() => fleet.close());
  await fleet.configure(settings);
  return fleet;
}

async function otherProgram(port) {
  const server = createServer((socket) => socket.on('error', () => {}).end('HTTP/1.1 400 Bad Request\r\n\r\n'));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return port;
}

test('a sound fleet passes, and each break in the way to the master is named', async () => {
  const fleet = await startFleet({ minions: ['web'] });
  const [minion, master] = [await onMinion(fleet, 'web'), await onMaster(fleet)];
  expect(minion).toMatchObject({ code: 0, stdout: expect.stringMatching(/^minion\n.*publish port.*is connected to/s) });
  expect(master).toMatchObject({ code: 0, stdout: expect.stringContaining('1 of 1 accepted are present') });
  expect(fleet.tagged('salt/minion/web/start')).toHaveLength(1);

  const [closed, taken] = [await freePort(), await otherProgram(await freePort())];
  const silent = await relayPort(fleet.ports.ret_port, onTestFinished);
  silent.isCut = true;
  for (const [settings, ...expected] of [
    [{ master_port: closed }, 'request port', 'refuses connections', `TCP port ${closed}`],
    [{ master_port: taken }, 'request port', 'no Muster master answers', 'master_port'],
    [{ master_port: silent.port }, 'request port', 'no Muster master answers'],
    [{ master: ['127.0.0.1', `127.0.0.1:${closed}`] }, 'request port', `:${closed} refuses`],
    [{ publish_port: closed }, 'publish port', 'refuses connections', `TCP port ${closed}`],
    [{ publish_port: fleet.ports.ret_port }, 'publish port', "is not a master's publish port"],
    [{ master_finger: 'aa:bb' }, 'master key', 'not master_finger (aa:bb)', 'salt-key -f master.pub'],
    // The resolver refuses an empty label without asking any server.
    [{ master: 'no..name' }, 'name lookup', 'no..name was not found', '/etc/hosts'],
    [{ master_port: 'high' }, 'configuration', 'minion, line 1'],
    [{ user: 'no-such-user' }, 'permissions', 'There is no user no-such-user'],
    [{ cachedir: fleet.path('web/etc/minion/cache') }, 'permissions', 'is not a folder'],
  ]) {
    fleet.configureMinion('web', settings);
    expectProblem(await onMinion(fleet, 'web', '-t', settings.master_port === silent.port ? '0.5' : '20'), ...expected);
  }

  fleet.configureMinion('web', { master_port: closed });
  expect(await onMinion(fleet, 'web', '--local')).toMatchObject({ code: 0 });

  fleet.configureMinion('web');
  fleet.minions.web.signal('SIGSTOP');
  expectProblem(await onMinion(fleet, 'web', '-t', '0.5'), 'daemon', 'does not answer', 'restart');
  await fleet.minions.web.stop('SIGKILL');
  const keyDir = fleet.path('web/etc/salt/pki/minion/muster');
  chmodSync(keyDir, 0o755);
  chmodSync(`${keyDir}/minion.pem`, 0o644);
  const stopped = await onMinion(fleet, 'web');
  expectProblem(stopped, 'daemon', 'salt-minion is not running', 'systemctl start muster-minion');
  expectProblem(stopped, 'permissions', 'Others may read the private key', 'chmod 600');
});

test('a key that is pending, rejected or denied is named, with a command that mends it', async () => {
  const fleet = await startFleet({ master: { auto_accept: false } });
  fleet.launchMinion('web', { id: "it's web" });
  await expect.poll(() => keyStates(fleet)).toEqual(["it's web pending"]);
  const pending = await onMinion(fleet, 'web');
  expectProblem(pending, 'minion key', 'waits for acceptance', "salt-key -a 'it'\\''s web'");
  expectProblem(pending, 'daemon', 'not connected. The key waits');
  expect(await onMaster(fleet)).toMatchObject({ code: 0, stdout: expect.stringContaining("Keys that wait: it's web") });

  await fleet.run('salt-key', '-y', '-R');
  await fleet.minions.web.done;
  expectProblem(await onMinion(fleet, 'web'), 'minion key', 'rejected', '--include-rejected -a');

  await fleet.run('salt-key', '-y', '--include-rejected', '-a', "it's web");
  await fleet.launchMinion('other', { id: "it's web" }).done;
  expectProblem(await onMinion(fleet, 'other'), 'minion key', 'denied', 'salt-key -d');
});

test('it makes no key, pins none, and does not follow a rotation for the daemon', async () => {
  const fleet = await startFleet({ minions: ['web'] });
  fleet.configureMinion('new');
  expect((await onMinion(fleet, 'new')).stdout).toMatch(/has no key yet.*will trust the first/s);
  expect(existsSync(fleet.path('new/etc/salt')) || existsSync(fleet.path('new/var'))).toBe(false);

  fleet.write('new/etc/salt/pki/minion/.keep', '');
  await fleet.run('salt-key', '--gen-keys=minion', '--gen-keys-dir', fleet.path('new/etc/salt/pki/minion'));
  await onMinion(fleet, 'new', '--no-sign-in');
  expect(await keyStates(fleet)).toEqual(['web accepted']);
  expect((await onMinion(fleet, 'new')).stdout).toContain('The master accepts it');
  expect(existsSync(fleet.path('new/etc/salt/pki/minion/muster'))).toBe(false);

  await fleet.minions.web.stop();
  await fleet.runner('master.rotate_key');
  const status = await fleet.runner('master.key_status');
  expect((await onMinion(fleet, 'web')).stdout).toContain('It has been rotated');
  expect(await fleet.runner('master.key_status')).toEqual(status);
  expect(existsSync(fleet.path('web/etc/salt/pki/minion/muster/master_succession.json'))).toBe(false);

  fleet.write(
    'web/etc/salt/pki/minion/muster/minion_master.pub',
    readFileSync(fleet.path('new/etc/salt/pki/minion/minion.pub')),
  );
  expectProblem(await onMinion(fleet, 'web'), 'master key', 'minion_master.pub');
});

test("a stopped master's ports and store are looked at, and left as they are", async () => {
  const fleet = await stoppedFleet();
  expectProblem(await onMaster(fleet), 'daemon', 'salt-master is not running');
  expect(existsSync(fleet.path('master'))).toBe(false);

  await fleet.startMaster({ recordsEvents: false });
  await fleet.configure({ ret_port: await freePort() });
  expectProblem(await onMaster(fleet), 'ports', 'does not listen', 'Restart');
  await fleet.configure();
  await fleet.master.stop();
  await otherProgram(fleet.ports.publish_port);
  const taken = await onMaster(fleet);
  expectProblem(taken, 'publish port', 'is in use', 'publish_port');
  expect(taken.stdout).toMatch(/ok +store .*ok +request port/s);

  const store = masterPaths(loadMasterConfig(fleet.configDir)).store;
  for (const [damage, text] of [
    [() => truncateSync(store, 8192), 'has been cut short. Restore it'],
    [() => writeFileSync(store, 'text'), 'is not a SQLite database'],
    [() => rmSync(store), 'is missing'],
  ]) {
    damage();
    expectProblem(await onMaster(fleet), 'store', text);
  }
});

test('a master whose PostgreSQL is away says so, without the password', async () => {
  const fleet = await stoppedFleet({ store: `postgres://muster:hunter2@127.0.0.1:${await freePort()}/muster` });
  await fleet.startMaster({ recordsEvents: false });
  const result = await onMaster(fleet);
  expectProblem(result, 'store', 'is not available', 'Start PostgreSQL');
  expectProblem(result, 'daemon', 'waiting for its store');
  expect(result.stdout).not.toContain('hunter2');
});

test('files that set nothing are no role, and an unknown role is refused', async () => {
  const fleet = await stoppedFleet();
  fleet.write('etc/master', '\ufeff# nothing\r\n');
  expect(await onMaster(fleet)).toMatchObject({ code: 1, stderr: expect.stringContaining('configures no master') });
  expect(await onMaster(fleet, 'api')).toMatchObject({ code: 64 });
});
