import { closeSync, fsyncSync, linkSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf } from '@muster/values';

const OWNER_ONLY = 0o600;

function temporaryFor(path: string): string {
  return `${path}.${process.pid}.tmp`;
}

/** Creates a private file, whole or not at all, that survives a power cut. False if it exists already. */
export function createFileDurably(path: string, contents: string): boolean {
  const temporary = temporaryFor(path);
  try {
    writeFileSync(temporary, contents, { mode: OWNER_ONLY, flush: true });
    linkSync(temporary, path);
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(temporary, { force: true });
  }
  const folder = openSync(dirname(path), 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
  return true;
}

async function writeAndSync(path: string, contents?: Uint8Array): Promise<void> {
  const handle = await open(path, contents ? 'w' : 'r', OWNER_ONLY);
  try {
    if (contents) await handle.writeFile(contents);
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Writes or replaces a private file with the same guarantees, off the main thread. */
export async function writeFileDurably(path: string, contents: Uint8Array): Promise<void> {
  const temporary = temporaryFor(path);
  try {
    await writeAndSync(temporary, contents);
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await writeAndSync(dirname(path));
}
