// What needs a kernel with SELinux. The system test runs the tools that change the policy.
import { testCases } from '../../test/cases.ts';

const ENFORCE = '/sys/fs/selinux/enforce';
const CONFIG = '/etc/selinux/config';
const config = (mode) => ({ [CONFIG]: `# SELINUX= is the mode\nSELINUX=${mode}\nSELINUXTYPE=targeted\n` });
const mode = (title, name, files, rest) => ({
  state: 'selinux.mode',
  title,
  args: { name },
  files,
  commands: [],
  ...rest,
});
const label = (user, type) => `${user}:object_r:${type}:s0`;
const wrongType = `/srv/a to b from ${label('staff_u', 'var_t')} to`;
const forced = (verb) =>
  `${verb} ${wrongType} ${label('system_u', 'web_t')}\n${verb} /srv/c from ${label('staff_u', 'web_t')} to ${label('system_u', 'web_t')}\n`;
const labelled = { state: 'selinux.fcontext_policy_applied', args: { name: '/srv', recursive: true } };
const BOOLEANS = { 'semanage boolean': 'web_db   (on   ,  off)  Allow web to db\nweb_mail (off  ,  off)  Allow\n' };

testCases([
  mode(
    'changes the kernel and the file',
    'enforcing',
    { [ENFORCE]: '0', ...config('permissive') },
    {
      written: { [ENFORCE]: '1', ...config('enforcing') },
      changes: { old: 'Permissive', new: 'Enforcing' },
    },
  ),
  mode(
    'changes the file alone',
    'Permissive',
    { [ENFORCE]: '0', ...config('enforcing') },
    {
      written: config('permissive'),
      changes: { old: 'Enforcing', new: 'Permissive' },
    },
  ),
  mode(
    'is permissive until a reboot disables it',
    'disabled',
    { [ENFORCE]: '1', ...config('enforcing') },
    {
      written: { [ENFORCE]: '0', ...config('disabled') },
      changes: { old: 'Enforcing', new: 'Permissive' },
    },
  ),
  mode(
    'changes nothing while that reboot is due',
    'disabled',
    { [ENFORCE]: '0', ...config('disabled') },
    { changes: {} },
  ),
  mode('fails until a reboot enables it', 'enforcing', config('disabled'), {
    written: config('enforcing'),
    changes: { old: 'Disabled', new: 'Enforcing' },
    fails: 'at the next boot, and is Disabled until then',
  }),
  mode('is disabled where it is not installed', 'disabled', {}, { changes: {} }),
  mode('does not guess at a mode', 'default', config('enforcing'), {
    changes: {},
    fails: 'enforcing, permissive or disabled',
  }),
  {
    state: 'selinux.boolean',
    title: 'sets those that differ now, in one command',
    args: { name: 'web', value: true, booleans: ['web_db', { web_mail: 'on' }] },
    files: { [ENFORCE]: '1' },
    answers: BOOLEANS,
    commands: ['setsebool web_mail=on'],
    changes: { web_mail: { old: 'off', new: 'on' } },
  },
  {
    state: 'selinux.boolean',
    title: 'stores one that is on only until a reboot',
    args: { name: 'web_db', value: 1, persist: true },
    files: { [ENFORCE]: '1' },
    answers: BOOLEANS,
    commands: ['setsebool -P web_db=on'],
    changes: { web_db: { old: ['on', 'off'], new: ['on', 'on'] } },
  },
  {
    ...labelled,
    title: 'previews and reports every part of a label that changes',
    files: { [ENFORCE]: '1', '/srv': '' },
    answers: {
      '-vnR': `Would relabel ${wrongType} ${label('staff_u', 'web_t')}\n`,
      '-vnFR': forced('Would relabel'),
      '-vFR': forced('Relabeled'),
    },
    commands: ['restorecon -vFR -- /srv'],
    changes: {
      '/srv/a to b': {
        old: { sel_user: 'staff_u', sel_type: 'var_t' },
        new: { sel_user: 'system_u', sel_type: 'web_t' },
      },
      '/srv/c': { old: { sel_user: 'staff_u' }, new: { sel_user: 'system_u' } },
    },
  },
  {
    ...labelled,
    title: 'leaves a type that the policy lets people choose',
    files: { [ENFORCE]: '1', '/srv': '' },
    answers: { '-vnR': `/srv not reset as customized by admin to ${label('system_u', 'container_file_t')}\n` },
    commands: [],
    changes: {},
  },
  {
    ...labelled,
    title: 'fails for a path that is not there',
    files: { [ENFORCE]: '1' },
    commands: [],
    changes: {},
    fails: 'There is no file or directory /srv',
  },
]);
