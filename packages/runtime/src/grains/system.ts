import { localeGrain } from './locale.ts';
import type { Grains, Machine } from './machine.ts';

/** By the name of process 1. */
const INIT_SYSTEMS: Readonly<Record<string, string>> = {
  systemd: 'systemd',
  init: 'sysvinit',
  'openrc-init': 'openrc',
  runit: 'runit',
  'runit-init': 'runit',
  supervisord: 'supervisord',
  'dumb-init': 'dumb-init',
  tini: 'tini',
  my_init: 'runit',
};

function kernelParameters(machine: Machine): (string | null)[][] {
  return (machine.read('/proc/cmdline').match(/(?:[^\s"]|"[^"]*")+/g) ?? []).map((word) => {
    const [, name = '', value = null] = /^([^=]*)(?:=(.*))?$/s.exec(word.replaceAll('"', '')) ?? [];
    return [name, value];
  });
}

function initSystem(machine: Machine): string {
  if (machine.has('/run/systemd/system')) return 'systemd';
  const name = machine.read('/proc/1/comm');
  if (name === 'init' && machine.resolve('/sbin/init')?.endsWith('/busybox')) return 'busybox';
  return INIT_SYSTEMS[name] ?? 'unknown';
}

/** Finds the line that `systemctl --version` prints, which is a constant in systemd's library. */
function systemdFeatures(machine: Machine, library: string): string {
  const marker = 'PAM ';
  let previous = '';
  for (const block of machine.blocks(library)) {
    // Only a block with the marker is decoded; the line may run on into the next one.
    if (previous === '' && !block.includes(marker)) continue;
    const text = block.toString('latin1');
    const line = /([+-]PAM [+-][ -~]+)\0/.exec(previous + text)?.[1];
    if (line) return line;
    previous = text.includes(marker) ? text : '';
  }
  return '';
}

function systemdGrain(machine: Machine): Grains | undefined {
  if (!machine.has('/usr/bin/systemctl') && !machine.has('/bin/systemctl')) return undefined;
  const multiarch = `/usr/lib/${machine.facts.cpuArchitecture}-linux-gnu/systemd`;
  for (const folder of [multiarch, '/usr/lib64/systemd', '/usr/lib/systemd', '/lib/systemd']) {
    for (const name of machine.list(folder)) {
      const version = /^libsystemd-shared-(\d+)/.exec(name)?.[1];
      if (version) return { version, features: systemdFeatures(machine, `${folder}/${name}`) };
    }
  }
  return undefined;
}

function selinuxGrain(machine: Machine): Grains | undefined {
  const enforce = machine.read('/sys/fs/selinux/enforce');
  if (enforce !== '') return { enabled: true, enforced: enforce === '1' ? 'Enforcing' : 'Permissive' };
  return machine.has('/usr/sbin/selinuxenabled') ? { enabled: false, enforced: 'Disabled' } : undefined;
}

export function systemGrains(machine: Machine): Grains {
  const { kernel, kernelRelease, kernelVersion } = machine.facts;
  const hasProgram = (name: string): boolean =>
    `${machine.facts.env.PATH ?? ''}:/usr/sbin:/sbin`.split(':').some((folder) => machine.has(`${folder}/${name}`));
  const hasZfs = (machine.has('/sys/module/zfs') || hasProgram('zfs-fuse')) && hasProgram('zpool');
  return {
    kernel,
    kernelrelease: kernelRelease,
    kernelversion: kernelVersion,
    kernelparams: kernelParameters(machine),
    init: initSystem(machine),
    systemd: systemdGrain(machine),
    selinux: selinuxGrain(machine),
    machine_id: machine.read('/etc/machine-id') || machine.read('/var/lib/dbus/machine-id') || undefined,
    locale_info: localeGrain(machine),
    ps: 'ps -efHww',
    transactional: machine.has('/usr/sbin/transactional-update'),
    zfs_support: hasZfs,
    zfs_feature_flags: hasZfs,
  };
}
