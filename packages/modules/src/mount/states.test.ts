import { testCases } from '../../test/cases.ts';

const TABLE = '/proc/self/mountinfo';
const FSTAB = '/etc/fstab';
const mounted = (fstype, device, options = 'rw') => ({
  [TABLE]: `40 22 0:35 / /tmp ${options} shared:1 - ${fstype} ${device} rw\n`,
});
const tmpfs = { name: '/tmp', device: 'tmpfs', fstype: 'tmpfs' };
const line = (options) => `tmpfs\t\t/tmp\ttmpfs\t${options}\t0 0\n`;
const MOUNT = 'mount -o defaults -t tmpfs tmpfs /tmp';

testCases([
  {
    state: 'mount.mounted',
    title: 'mounts, and adds a line to fstab',
    args: tmpfs,
    files: { [FSTAB]: '# kept\n' },
    after: { [MOUNT]: { files: mounted('tmpfs', 'tmpfs') } },
    commands: [MOUNT],
    written: { [FSTAB]: `# kept\n${line('defaults')}` },
    changes: { mount: true, persist: 'new' },
  },
  {
    state: 'mount.mounted',
    title: 'leaves what is mounted and listed',
    args: tmpfs,
    files: { ...mounted('tmpfs', 'tmpfs'), [FSTAB]: line('defaults') },
    commands: [],
    changes: {},
  },
  {
    state: 'mount.mounted',
    title: 'remounts for an option that the kernel does not show',
    args: { ...tmpfs, opts: 'nosuid' },
    files: { ...mounted('tmpfs', 'tmpfs'), [FSTAB]: line('defaults') },
    commands: ['mount -o remount,nosuid -t tmpfs tmpfs /tmp'],
    written: { [FSTAB]: line('nosuid') },
    changes: { umount: 'Remounted for the options nosuid', persist: 'update' },
  },
  {
    state: 'mount.mounted',
    title: 'unmounts NFS for a new option, since a remount would not take it',
    args: { name: '/tmp', device: 'nas:/a', fstype: 'nfs', opts: 'ro', persist: false },
    files: mounted('nfs4', 'nas:/a'),
    commands: ['umount /tmp', 'mount -o ro -t nfs nas:/a /tmp'],
    changes: { umount: 'Unmounted nas:/a for the options ro', mount: true },
  },
  {
    state: 'mount.mounted',
    title: 'knows a device by its UUID',
    args: { name: '/tmp', device: 'UUID=0a1b', fstype: 'ext4', persist: false },
    files: mounted('ext4', '/dev/sdz1'),
    answers: { 'blkid -o value -s UUID /dev/sdz1': '0a1b\n' },
    commands: [],
    changes: {},
  },
  {
    state: 'mount.mounted',
    title: 'reports the step that was done, and leaves fstab alone, when the next one fails',
    args: tmpfs,
    files: mounted('nfs4', 'nas:/a'),
    answers: { [MOUNT]: { retcode: 32, stderr: 'mount: /tmp: permission denied.' } },
    commands: ['umount /tmp', MOUNT],
    fails: 'permission denied',
    changes: { umount: 'Unmounted nas:/a to make room for tmpfs' },
    preview: { umount: 'Unmounted nas:/a to make room for tmpfs', mount: true, persist: 'new' },
  },
  {
    state: 'mount.mounted',
    title: 'fails when mount succeeds without mounting',
    args: { ...tmpfs, persist: false },
    commands: [MOUNT],
    fails: 'nothing is mounted at /tmp',
    changes: {},
    preview: { mount: true },
  },
  {
    state: 'mount.unmounted',
    title: 'unmounts, and takes the line out of fstab',
    args: { name: '/tmp', persist: true },
    files: { ...mounted('tmpfs', 'tmpfs'), [FSTAB]: `# kept\n${line('defaults')}` },
    after: { umount: { files: { [TABLE]: '' } } },
    commands: ['umount /tmp'],
    written: { [FSTAB]: '# kept\n' },
    changes: { umount: true, persist: 'purged' },
  },
  {
    state: 'mount.unmounted',
    title: 'leaves another device mounted',
    args: { name: '/tmp', device: 'nas:/b' },
    files: mounted('nfs4', 'nas:/a'),
    commands: [],
    changes: {},
  },
]);
