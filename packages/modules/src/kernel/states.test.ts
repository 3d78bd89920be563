import { testCases } from '../../test/cases.ts';

const SETTING = '/proc/sys/vm/swappiness';
const CONF = '/etc/sysctl.conf';
const BOOT = '/etc/modules-load.d/salt_managed.conf';
const swappiness = { name: 'vm.swappiness', value: 10 };
const loaded = { '/proc/modules': 'br_netfilter 32768 0 - Live 0x0000000000000000\n' };
const loadable = { '--dry-run': 'insmod /lib/modules/6.1.0-18-amd64/kernel/drivers/net/dummy.ko \n' };

testCases([
  {
    state: 'sysctl.present',
    title: 'sets the kernel and replaces the line',
    args: swappiness,
    files: { [SETTING]: '60\n', [CONF]: '# kept\nvm.swappiness=30\n' },
    commands: [],
    written: { [SETTING]: '10\n', [CONF]: '# kept\nvm.swappiness = 10\n' },
    changes: { 'vm.swappiness': 10 },
  },
  {
    state: 'sysctl.present',
    title: 'leaves a value that is set and stored where systemd looks',
    args: swappiness,
    files: { [SETTING]: '10\n', '/run/systemd/system': '', '/etc/sysctl.d/99-salt.conf': 'vm.swappiness = 10\n' },
    commands: [],
    changes: {},
  },
  {
    state: 'sysctl.present',
    title: 'stores nothing that the kernel lacks',
    args: swappiness,
    commands: [],
    fails: 'The kernel has no setting vm.swappiness',
    changes: {},
  },
  {
    state: 'kmod.present',
    title: 'loads a module, also at the next boot',
    args: { name: 'dummy', persist: true },
    answers: loadable,
    commands: ['modprobe dummy'],
    written: { [BOOT]: 'dummy\n' },
    changes: { dummy: 'loaded' },
  },
  {
    state: 'kmod.present',
    title: 'leaves a loaded module, in either spelling, and a built-in one',
    args: { name: 'both', mods: ['br-netfilter', 'loop'] },
    files: loaded,
    answers: { '--dry-run --verbose loop': '' },
    commands: [],
    changes: {},
  },
  {
    state: 'kmod.present',
    title: 'reports the module that was loaded when the next one fails',
    args: { name: 'several', mods: ['dummy', 'kvm_intel', 'tun'] },
    answers: {
      ...loadable,
      'modprobe kvm_intel': {
        retcode: 1,
        stderr: "modprobe: ERROR: could not insert 'kvm_intel': Operation not supported\n",
      },
    },
    commands: ['modprobe dummy', 'modprobe kvm_intel'],
    fails: 'Operation not supported',
    changes: { dummy: 'loaded' },
    preview: { dummy: 'loaded', kvm_intel: 'loaded', tun: 'loaded' },
  },
  {
    state: 'kmod.absent',
    title: 'unloads a module and comments its line out',
    args: { name: 'br_netfilter', persist: true },
    files: { ...loaded, [BOOT]: 'tun\nbr_netfilter\n' },
    commands: ['rmmod br_netfilter'],
    written: { [BOOT]: 'tun\n#br_netfilter\n' },
    changes: { br_netfilter: 'removed' },
  },
]);
