import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { createFolders } from '@muster/config';
import { ExecutionError } from '../errors.ts';
import { findProgram, SYSTEM_PATH } from '../processes/which.ts';

export interface Lock {
  release(): void;
}

/**
 * Node has no flock(2), so the `flock` program locks a descriptor that we lend it. The lock belongs to the open file:
 * it outlives that program, is not inherited by later children, and goes when this process does, however it ends.
 */
async function flock(fd: number, waits: boolean): Promise<boolean> {
  const program = findProgram('flock', `${SYSTEM_PATH}:${process.env.PATH ?? ''}`);
  if (!program) throw new ExecutionError('the program flock, from util-linux or BusyBox, is not installed');
  const child = spawn(program, [...(waits ? [] : ['-n']), '-x', '3'], {
    cwd: '/',
    env: {},
    stdio: ['ignore', 'ignore', 'pipe', fd],
  });
  const [complaint, [status]] = await Promise.all([child.stderr ? text(child.stderr) : '', once(child, 'close')]);
  if (status === 0) return true;
  if (!waits && status === 1 && complaint === '') return false;
  throw new ExecutionError(`cannot take a lock: ${complaint.trim() || 'flock was interrupted'}`);
}

/** Takes the lock at `path` and leaves `holder` in it. Without `waits`, it gives the present holder's text instead. */
export async function takeLock(path: string, holder: string, waits: boolean): Promise<Lock | string> {
  createFolders(dirname(path), 0o700);
  const fd = openSync(path, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW, 0o600);
  try {
    if (await flock(fd, waits)) {
      noteHolder(fd, holder);
      return { release: () => closeSync(fd) };
    }
    const present = readFileSync(fd, 'utf8');
    closeSync(fd);
    return present;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

function noteHolder(fd: number, holder: string): void {
  try {
    ftruncateSync(fd);
    writeSync(fd, holder, 0);
  } catch {
    // The note is a courtesy, and a full disk must not stop the run that would clear it.
  }
}

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const lock = await takeLock(path, String(process.pid), true);
  try {
    return await work();
  } finally {
    if (typeof lock !== 'string') lock.release();
  }
}
