import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { createFolders } from '@muster/config';
import type { MinionRuntime } from '../context.ts';
import { operand, runTool, tryTool } from '../host/tool.ts';
import { valued } from '../host/words.ts';
import { unescaped } from './fstab.ts';
import { readLines } from './lines.ts';

export interface Mount {
  readonly device: string;
  readonly fstype: string;
  readonly opts: string[];
}

/** The options that the kernel always shows when they are set. Most others it drops, renames or adds itself. */
const VISIBLE_FLAGS = ['ro', 'rw', 'nosuid', 'nodev', 'noexec', 'noatime', 'nodiratime', 'sync'];
const LIFTING_FLAGS = ['suid', 'dev', 'exec'];
const SIZE_UNITS = ['', 'k', 'm', 'g', 't'];

/** By mount point. Of several on one point, the topmost. */
export function activeMounts(): Map<string, Mount> {
  const rows = readLines('/proc/self/mounts').map((line) => line.split(' ').map(unescaped));
  return new Map(
    rows.map(([device = '', name = '', fstype = '', opts = '']) => [name, { device, fstype, opts: opts.split(',') }]),
  );
}

export function resolved(path: string): string {
  return path.startsWith('/') && existsSync(path) ? realpathSync(path) : path;
}

export function mountAt(path: string): Mount | undefined {
  const mounts = activeMounts();
  // Looking at the path itself could hang on a dead server, so the table comes first.
  return mounts.get(path) ?? mounts.get(resolved(path));
}

/** The device that `UUID=...` and its kin stand for. */
export async function deviceOf(runtime: MinionRuntime, spec: string): Promise<string> {
  if (!/^(PART)?(UUID|LABEL)=/.test(spec)) return resolved(spec);
  return resolved((await tryTool(runtime, ['findfs', spec])).stdout.trim() || spec);
}

/** False only when it is certainly another device. */
export async function isMountOf(
  runtime: MinionRuntime,
  name: string,
  mount: Mount,
  device: string,
  opts: readonly string[],
): Promise<boolean> {
  if (opts.includes('bind') || opts.includes('rbind')) {
    const [source, target] = [statSync(device, { throwIfNoEntry: false }), statSync(name)];
    return !source || (source.dev === target.dev && source.ino === target.ino);
  }
  if (/^(nfs|cifs|smb)/.test(mount.fstype)) return mount.device.replace(/\/+$/, '') === device.replace(/\/+$/, '');
  const [wanted, active] = [await deviceOf(runtime, device), resolved(mount.device)];
  if (!wanted.startsWith('/') || !existsSync(wanted) || !active.startsWith('/dev/') || !existsSync(active)) return true;
  return wanted === active || readLines(`/sys/block/${basename(active)}/loop/backing_file`)[0] === wanted;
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
  readonly device: string;
  readonly fstype: string | undefined;
  readonly opts: readonly string[];
  readonly mkmnt: boolean;
  readonly user: string | undefined;
}

export async function mountDevice(
  runtime: MinionRuntime,
  { name, device, fstype, opts, mkmnt, user }: Mounting,
): Promise<void> {
  if (mkmnt && !existsSync(name)) createFolders(name);
  await runTool(
    runtime,
    [
      'mount',
      '-o',
      opts.join(',') || 'defaults',
      ...valued('-t', fstype || undefined),
      operand(device, 'device'),
      operand(name, 'mount point'),
    ],
    { user },
  );
}

export function remountDevice(runtime: MinionRuntime, mounting: Mounting): Promise<void> {
  return mountDevice(runtime, { ...mounting, opts: ['remount', ...mounting.opts] });
}

export async function unmount(runtime: MinionRuntime, name: string, user: string | undefined): Promise<void> {
  await runTool(runtime, ['umount', operand(name, 'mount point')], { user });
}

export function activeSwaps(): Map<string, Record<string, string | undefined>> {
  const rows = readLines('/proc/swaps')
    .slice(1)
    .map((line) => line.split(/\s+/));
  return new Map(
    rows.map(([name = '', type, size, used, priority]) => [unescaped(name), { type, size, used, priority }]),
  );
}
