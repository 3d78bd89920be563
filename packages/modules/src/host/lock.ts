import { lstatSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { codeOf } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { sleep } from './timer.ts';

const PATIENCE_MS = 30_000;
const RETRY_MS = 10;
/** A lock this old is abandoned even if its pid exists: after a reboot that is another process. */
const LONGEST_HOLD_MS = 5 * 60_000;

function holderOf(path: string): number | undefined {
  try {
    return Number(readlinkSync(path));
  } catch {
    return undefined;
  }
}

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) !== 'EPERM';
  }
}

function tryToTake(path: string): boolean {
  try {
    // A link is created together with its contents, so no one sees a lock without a holder.
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  const holder = holderOf(path);
  if (holder === undefined) return false;
  const age = Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
  if ((hasEnded(holder) || age > LONGEST_HOLD_MS) && holderOf(path) === holder) rmSync(path, { force: true });
  return false;
}

/** Runs a short piece of work while holding the lock at `path`. The lock of a process that has ended is taken over. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!tryToTake(path)) {
    if (performance.now() > deadline)
      throw new ExecutionError(`process ${holderOf(path)} still holds the lock ${path}`);
    await sleep(RETRY_MS);
  }
  try {
    return await work();
  } finally {
    rmSync(path, { force: true });
  }
}
