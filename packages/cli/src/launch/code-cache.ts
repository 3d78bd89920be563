// Compiling a bundle is a large part of a short command's time. So each command is a small launcher, `start.ts`, which
// runs its bundle from V8 bytecode that is cached on disk. If the cache is missing or does not fit, the bundle is
// compiled from its source.
import { isAscii } from 'node:buffer';
import { accessSync, constants, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { createFolders } from '@muster/config';

/** The start of a bundle holds a digest of the whole. */
const DIGEST_BYTES = 96;

export function textOf(bytes: Buffer): string {
  // A large Latin-1 string stays outside the heap, and needs no decoding.
  return bytes.toString(isAscii(bytes) ? 'latin1' : 'utf8');
}

function readIfFor(path: string, stamp: Buffer): Buffer | undefined {
  try {
    const stored = readFileSync(path);
    return stored.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined;
  } catch {
    return undefined;
  }
}

export function isCacheWritable(path: string): boolean {
  const folder = dirname(path);
  try {
    createFolders(folder, 0o755);
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Whole or not at all, since V8 trusts what it is given. */
export function storeCache(path: string, contents: Buffer): void {
  const temporary = `${path}.${process.pid}`;
  try {
    writeFileSync(temporary, contents, { mode: 0o644, flag: 'wx', flush: true });
    renameSync(temporary, path);
  } catch {
    // A full disk only makes the next start slower.
    rmSync(temporary, { force: true });
  }
}

/**
 * Bytecode is kept beside the code, for each build of V8 and its flags. Whoever can write there can change the code too,
 * so the cache needs no more trust than the code.
 */
export function cachePathOf(filename: string): string {
  return join(dirname(filename), '../cache', `${basename(filename)}-${process.version}-${cachedDataVersionTag()}`);
}

/** Compiles every function now, so that the cache has them all. */
export function compileEagerly(source: string, filename: string): Script {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script;
}

export function compileBundle(filename: string): Script {
  const bytes = readFileSync(filename);
  const source = textOf(bytes);
  const path = cachePathOf(filename);
  // V8 itself compares only the length of the source.
  const changedAt = Math.floor(statSync(filename).mtimeMs / 1000);
  const stamp = Buffer.concat([bytes.subarray(0, DIGEST_BYTES), Buffer.from(` ${changedAt}\n`)]);
  const cachedData = readIfFor(path, stamp);
  if (cachedData || !isCacheWritable(path)) return new Script(source, { filename, cachedData });

  const script = compileEagerly(source, filename);
  storeCache(path, Buffer.concat([stamp, script.createCachedData()]));
  return script;
}
