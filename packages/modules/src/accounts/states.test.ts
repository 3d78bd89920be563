import { testCases } from '../../test/cases.ts';

const REDACTED = 'XXX-REDACTED-XXX';
const HASH = '$6$salt$hash';
const GROUPS = 'adm:x:4:\nsudo:x:27:\nusers:x:100:\n';
const passwd = (shell = '/bin/sh') => ({ '/etc/passwd': `alice:x:1000:1000::/home/alice:${shell}\n` });
const shadow = (hash, day) => ({ '/etc/shadow': `alice:${hash}:${day}:0:99999:7:::\n` });
const nobody = { '/etc/group': GROUPS, '/etc/login.defs': 'USERGROUPS_ENAB yes\n' };
const alice = {
  ...nobody,
  ...passwd(),
  ...shadow('!', 19000),
  '/etc/group': `${GROUPS.replace('4:', '4:alice')}alice:x:1000:\n`,
  '/home/alice': '',
};
const answers = { getent: { retcode: 2 }, 'id -G': '1000 4\n' };
const details = { fullname: '', roomnumber: '', workphone: '', homephone: '', other: '' };
const expected = { name: 'alice', passwd: 'x', groups: ['adm', 'alice'], ...details };
const created = { ...expected, uid: 1000, gid: 1000, home: '/home/alice', shell: '/bin/sh' };
const USERADD = 'useradd -G adm -m -- alice';
const CHPASSWD = `chpasswd -e < alice:${HASH}`;

testCases([
  {
    state: 'user.present',
    title: 'creates a user, shows no hash, and sets only the ageing that useradd has not',
    args: { name: 'alice', groups: ['adm'], password: HASH, maxdays: 90, warndays: 7 },
    files: nobody,
    answers,
    after: { useradd: { files: alice } },
    commands: [USERADD, CHPASSWD, 'chage -M 90 -- alice'],
    changes: { ...created, password: REDACTED, maxdays: 90, warndays: 7 },
    preview: { ...expected, password: REDACTED, maxdays: 90, warndays: 7 },
  },
  {
    state: 'user.present',
    title: 'reports the new user when the password fails',
    args: { name: 'alice', groups: ['adm'], password: HASH },
    files: nobody,
    answers: { ...answers, chpasswd: { retcode: 1, stderr: 'chpasswd: cannot lock /etc/shadow; try again later.\n' } },
    after: { useradd: { files: alice } },
    commands: [USERADD, CHPASSWD],
    fails: 'User alice was created, but chpasswd failed',
    changes: created,
    preview: { ...expected, password: REDACTED },
  },
  {
    state: 'user.present',
    title: 'leaves a user who is as wanted',
    args: { name: 'alice', uid: 1000, groups: ['adm'], shell: '/bin/sh', warndays: 7 },
    files: alice,
    answers,
    commands: [],
    changes: {},
  },
  {
    state: 'user.present',
    title: 'corrects the fields, the groups and the ageing',
    args: { name: 'alice', shell: '/bin/bash', fullname: 'Alice', groups: ['sudo'], maxdays: 90 },
    files: alice,
    answers,
    commands: [
      'usermod -s /bin/bash -- alice',
      'usermod -c Alice -- alice',
      'gpasswd -a alice -- sudo',
      'gpasswd -d alice -- adm',
      'chage -M 90 -- alice',
    ],
    changes: { shell: '/bin/bash', fullname: 'Alice', groups: ['alice', 'sudo'], max: 90 },
  },
  {
    state: 'user.present',
    title: 'reports no groups when the primary one trades places with another',
    args: { name: 'alice', gid: 'adm', allow_gid_change: true },
    files: alice,
    answers,
    commands: ['usermod -g 4 -- alice', 'gpasswd -a alice -- alice'],
    changes: { gid: 4 },
  },
  {
    state: 'user.present',
    title: 'learns the day of a new password',
    args: { name: 'alice', password: HASH },
    files: alice,
    answers,
    after: { chpasswd: { files: shadow(HASH, 20000) } },
    commands: [CHPASSWD],
    changes: { passwd: REDACTED, lstchg: 20000 },
    preview: { passwd: REDACTED },
  },
  {
    state: 'user.present',
    title: 'keeps the given day through a new password',
    args: { name: 'alice', password: HASH, date: 19000 },
    files: alice,
    answers,
    after: { chpasswd: { files: shadow(HASH, 20000) } },
    commands: [CHPASSWD, 'chage -d 19000 -- alice'],
    changes: { passwd: REDACTED },
  },
  {
    state: 'user.present',
    title: 'reports the shell, and goes no further, when joining a group fails',
    args: { name: 'alice', shell: '/bin/bash', groups: ['adm', 'sudo'], maxdays: 90 },
    files: alice,
    answers: { ...answers, gpasswd: { retcode: 1, stderr: 'gpasswd: cannot lock /etc/group; try again later.\n' } },
    after: { usermod: { files: passwd('/bin/bash') } },
    commands: ['usermod -s /bin/bash -- alice', 'gpasswd -a alice -- sudo'],
    fails: 'cannot lock /etc/group',
    changes: { shell: '/bin/bash' },
    preview: { shell: '/bin/bash', groups: ['adm', 'alice', 'sudo'], max: 90 },
  },
  {
    state: 'user.absent',
    title: "deletes a user, and with that the user's own group",
    args: { name: 'alice', purge: true },
    files: alice,
    answers,
    after: { userdel: { files: { ...nobody, '/etc/passwd': '' } } },
    commands: ['userdel -r -- alice'],
    changes: { alice: 'removed', 'alice group': 'removed' },
  },
  {
    state: 'group.present',
    title: 'creates a group with a member',
    args: { name: 'deploy', gid: 4100, members: ['alice'] },
    files: alice,
    answers,
    after: { gpasswd: { files: { '/etc/group': 'deploy:x:4100:alice\n' } } },
    commands: ['groupadd -g 4100 -- deploy', 'gpasswd -M alice -- deploy'],
    changes: { name: 'deploy', passwd: 'x', gid: 4100, members: ['alice'] },
  },
  {
    state: 'group.present',
    title: 'adds the users who exist, and names the others',
    args: { name: 'sudo', addusers: ['alice', 'bob'] },
    files: alice,
    answers,
    commands: ['gpasswd -a alice -- sudo'],
    fails: 'lacks members who do not exist: bob',
    changes: { Failed: { addusers: ['bob'] } },
    preview: { addusers: ['alice', 'bob'] },
  },
  {
    state: 'group.absent',
    title: 'deletes a group',
    args: { name: 'users' },
    files: alice,
    commands: ['groupdel -- users'],
    changes: { users: '' },
  },
]);
