import { chmodSync, chownSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BIN, Fleet, plain } from '../support/fleet.ts';

/** The checkout may lie where other users cannot go, so each command sees it elsewhere, in a mount namespace of its own. */
class SharedFleet extends Fleet {
  launch(command, args = [], { user, ...options } = {}) {
    const showing = ['--mount', 'sh', '-c', 'mount --bind "$0" "$1" && cd / && shift && exec "$@"', join(BIN, '../..')];
    const becoming = user ? ['setpriv', '--reuid', user, '--regid', 'daemon', '--clear-groups'] : [];
    const program = resolve(this.path('muster/dist/bin'), command);
    return super.launch('/usr/bin/unshare', [...showing, this.path('muster'), ...becoming, program, ...args], options);
  }
}

// The users are Debian's stock accounts, and everything that they touch is in the fleet's folder.
const DAEMON_UID = 1;
const fleet = new SharedFleet();

beforeAll(async () => {
  chmodSync(fleet.root, 0o755);
  mkdirSync(fleet.path('muster'));
  fleet.write('users', 'ada:ada-pw\n');
  fleet.write('etc/master.d/private.conf', 'sharedsecret: not-for-users\n');
  chmodSync(fleet.path('etc/master.d/private.conf'), 0o600);
  chownSync(fleet.path('etc/master.d/private.conf'), DAEMON_UID, 0);
  fleet.write('home/backup/.profile', '');
  chmodSync(fleet.path('home/backup'), 0o777);
  await fleet.configure({
    salt_clients: 3008,
    user: 'daemon',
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

const run = (user, command, args, env = {}) =>
  fleet.launch(command, args, { user, env: { HOME: fleet.path('home', user), ...env } }).done;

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
  const canRead = async (user, owner) => {
    const key = fleet.path(`master/var/cache/salt/master/.${owner}_key`);
    return (await run(user, '/usr/bin/grep', ['-q', '^muster-', key])).code === 0;
  };
  await expect.poll(() => canRead('news', 'news')).toBe(true);
  expect(await canRead('games', 'games')).toBe(true);
  for (const [user, owner] of [
    ['games', 'news'],
    ['games', 'daemon'],
    ['root', 'irc'],
    ['root', 'list'],
  ])
    expect(await canRead(user, owner), `${user} reads the key of ${owner}`).toBe(false);
});
