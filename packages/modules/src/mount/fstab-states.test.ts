import { testCases } from '../../test/cases.ts';

const ROOT = '# by hand\nUUID=1111 / ext4 defaults 0 1\n';
const files = { '/etc/fstab': `${ROOT}/dev/sdb1 /tmp ext4 noatime 0 2\n` };
const entry = { name: '/dev/sdb1', fs_file: '/tmp/', fs_vfstype: 'ext4', fs_passno: 2 };
const written = { '/etc/fstab': `${ROOT}/dev/sdb1\t\t/tmp\text4\tdefaults\t0 2\n` };
const present = { state: 'mount.fstab_present', args: entry, files, commands: [] };
const absent = { state: 'mount.fstab_absent', files, commands: [] };
const adding = {
  ...present,
  files: { '/etc/fstab': ROOT },
  commands: ['mount -o defaults -t ext4 /dev/sdb1 /tmp'],
};

testCases([
  {
    ...adding,
    title: 'mounts a new entry',
    after: { 'mount -o': { files: { '/proc/self/mountinfo': '30 1 8:17 / /tmp rw - ext4 /dev/sdb1 rw\n' } } },
    written,
    changes: { persist: 'new' },
  },
  {
    ...adding,
    title: 'writes no entry that cannot be mounted',
    answers: { 'mount -o': { retcode: 32, stderr: 'wrong fs type' } },
    changes: {},
    preview: { persist: 'new' },
    fails: 'wrong fs type',
  },
  { ...present, title: 'changes an entry in place', written, changes: { persist: 'change' } },
  { ...present, title: 'leaves an entry with not_change', args: { ...entry, not_change: true }, changes: {} },
  {
    ...absent,
    title: 'removes an entry',
    args: { name: '/dev/sdb1', fs_file: '/tmp' },
    written: { '/etc/fstab': ROOT },
    changes: { persist: 'removed' },
  },
  { ...absent, title: "leaves another device's entry", args: { name: '/dev/sdc1', fs_file: '/tmp' }, changes: {} },
]);
