import { existsSync, realpathSync } from 'node:fs';
import { ExecutionError, operand, runTool, valued, when } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { unescaped } from './fstab.ts';

export interface Mount {
  readonly device: string;
  readonly fstype: string;
  /** Those of the mount, and then those of its file system. */
  readonly opts: string[];
  /** The kernel's further facts, under Salt's names. */
  readonly details: Record<'mountid' | 'parentid' | 'major' | 'minor' | 'root', string> &
    Record<'opts' | 'superopts', string[]>;
}

/** The options that the kernel always shows when they are set. Most others it drops, renames or adds itself. */
const VISIBLE_FLAGS = ['ro', 'rw', 'nosuid', 'nodev', 'noexec', 'noatime', 'nodiratime', 'sync'];
const LIFTING_FLAGS = ['suid', 'dev', 'exec'];
const SIZE_UNITS = ['', 'k', 'm', 'g', 't'];

/** By mount point. Of several on one point, the topmost. */
export function activeMounts({ host }: Observer): Map<string, Mount> {
  return new Map(
    host.readLines('/proc/self/mountinfo').map((line) => {
      const [own = [], shared = []] = line.split(' - ').map((half) => half.split(' ').map(unescaped));
      const [mountid = '', parentid = '', numbers = '', root = '', name = '', ownOptions = ''] = own;
      const [fstype = '', device = '', sharedOptions = ''] = shared;
      const [major = '', minor = ''] = numbers.split(':');
      const details = {
        mountid,
        parentid,
        major,
        minor,
        root,
        opts: ownOptions.split(','),
        superopts: sharedOptions.split(','),
      };
      const all = [...details.opts, ...details.superopts];
      const opts = [all.includes('ro') ? 'ro' : 'rw', ...all.filter((option) => option !== 'ro' && option !== 'rw')];
      return [name, { device, fstype, opts, details }];
    }),
  );
}

export function resolved(path: string): string {
  return path.startsWith('/') && existsSync(path) ? realpathSync(path) : path;
}

export function mountAt(runtime: Observer, path: string): Mount | undefined {
  const mounts = activeMounts(runtime);
  // Looking at the path itself could hang on a dead server, so the table comes first.
  return mounts.get(path) ?? mounts.get(resolved(path));
}

function amountOf(value: string): number {
  const [, digits, unit = ''] = /^(\d+)([kmgt]?)$/i.exec(value) ?? [];
  return Number(digits) * 1024 ** SIZE_UNITS.indexOf(unit.toLowerCase());
}

/** The wanted options that the mount visibly lacks. */
export function lackingOptions({ opts: active }: Mount, wanted: readonly string[]): string[] {
  return wanted.filter((option) => {
    const [key = '', value] = option.split('=');
    if (value === undefined)
      return VISIBLE_FLAGS.includes(key)
        ? !active.includes(key)
        : LIFTING_FLAGS.includes(key) && active.includes(`no${key}`);
    const shown = active.find((each) => each.startsWith(`${key}=`))?.slice(key.length + 1);
    // The kernel rounds a size up to whole pages.
    return key === 'size' && shown !== undefined && Math.abs(amountOf(shown) - amountOf(value)) >= 65_536;
  });
}

export interface Mounting {
  readonly name: string;
  /** Without one, mount looks the mount point up in fstab. */
  readonly device: string | undefined;
  readonly fstype: string | undefined;
  readonly opts: readonly string[];
  readonly mkmnt: boolean;
  readonly user: string | undefined;
}

export async function mountDevice(
  runtime: MinionRuntime,
  { name, device, fstype, opts, mkmnt, user }: Mounting,
): Promise<void> {
  if (mkmnt && !existsSync(name)) runtime.host.createFolders(name);
  // With any option, mount would refuse a user whom fstab allows to mount it.
  const options = device || opts.join() !== 'defaults' ? ['-o', opts.join(',')] : [];
  const source = device ? [...valued('-t', fstype || undefined), operand(device, 'device')] : [];
  await runTool(runtime, ['mount', ...options, ...source, operand(name, 'mount point')], { user });
  // With nofail, mount says nothing of a device that is missing.
  if (!mountAt(runtime, name)) throw new ExecutionError(`mount reported no error, but nothing is mounted at ${name}`);
}

export function remountDevice(runtime: MinionRuntime, mounting: Mounting): Promise<void> {
  return mountDevice(runtime, { ...mounting, opts: ['remount', ...mounting.opts] });
}

export async function unmount(
  runtime: MinionRuntime,
  name: string,
  user: string | undefined,
  isLazy = false,
): Promise<void> {
  await runTool(runtime, ['umount', ...when(isLazy, '--lazy'), operand(name, 'mount point')], { user });
}

export function activeSwaps({ host }: Observer): Map<string, Record<string, string | undefined>> {
  const rows = host
    .readLines('/proc/swaps')
    .slice(1)
    .map((line) => line.split(/\s+/));
  return new Map(
    rows.map(([name = '', type, size, used, priority]) => [unescaped(name), { type, size, used, priority }]),
  );
}
