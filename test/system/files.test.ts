import { expect, test } from 'vitest';
import { startMachine } from './machine.ts';

/** user::rw-, user:daemon:rw-, group::---, mask::rw-, other::--- */
const ACL = '0200000001000600ffffffff020006000100000004000000ffffffff10000600ffffffff20000000ffffffff';
const NET_BIND_SERVICE = '0100000200040000000000000000000000000000';

function python(code: string): string {
  return `python3 -c "import os; ${code}"`;
}

test('a replaced file keeps its owner and ACL, and loses its capabilities', async () => {
  const machine = await startMachine();
  const set = (name: string, hex: string): string =>
    python(`os.setxattr('/srv/f', '${name}', bytes.fromhex('${hex}'))`);
  await machine.sh(
    `echo old >/srv/f; chown bin:bin /srv/f; ${set('system.posix_acl_access', ACL)}; ${set('security.capability', NET_BIND_SERVICE)}`,
  );
  await machine.converge('/srv/f: {file.managed: [{contents: new}]}', 'cat /srv/f');
  const attributes = python(
    "print(*[name + ' ' + os.getxattr('/srv/f', name).hex() for name in os.listxattr('/srv/f')])",
  );
  expect((await machine.sh(`stat -c '%U:%G %a' /srv/f; ${attributes}`)).trim()).toBe(
    `bin:bin 660\nsystem.posix_acl_access ${ACL}`,
  );
});

test('a file that is a mount point is written in place', async () => {
  const machine = await startMachine();
  await machine.sh('echo old >/srv/real; touch /srv/f; mount --bind /srv/real /srv/f');
  await machine.converge('/srv/f: {file.managed: [{contents: new}, {mode: 600}]}', 'cat /srv/f');
  expect((await machine.sh('cat /srv/real; stat -c %a /srv/real')).trim()).toBe('new\n600');
});

test("a user's setuid file does not become root's, and a link gives nothing away", async () => {
  const machine = await startMachine();
  await machine.sh('mkdir /srv/d /srv/e; install -o daemon -m 4755 /dev/null /srv/d/f; ln -s /etc/passwd /srv/e/link');
  const sls = `
/srv/d: {file.directory: [{user: root}, {recurse: [user]}]}
/srv/e: {file.directory: [{user: daemon}, {recurse: [user]}]}`;
  await machine.converge(sls, 'ls -lR /srv/d /srv/e');
  expect((await machine.sh("stat -c '%U %a' /srv/d/f /etc/passwd")).trim()).toBe('root 755\nroot 644');
});

test("neither a replaced file nor a backup takes its folder's default ACL", async () => {
  const machine = await startMachine();
  const names = '/srv/d/new-mode /srv/d/same-mode /srv/d/edited';
  await machine.sh(`mkdir /srv/d; echo old | tee ${names}; chmod 640 /srv/d/same-mode /srv/d/edited`);
  await machine.sh(python(`os.setxattr('/srv/d', 'system.posix_acl_default', bytes.fromhex('${ACL}'))`));
  const sls = `
/srv/d/new-mode: {file.managed: [{contents: secret}, {mode: 640}]}
/srv/d/same-mode: {file.managed: [{contents: secret}]}
/srv/d/edited: {file.replace: [{pattern: old}, {repl: secret}]}`;
  await machine.converge(sls, `cat ${names}`);
  const readable = 'setpriv --reuid daemon --regid daemon --clear-groups find /srv/d -type f -readable';
  expect(await machine.sh(`install -m 640 /dev/null /tmp/f; cp /tmp/f /srv/d/other; ${readable}`)).toBe('/srv/d/other');
});

test('a bind mount sees an edit, and one that finds the disk full leaves the old text', async () => {
  const machine = await startMachine();
  await machine.sh('mkdir /srv/d; mount -t tmpfs -o size=64k none /srv/d; echo a >/srv/d/f');
  await machine.sh('touch /srv/view; mount --bind /srv/d/f /srv/view');
  await machine.converge('/srv/d/f: {file.replace: [{pattern: a}, {repl: b}, {backup: False}]}', 'cat /srv/view');
  const large = 'x'.repeat(100_000);
  const results = await machine.apply(`
start: {file.prepend: [{name: /srv/d/f}, {text: ${large}}]}
end: {file.append: [{name: /srv/d/f}, {text: ${large}}]}
whole: {file.managed: [{name: /srv/view}, {contents: ${large}}]}`);
  const failure = { result: false, comment: expect.stringContaining('ENOSPC') };
  expect(results).toMatchObject({ start: failure, end: failure, whole: failure });
  expect(await machine.sh('cat /srv/view')).toBe('b');
});

test("clean keeps a required repository's file", async () => {
  const machine = await startMachine();
  await machine.sh('touch /etc/apt/sources.list.d/stray.list');
  const sls = `
repo: {pkgrepo.managed: [{name: 'deb file:/srv/debs ./'}, {file: /etc/apt/sources.list.d/site.list}, {refresh: False}]}
/etc/apt/sources.list.d: {file.directory: [{clean: True}, {require: [repo]}]}`;
  await machine.converge(sls, 'ls /etc/apt/sources.list.d');
  expect(await machine.sh('ls /etc/apt/sources.list.d')).toBe('site.list');
});
