import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BIN, Fleet, plain } from '../support/fleet.ts';

// The users are Debian's stock accounts, and everything that they touch is in the fleet's folder.
const fleet = new Fleet();

beforeAll(async () => {
  chmodSync(fleet.root, 0o755);
  mkdirSync(fleet.path('muster'));
  fleet.write('users', 'ada:ada-pw\n');
  fleet.write('etc/master.d/private.conf', 'sharedsecret: not-for-users\n');
  chmodSync(fleet.path('etc/master.d/private.conf'), 0o600);
  fleet.write('home/backup/.profile', '');
  chmodSync(fleet.path('home/backup'), 0o777);
  await fleet.configure({
    salt_clients: 3008,
    sudo_acl: true,
    publisher_acl: {
      games: ['test.*', { '@runner': ['manage.present'] }, { '@wheel': ['key.list_all'] }],
      'ga.*': [{ web1: ['grains.get'] }],
      'news%': ['test.ping'],
      irc: ['.*'],
    },
    publisher_acl_blacklist: { users: ['irc'] },
    external_auth: { file: { '^filename': fleet.path('users'), ada: ['test.echo'] } },
  });
  await fleet.startMaster();
  await Promise.all(['web1', 'db1'].map((id) => fleet.startMinion(id)));
});
afterAll(() => fleet.close());

/** The checkout may lie where other users cannot go, so they see it elsewhere, in a mount namespace of their own. */
function run(user, command, args, env = {}) {
  const showing = ['--mount', 'sh', '-c', 'mount --bind "$0" "$1" && cd / && shift && exec "$@"', join(BIN, '../..')];
  const becoming = ['setpriv', '--reuid', user, '--regid', '65534', '--clear-groups'];
  const line = [...showing, fleet.path('muster'), ...becoming, fleet.path('muster/dist/bin', command), ...args];
  return fleet.launch('/usr/bin/unshare', line, { env: { HOME: fleet.path('home', user), ...env } }).done;
}

test.for([
  ['games', 'salt', '* test.ping', 0],
  ['games', 'salt', 'web1 grains.get id', 0],
  ['games', 'salt', '-b 1 * test.ping', 0],
  ['games', 'salt', 'db1 grains.get id', 77],
  ['games', 'salt-run', 'manage.present', 0],
  ['games', 'salt-run', 'audit.list', 77],
  ['games', 'salt-key', '-L', 0],
  ['games', 'salt-key', '-y -d db1', 77],
  ['games', 'salt-cp', 'db1 /etc/hostname /nowhere/x', 77],
  ['news', 'salt', '* test.ping', 0],
  ['news', 'salt', '* test.echo x', 77],
  ['irc', 'salt', '* test.ping', 77],
  ['list', 'salt', '* test.ping', 77],
  ['4000123', 'salt', '* test.ping', 77],
])('as %s, %s %s exits with %i', async ([user, command, line, expected]) => {
  const { code, stderr } = await run(user, command, line.split(' '));
  expect(code, stderr).toBe(expected);
});

test("the caller is the kernel's, whatever its environment says", async () => {
  const env = { USER: 'root', LOGNAME: 'root', SUDO_USER: 'root' };
  expect((await run('list', 'salt', ['*', 'test.ping'], env)).stderr).toContain('list has no entry in publisher_acl');
  expect((await run('games', 'salt', ['db1', 'test.true'], env)).code).toBe(0);
  const { result } = await fleet.client.runner({ fun: 'audit.list', kwarg: { function: 'test.true' } });
  expect(plain(result.return)).toMatchObject([{ user: 'games', origin: 'local uid 5' }]);
});

test('sudo_acl holds root to the entries of whoever ran sudo', async () => {
  const env = { SUDO_USER: 'games' };
  expect((await fleet.launch('salt', ['db1', 'test.ping'], { env }).done).code).toBe(0);
  expect((await fleet.launch('salt', ['db1', 'cmd.run', 'id'], { env }).done).code).toBe(77);
});

test("a token serves the later commands of a user without an entry, with the login's rights", async () => {
  const login = ['-a', 'file', '-T', '--username', 'ada', '--password', 'ada-pw'];
  expect((await run('backup', 'salt', [...login, 'db1', 'test.echo', 'one'])).code).toBe(0);
  expect((await run('backup', 'salt', ['db1', 'test.echo', 'two'])).stdout).toContain('two');
  expect((await run('backup', 'salt', ['db1', 'test.ping'])).code).toBe(77);
});

test("each listed user has a key for Salt's library that nobody else can read", async () => {
  const keyOf = (user) => statSync(fleet.path(`master/var/cache/salt/master/.${user}_key`), { throwIfNoEntry: false });
  await expect.poll(() => keyOf('news')).toBeDefined();
  const seen = ['root', 'games', 'news', 'irc', 'list'].map(keyOf).map((key) => key && [key.uid, key.mode & 0o777]);
  expect(seen).toEqual([[0, 0o600], [5, 0o600], [9, 0o600], undefined, undefined]);
});
