import { basename, dirname, join } from 'node:path';
import type { MinionConfig } from '@muster/config';
import { existing, normalPath } from './paths.ts';
import { replaceFile } from './replace-file.ts';
import { contentsOf, makeFolders } from './tree.ts';

interface Configured {
  readonly config: Pick<MinionConfig, 'cachedir' | 'backup_mode'>;
}

/** The copy is as private as the original. */
export async function copyAside(path: string, copy: string): Promise<void> {
  const { uid, gid, mode } = existing(path);
  const owner = process.geteuid?.() === 0 ? { uid, gid } : {};
  await replaceFile(copy, contentsOf(path), { ...owner, mode: mode & 0o777, followLinks: false, model: path });
}

/** Where Salt keeps them too, so that those from before a migration are in the same place. */
export function backupFolder({ config }: Configured, path: string): string {
  return join(config.cachedir, 'file_backup', dirname(normalPath(path)));
}

/** Such as `Mon_Jan_05_09:30:00_123000_2026`. */
function stampOf(time: Date): string {
  const [weekday, month, day, year, clock] = time.toString().split(' ');
  return [weekday, month, day, clock, String(time.getMilliseconds() * 1000).padStart(6, '0'), year].join('_');
}

/** `asked` is a state's own `backup`. */
export function keepsBackups({ config }: Configured, asked: string | undefined): boolean {
  return [asked, config.backup_mode].some((mode) => mode === 'minion' || mode === 'both');
}

export async function backUpInCache(runtime: Configured, path: string, filedAs = path): Promise<void> {
  const folder = backupFolder(runtime, filedAs);
  makeFolders(runtime.config.cachedir);
  // The original may have been protected by its folder alone.
  makeFolders(folder, { mode: 0o700 });
  await copyAside(path, join(folder, `${basename(filedAs)}_${stampOf(new Date())}`));
}
