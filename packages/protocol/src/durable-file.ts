import { closeSync, fsyncSync, linkSync, openSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf } from '@muster/values';
import { removeFile } from './remove.ts';

const OWNER_ONLY = 0o600;

export function readFileIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function temporaryFor(path: string): string {
  return `${path}.${process.pid}.tmp`;
}

function placeDurably(
  path: string,
  contents: string | Uint8Array,
  place: (temporary: string, path: string) => void,
): void {
  const temporary = temporaryFor(path);
  try {
    writeFileSync(temporary, contents, { mode: OWNER_ONLY, flush: true });
    place(temporary, path);
  } finally {
    removeFile(temporary);
  }
  const folder = openSync(dirname(path), 'r');
  try {
    fsyncSync(folder);
  } finally {
    closeSync(folder);
  }
}

/** Creates a private file, whole or not at all, that survives a power cut. False if it exists already. */
export function createFileDurably(path: string, contents: string): boolean {
  try {
    placeDurably(path, contents, linkSync);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

export function replaceFileDurably(path: string, contents: string | Uint8Array): void {
  placeDurably(path, contents, renameSync);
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

export function syncPath(path: string): Promise<void> {
  return writeAndSync(path);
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
