import type { Grains, Machine } from './machine.ts';

type Kind = readonly [virtual: string, subtype?: string];

/** Matched, in this order, against the vendor, product and BIOS vendor that the firmware reports. */
const HYPERVISORS: readonly (readonly [RegExp, ...Kind])[] = [
  [/Amazon EC2/, 'Nitro', 'Amazon EC2'],
  [/Google Compute Engine/, 'gce'],
  [/VMware/, 'VMware'],
  [/VirtualBox|innotek/, 'VirtualBox'],
  [/Microsoft.*Virtual Machine/, 'VirtualPC'],
  [/Parallels/, 'Parallels'],
  [/BHYVE/, 'bhyve'],
  [/KVM|QEMU|Bochs|OpenStack|DigitalOcean|oVirt|RHEV/, 'kvm'],
];

const CONTAINER_NAMES: Readonly<Record<string, string>> = { docker: 'Docker', podman: 'Podman', lxc: 'LXC' };

function containerManager(machine: Machine): string | undefined {
  if (machine.has('/run/.containerenv')) return 'podman';
  if (machine.has('/.dockerenv')) return 'docker';
  return (
    machine.read('/run/systemd/container') || /[/:](docker|lxc|kubepods)\b/.exec(machine.read('/proc/1/cgroup'))?.[1]
  );
}

function kindOf(machine: Machine, cpuFlags: readonly unknown[]): Kind {
  const manager = containerManager(machine);
  if (manager) return ['container', CONTAINER_NAMES[manager] ?? manager];
  if (machine.has('/proc/vz')) return [machine.has('/proc/bc') ? 'openvzhn' : 'openvzve'];
  if (machine.read('/sys/hypervisor/type') === 'xen') {
    return ['xen', machine.read('/proc/xen/capabilities').includes('control_d') ? 'Xen Dom0' : 'Xen PV DomU'];
  }
  const firmware = ['sys_vendor', 'product_name', 'bios_vendor']
    .map((file) => machine.read(`/sys/class/dmi/id/${file}`))
    .join(' ');
  const [, virtual, subtype] = HYPERVISORS.find(([pattern]) => pattern.test(firmware)) ?? [];
  if (virtual && !firmware.includes('.metal')) return [virtual, subtype];
  if (!cpuFlags.includes('hypervisor')) return ['physical'];
  const clocks = machine.read('/sys/devices/system/clocksource/clocksource0/available_clocksource');
  return [clocks.includes('kvm-clock') ? 'kvm' : 'virtual'];
}

export function virtualGrains(machine: Machine, { cpu_flags }: Grains): Grains {
  const [virtual, subtype] = kindOf(machine, Array.isArray(cpu_flags) ? cpu_flags : []);
  return { virtual, virtual_subtype: subtype };
}
