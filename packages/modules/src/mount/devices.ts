import { existsSync } from 'node:fs';
import { lookThrough, tryQuery } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { type Mount, resolved } from './mounts.ts';

const TAG = /^((?:PART)?(?:UUID|LABEL)|ID)="?(.*?)"?$/i;
/** These have no device, and the kernel keeps whatever word it was given in its place. */
const WITHOUT_DEVICE =
  /^((dev)?tmpfs|ramfs|proc|sysfs|devpts|cgroup2?|mqueue|(hugetlb|debug|trace|security|config|efivar)fs|bpf|binfmt_misc|overlay)$/;

/** The device that `UUID=...` and its kin stand for. */
export async function deviceOf(runtime: Observer, spec: string): Promise<string> {
  if (!TAG.test(spec)) return resolved(spec);
  return resolved((await tryQuery(runtime, ['findfs', spec])).stdout.trim() || spec);
}

/** The UUID or a label of what is mounted, if it has one. */
export async function tagOf(
  runtime: Observer,
  { device }: Pick<Mount, 'device'>,
  tag: string,
): Promise<string | undefined> {
  if (!device.startsWith('/dev/')) return undefined;
  return (await tryQuery(runtime, ['blkid', '-o', 'value', '-s', tag, device])).stdout.trim() || undefined;
}

export interface WantedDevice {
  readonly name: string;
  readonly device: string;
  readonly fstype?: string | undefined;
  readonly opts?: readonly string[] | undefined;
}

function isSameFile(one: string, other: string): boolean {
  const [a, b] = [lookThrough(one), lookThrough(other)];
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}

/** Goes by the kernel's numbers too, since the name in the table may be one that does not exist, such as /dev/root. */
function isBackedBy({ host }: Observer, { device, details }: Mount, path: string): boolean {
  const block = `/sys/dev/block/${details.major}:${details.minor}`;
  const kernelName = /^DEVNAME=(.*)/m.exec(host.readLines(`${block}/uevent`).join('\n'))?.[1];
  return [
    resolved(device),
    kernelName && `/dev/${kernelName}`,
    host.readLines(`${block}/loop/backing_file`)[0],
  ].includes(path);
}

/** Whether what is mounted at `name` is the wanted device. `missing` is one that is not on this machine to compare with. */
export async function compareDevice(
  runtime: Observer,
  mount: Mount,
  { name, device, fstype, opts = [] }: WantedDevice,
): Promise<'same' | 'other' | 'missing'> {
  if (opts.includes('bind') || opts.includes('rbind'))
    return isSameFile(device, name) ? 'same' : existsSync(device) ? 'other' : 'missing';
  const [, tag, value] = TAG.exec(device) ?? [];
  // A file system over several devices has one UUID, and findfs names any of them.
  if (tag && (await tagOf(runtime, mount, tag.toUpperCase())) === value) return 'same';
  const isPath = /^\/(?!\/)/.test(device) && !/^fuse/.test(fstype ?? '');
  if (!tag && !isPath && WITHOUT_DEVICE.test(mount.fstype)) {
    return (fstype ? fstype === mount.fstype : [mount.device, mount.fstype].includes(device)) ? 'same' : 'other';
  }
  // fstab's older way to name a FUSE program is program#source.
  const plain = (source: string): string => source.replace(/^\w+#|\/+$/g, '');
  if (plain(device) === plain(mount.device)) return 'same';
  if (!tag && !isPath) return 'other';
  const path = await deviceOf(runtime, device);
  if (!existsSync(path)) return 'missing';
  return isBackedBy(runtime, mount, path) || isSameFile(path, name) ? 'same' : 'other';
}

/** Whether a line of fstab with this type would fail to mount the block device that is mounted now. */
export function isOfOtherType(
  { device, fstype: active }: Mount,
  { fstype = 'auto', opts = [] }: WantedDevice,
): boolean {
  if (!device.startsWith('/dev/') || active.startsWith('fuse') || opts.some((option) => /^r?bind$/.test(option)))
    return false;
  // One driver may serve several types, under any of their names.
  const family = (type: string): string => type.replace(/^(ext|ntfs).*/, '$1').replace(/^(msdos|fat)$/, 'vfat');
  return !fstype.split(',').some((type) => type === 'auto' || family(type) === family(active));
}
