import { randomBytes } from 'node:crypto';
import { open, readlink, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';

export interface ReplaceOptions {
  /** By default the file keeps its mode. */
  readonly mode?: number;
  /** The mode of a file that did not exist, before the umask. */
  readonly createMode?: number;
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

/** Gives a file new contents in one step, keeping its owner and mode. A failure leaves it as it was. */
export async function replaceFile(
  path: string,
  contents: string | Uint8Array | AsyncIterable<Uint8Array>,
  options: ReplaceOptions = {},
): Promise<void> {
  const target = await destinationOf(path);
  const existing = await stat(target).catch(unlessMissing);
  // Renaming over a device such as /dev/null would destroy it.
  if (existing && !existing.isFile()) throw new ExecutionError(`${path} is not a regular file`);
  const mode = options.mode ?? (existing && existing.mode & 0o7777);
  const temporary = join(dirname(target), `.muster-${randomBytes(8).toString('hex')}`);
  const file = await open(temporary, 'wx', mode === undefined ? (options.createMode ?? 0o666) : 0o600);
  try {
    await writeFile(file, contents);
    const created = await file.stat();
    if (existing && (existing.uid !== created.uid || existing.gid !== created.gid)) {
      await file.chown(existing.uid, existing.gid);
    }
    // After chown, which clears the setuid and setgid bits.
    if (mode !== undefined) await file.chmod(mode);
    await file.sync();
    await rename(temporary, target);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
