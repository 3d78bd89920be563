import {
  closeSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  openSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { messageOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';

// Nothing here yields, so that no other state of this process sees a file half written.

/** Writes `bytes[start, end)` at the same place in the file, and tells `onProgress` how far it has come. */
function writeRange(
  descriptor: number,
  bytes: Uint8Array,
  start: number,
  end: number,
  onProgress?: (at: number) => void,
): void {
  for (let at = start; at < end; ) {
    at += writeSync(descriptor, bytes, at, end - at, at);
    onProgress?.(at);
  }
}

function undone(path: string, failure: unknown, undo: () => void): unknown {
  try {
    undo();
    return failure;
  } catch (cause) {
    return new ExecutionError(`${path} is damaged: ${messageOf(failure)}, and it could not be restored`, { cause });
  }
}

/** Gives a regular file new contents within its inode. A failure puts the old ones back. */
export function overwrite(path: string, bytes: Uint8Array): void {
  const descriptor = openSync(path, 'r+');
  try {
    const old = readFileSync(descriptor);
    const shared = Math.min(old.length, bytes.length);
    let start = 0;
    while (start < shared && old[start] === bytes[start]) start++;
    let spoiledTo = start;
    try {
      // The growth comes first, so that a full disk shows before any of the old text is touched.
      writeRange(descriptor, bytes, shared, bytes.length);
      writeRange(descriptor, bytes, start, shared, (at) => {
        spoiledTo = at;
      });
      if (bytes.length < old.length) {
        ftruncateSync(descriptor, bytes.length);
        spoiledTo = old.length;
      }
      fsyncSync(descriptor);
    } catch (failure) {
      throw undone(path, failure, () => {
        ftruncateSync(descriptor, old.length);
        writeRange(descriptor, old, start, spoiledTo);
      });
    }
  } finally {
    closeSync(descriptor);
  }
}

/** Adds to the end of a file, which another process may be adding to as well. A failure leaves no part of a line. */
export function appendWhole(path: string, bytes: Uint8Array): void {
  const descriptor = openSync(path, 'a');
  try {
    const before = fstatSync(descriptor);
    try {
      writeFileSync(descriptor, bytes);
    } catch (failure) {
      throw undone(path, failure, () => {
        if (fstatSync(descriptor).size > before.size) ftruncateSync(descriptor, before.size);
      });
    }
  } finally {
    closeSync(descriptor);
  }
}
