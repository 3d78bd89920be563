import { randomBytes } from 'node:crypto';
import { chmod, chown, lstat, open, readFile, readlink, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { copyAttributes, labelNewFile } from './file-attributes.ts';
import { overwrite } from './overwrite.ts';

export interface ReplaceOptions {
  /** By default the file keeps its mode. */
  readonly mode?: number | undefined;
  /** By default it keeps its owner and group too. */
  readonly uid?: number | undefined;
  readonly gid?: number | undefined;
  /** With false, a link at the path is replaced, and what it leads to is left alone. */
  readonly followLinks?: boolean;
  /** The mode of a file that did not exist, before the umask. */
  readonly createMode?: number;
  /** The file whose ACL and extended attributes it takes. By default, the one that it replaces. */
  readonly model?: string;
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
  return undefined;
}

/** Where a write to `path` would land, even through a link whose target does not exist yet. */
async function destinationOf(path: string): Promise<string> {
  const real = await realpath(path).catch(unlessMissing);
  if (real !== undefined) return real;
  const folder = await realpath(dirname(path));
  const link = await readlink(path).catch(unlessMissing);
  return link === undefined ? join(folder, basename(path)) : destinationOf(resolve(folder, link));
}

/** A file that is itself a mount point, like /etc/hosts in a container, can only be written in place. */
async function moveIntoPlace(temporary: string, target: string): Promise<void> {
  try {
    await rename(temporary, target);
  } catch (error) {
    if (codeOf(error) !== 'EBUSY') throw error;
    const [wanted, held] = [await lstat(temporary), await lstat(target)];
    overwrite(target, await readFile(temporary));
    if (wanted.uid !== held.uid || wanted.gid !== held.gid) await chown(target, wanted.uid, wanted.gid);
    if (wanted.mode !== held.mode) await chmod(target, wanted.mode & 0o7777);
    await rm(temporary);
  }
}

/** Gives a file new contents in one step, keeping its owner and mode. A failure leaves it as it was. */
export async function replaceFile(
  path: string,
  contents: string | Uint8Array | AsyncIterable<Uint8Array>,
  options: ReplaceOptions = {},
): Promise<void> {
  const { followLinks = true } = options;
  const target = followLinks ? await destinationOf(path) : path;
  const found = await lstat(target).catch(unlessMissing);
  const existing = found?.isSymbolicLink() ? undefined : found;
  // Renaming over a device such as /dev/null would destroy it.
  if (existing && !existing.isFile()) throw new ExecutionError(`${path} is not a regular file`);
  const { uid = existing?.uid, gid = existing?.gid } = options;
  // As with chown, a new owner does not inherit the setuid and setgid bits.
  const keptBits = uid === existing?.uid && gid === existing?.gid ? 0o7777 : 0o1777;
  const mode = options.mode ?? (existing && existing.mode & keptBits);
  const temporary = join(dirname(target), `.muster-${randomBytes(8).toString('hex')}`);
  const file = await open(temporary, 'wx', mode === undefined ? (options.createMode ?? 0o666) : 0o600);
  try {
    await writeFile(file, contents);
    const created = await file.stat();
    if ((uid ?? created.uid) !== created.uid || (gid ?? created.gid) !== created.gid) {
      await file.chown(uid ?? -1, gid ?? -1);
    }
    // An ACL is kept only with the mode that it belongs to, or it could open the file to more than was asked.
    if (options.model !== undefined) await copyAttributes(options.model, file.fd, true);
    else if (existing) await copyAttributes(target, file.fd, mode === (existing.mode & 0o7777));
    // After chown, which clears the setuid and setgid bits.
    if (mode !== undefined) await file.chmod(mode);
    await file.sync();
    await moveIntoPlace(temporary, target);
    if (!existing) await labelNewFile(resolve(target));
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}

/**
 * Gives a file new contents and keeps its inode, so that a bind mount of it and its hard links see them. That is for
 * edits: unlike `replaceFile`, it lets another process read the file half written. A failure leaves it as it was.
 */
export async function rewriteFile(path: string, contents: Uint8Array, forNewFile: ReplaceOptions = {}): Promise<void> {
  const found = await stat(path).catch(unlessMissing);
  if (!found) await replaceFile(path, contents, forNewFile);
  else if (found.isFile() && !(await isKernelFile(path))) overwrite(path, contents);
  else await writeFile(path, contents);
}

/** A setting of the kernel's looks like a regular file, but takes its value in one write from the start. */
export async function isKernelFile(path: string): Promise<boolean> {
  return /^\/(proc|sys)\//.test(await realpath(path));
}
