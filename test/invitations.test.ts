import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { keyToPem } from '@muster/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Fleet, plain, startFleet, until } from './support/fleet.ts';
import { rawMinion } from './support/raw-minion.ts';

let fleet: Fleet;
const closers = [];
beforeAll(async () => {
  const master = { auto_accept: false, autoreject_file: 'barred', log_level: 'trace' };
  fleet = await startFleet({ master, files: { 'master/barred': 'outcast\n' } }, (close) => closers.push(close));
});
afterAll(() => Promise.all(closers.map((close) => close())));

const wheel = async (fun, kwarg = {}) => plain((await fleet.client.wheel({ fun, kwarg })).result.return);
const invite = (id, kwarg = {}) => wheel('key.invite', { id_: id, ...kwarg });
const keysOf = async (id) => (await fleet.client.listKeys()).filter((key) => key.id === id);

async function knock(id, invitation, identity = undefined) {
  const minion = await rawMinion(fleet, id, { invitation, identity });
  minion.close();
  return minion;
}

/** Runs the printed command on a machine that is a folder. */
function join(machine, command, ...more) {
  if (!existsSync(fleet.path(machine))) fleet.write(`${machine}/etc/minion`, `root_dir: ${fleet.path(machine)}`);
  return fleet.run(...command.trim().split(' '), '-c', fleet.path(machine, 'etc'), ...more);
}

test.concurrent('the printed command makes a minion, and its token is kept nowhere', async ({ expect }) => {
  const { stdout: command } = await fleet.run('salt-key', '--invite', 'web1');
  const [, token] = /--token (\w+)\n$/.exec(command);
  expect(await wheel('key.list_invitations')).toHaveProperty('web1');
  expect(await join('web1', command)).toMatchObject({ code: 0, stdout: expect.stringContaining('accepted') });
  expect(existsSync(fleet.path('web1/etc/salt/pki/minion/muster/minion_master.pub'))).toBe(true);
  fleet.launch('salt-minion', ['-c', fleet.path('web1/etc')]);
  await until('web1 answers', async () => (await fleet.job('web1', 'test.ping')).web1.return);

  expect(await wheel('key.list_invitations')).not.toHaveProperty('web1');
  expect((await knock('web1', token)).verdict).toBe('uninvited');
  expect(await invite('web1')).toContain('accepted already');
  const other = await invite('web2');
  expect(await join('web1', other.command)).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
  expect(
    plain(
      (await fleet.client.runner({ fun: 'audit.list', kwarg: { minion: 'web1', kind: 'key,refusal' } })).result.return,
    ),
  ).toMatchObject([
    { action: 'invite' },
    { action: 'accept', origin: 'invitation' },
    { action: 'join', kind: 'refusal' },
  ]);
  const stored = readdirSync(fleet.path('master'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(`${entry.parentPath}/${entry.name}`, 'latin1'));
  await fleet.catchUp();
  for (const text of [...stored, fleet.master.stderr, JSON.stringify(fleet.events)])
    expect(text.includes(token)).toBe(false);
});

test.concurrent('a master with another key is told nothing, and the machine stays as it was', async ({ expect }) => {
  const { command, finger, token } = await invite('wary');
  const refused = await join('wary', command.replace(finger, Array(32).fill('00').join(':')));
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('fingerprint') });
  expect(readdirSync(fleet.path('wary/etc/minion.d'))).toEqual([]);
  expect(existsSync(fleet.path('wary/etc/salt/pki/minion/muster/minion_master.pub'))).toBe(false);

  fleet.write('wary/etc/minion.d/site.conf', 'master: elsewhere.invalid');
  expect((await join('wary', command)).stderr).toContain('site.conf, line 1');
  await fleet.catchUp();
  expect(fleet.tagged('salt/auth').filter(({ id }) => id === 'wary')).toEqual([]);
  expect((await knock('wary', token)).verdict).toBe('welcome');
});

test('a token is good only for its id, and only until it expires, is replaced or is revoked', async () => {
  const [replaced, good, revoked] = [await invite('a'), await invite('a'), await invite('b')];
  const expired = await invite('c', { expires: 0.001 });
  await until('it has expired', () => Date.now() > Date.parse(expired.expires));
  expect(await wheel('key.revoke_invitation', { match: 'b' })).toEqual(['b']);
  const tries = [
    ['a', replaced.token],
    ['a', ''],
    ['b', revoked.token],
    ['c', expired.token],
    ['d', good.token],
  ];
  for (const [id, token] of tries)
    expect([(await knock(id, token)).verdict, await keysOf(id)]).toEqual(['uninvited', []]);
  expect((await knock('a', good.token)).verdict).toBe('welcome');
  expect(await invite('outcast')).toContain('autoreject_file');
});

test('of many machines with one token, one gets in, also past a stranger whose key is pending', async () => {
  expect((await knock('raced')).verdict).toBe('pending');
  const { token } = await invite('raced');
  const all = await Promise.all(Array.from({ length: 10 }, () => knock('raced', token)));
  const winners = all.filter(({ verdict }) => verdict === 'welcome');
  expect(winners).toHaveLength(1);
  const [{ identity }] = winners;
  expect(await keysOf('raced')).toEqual([
    { id: 'raced', state: 'accepted', pem: keyToPem('PUBLIC', identity.publicKey) },
  ]);
  expect((await knock('raced', token, identity)).verdict).toBe('welcome');
});

test('an invitation does not outlive a key that was accepted by hand', async () => {
  const { token } = await invite('manual');
  await knock('manual');
  await fleet.client.changeKeys('accept', await keysOf('manual'));
  expect((await knock('manual', token)).verdict).toBe('uninvited');
  await fleet.client.changeKeys('delete', await keysOf('manual'));
  expect((await knock('manual', token)).verdict).toBe('uninvited');
});
