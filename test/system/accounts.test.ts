import { expect, test } from 'vitest';
import { startMachine, verdicts } from './machine.ts';

const ACCOUNTS = 'cat /etc/{passwd,group,shadow}; ls /home';
const KEY_FILES = 'find /home/alice /etc/ssh -type f -exec md5sum {} +';

function key(letter: string): string {
  return `AAAAC3NzaC1lZDI1NTE5AAAAI${letter.repeat(43)}`;
}

test('creates, corrects and deletes users and groups', async () => {
  const machine = await startMachine();
  await machine.sh(
    'groupadd -g 4100 old; useradd -m -u 4002 -G old -p hash bob; useradd -m -u 4003 carol; groupadd -g 4109 unwanted',
  );
  const sls = `
crew: {group.present: [{gid: 4101}]}
alice:
  user.present:
    - uid: 4001
    - gid: crew
    - groups: [old]
    - optional_groups: [nowhere]
    - home: /srv/people/alice
    - fullname: Alice Ångström
    - password: '$6$salt$hash'
    - date: 19000
    - expire: 2050-01-01
bob: {user.present: [{groups: [crew]}, {shell: /bin/bash}, {password_lock: True}, {home: /srv/bob}, {persist_home: True}]}
carol: {user.absent: [{purge: True}]}
admins: {group.present: [{gid: 4102}, {members: [daemon, bin]}]}
unwanted: group.absent`;
  expect(await machine.converge(sls, ACCOUNTS)).toMatchObject({
    alice: { uid: 4001, gid: 4101, groups: ['crew', 'old'], password: 'XXX-REDACTED-XXX' },
    bob: { groups: ['bob', 'crew'], shell: '/bin/bash', home: '/srv/bob', passwd: 'XXX-REDACTED-XXX' },
    carol: { carol: 'removed', 'carol group': 'removed' },
    admins: { name: 'admins', gid: 4102, members: ['daemon', 'bin'] },
  });
});

test('keeps passwords and their hashes off command lines, and hashes as the system does', async () => {
  const machine = await startMachine();
  for (const tool of ['useradd', 'usermod', 'chpasswd', 'chage']) {
    const spy = `#!/bin/sh\necho ${tool} "$@" >>/tmp/commands\nexec $(PATH=/usr/sbin:/usr/bin command -v ${tool}) "$@"\n`;
    await machine.write(`/usr/local/sbin/${tool}`, spy, '755');
  }
  const changes = await machine.converge(
    'alice: {user.present: [{password: pässword}, {hash_password: True}]}',
    'cat /etc/shadow',
  );
  const hash = await machine.sh('getent shadow alice | cut -d: -f2');
  expect(await machine.sh(`perl -e 'print crypt("pässword", shift)' "$1"`, '', hash)).toBe(hash);
  expect(await machine.sh('cat /tmp/commands')).toBe('useradd -m -- alice\nchpasswd -e');
  expect(JSON.stringify(changes)).not.toContain(hash);
});

test('refuses what would corrupt the databases or change an id unasked', async () => {
  const machine = await startMachine();
  await machine.sh('useradd -m -u 4001 alice');
  const before = await machine.sh(ACCOUNTS);
  const results = await machine.apply(String.raw`
option: {user.present: [{name: --system}]}
colon: {user.present: [{fullname: 'a:b'}]}
second: {user.present: [{password: "x\nroot:y"}]}
alice: {user.present: [{uid: 4002}, {shell: /bin/bash}]}
lonely: {user.present: [{groups: [nowhere]}]}
both: {group.present: [{members: [alice]}, {addusers: [alice]}]}`);
  expect(Object.values(results).map(({ result }) => result)).toEqual(Array(6).fill(false));
  expect(await machine.sh(ACCOUNTS)).toBe(before);
});

test('manages authorized keys, in files that only their user can read', async () => {
  const machine = await startMachine();
  await machine.write('/srv/salt/ci.pub', `ssh-ed25519 ${key('B')} ci\n`);
  const sls = `
alice: user.present
bare: {ssh_auth.present: [{name: ${key('A')}}, {user: alice}, {enc: ed25519}, {options: ['command="a, b"']}]}
file: {ssh_auth.present: [{source: 'salt://ci.pub'}, {user: alice}]}`;
  await machine.converge(sls, KEY_FILES);
  const show = "cd /home/alice; stat -c '%a %U' .ssh .ssh/*; cat .ssh/*";
  const modes = '700 alice\n600 alice\n';
  expect(await machine.sh(show)).toBe(`${modes}command="a, b" ssh-ed25519 ${key('A')}\nssh-ed25519 ${key('B')} ci`);
  const only = `only: {ssh_auth.manage: [{user: alice}, {ssh_keys: ['ssh-ed25519 ${key('B')} new']}]}`;
  expect(await machine.converge(only, KEY_FILES)).toEqual({
    only: { [key('A')]: 'Key removed', [key('B')]: 'Updated' },
  });
  expect(await machine.sh(show)).toBe(`${modes}ssh-ed25519 ${key('B')} new`);
});

test("follows a user's link only into that user's own folders", async () => {
  const machine = await startMachine();
  await machine.sh(`
    mkdir -p /srv/private; echo untouched >/srv/private/authorized_keys
    for user in folder file own; do useradd -m $user; done
    su folder -c 'ln -s /srv/private ~/.ssh'
    su file -c 'mkdir ~/.ssh; ln -s /srv/private/authorized_keys ~/.ssh'
    su own -c 'mkdir ~/dotfiles; ln -s dotfiles ~/.ssh'`);
  const results = await machine.apply(`
{% for user in ['folder', 'file', 'own'] %}
{{ user }}: {ssh_auth.present: [{name: ssh-ed25519 ${key('A')}}, {user: {{ user }} }]}
{% endfor %}`);
  expect(results).toMatchObject({ folder: { result: false }, file: { result: false }, own: { result: true } });
  expect(await machine.sh('cat /srv/private/* /home/own/dotfiles/*')).toBe(`untouched\nssh-ed25519 ${key('A')}`);
});

test("stores a server's key if it has the fingerprint, where ssh finds it", async () => {
  const machine = await startMachine();
  const made = await machine.sh('useradd -m alice; dropbearkey -t ed25519 -f /tmp/host_key');
  const fingerprint = /SHA256:\S+/.exec(made)?.[0];
  await machine.serve('dropbear -F -E -r /tmp/host_key -p 127.0.0.1:2222', 2222);
  const present = (print: unknown): string =>
    `127.0.0.1: {ssh_known_hosts.present: [{user: alice}, {port: 2222}, {fingerprint: '${print}'}]}`;
  const find = "ssh-keygen -l -F '[127.0.0.1]:2222' -f /home/alice/.ssh/known_hosts";

  expect((await machine.apply(present(`SHA256:${'A'.repeat(43)}`)))['127.0.0.1']?.result).toBe(false);
  await machine.converge(present(fingerprint), KEY_FILES);
  expect(await machine.sh(find)).toContain(fingerprint);
  expect(await machine.sh('cat /home/alice/.ssh/known_hosts')).toMatch(/^\|1\|/);
  await machine.converge('127.0.0.1: {ssh_known_hosts.absent: [{user: alice}, {port: 2222}]}', KEY_FILES);
  expect((await machine.attempt(find)).status).toBe(1);
});

test('joins a group of the same name, keeps groups for empty arguments, and gives up on an impossible home', async () => {
  const machine = await startMachine();
  await machine.sh('groupadd -g 4200 app; useradd -G adm bob');
  const results = await machine.apply(`
app: {user.present: [uid: '']}
unset: {user.present: [name: bob, createhome: False, groups: [bob], remove_groups: ]}
none: {user.present: [name: bob, createhome: False, optional_groups: []]}
shared: {user.present: [uid: 0, unique: ]}
lost: {user.present: [home: /proc/none/lost]}`);
  expect(verdicts(results)).toEqual({
    app: 'true changed',
    unset: 'true same',
    none: 'true same',
    shared: 'false same',
    lost: 'false same',
  });
  expect(await machine.sh('id -g app; id -Gn bob')).toBe('4200\nbob adm');
});

test('a function that fails gives False to a template, and still fails a job', async () => {
  const machine = await startMachine();
  const calls = [
    "group.add']('root')",
    "group.delete']('none')",
    "user.delete']('none')",
    "shadow.del_password']('none')",
  ];
  const results = await machine.apply(
    `answers: {test.nop: [name: "${calls.map((call) => `{{ salt['${call} }}`).join(' ')}"]}`,
  );
  expect(results.answers).toMatchObject({ name: 'False False False False' });
  expect(await machine.attempt('salt-call --retcode-passthrough --out txt group.add root')).toMatchObject({
    status: 1,
    stdout: 'local: False\n',
    stderr: expect.stringContaining('already exists'),
  });
});
