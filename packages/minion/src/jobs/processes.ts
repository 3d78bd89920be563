import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { ownProcessEnvironment } from '@muster/config';
import { encode, pause } from '@muster/protocol';
import type { JobInput } from './job-input.ts';
import type { Journal } from './journal.ts';

const ADOPTED_POLL_MS = 100;

/** What to report if the process has left no result. */
export interface Exit {
  readonly why: string;
  readonly retcode?: number;
}

function exitOf(code: number | null, signal: NodeJS.Signals | null): Exit {
  if (signal) return { why: `its process was ended by ${signal}`, retcode: 128 + constants.signals[signal] };
  return { why: `its process exited with code ${code} and left no result` };
}

/** The process does nothing until it has its input, and gets that only once the journal knows it. */
export function startProcess(
  program: string,
  journal: Journal,
  input: JobInput,
): { pid: number | undefined; exit: Promise<Exit> } {
  const { jid } = input.job;
  const child = spawn(process.execPath, [program, jid], {
    env: ownProcessEnvironment(),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exit = once(child, 'exit').then(([code, signal]) => exitOf(code, signal));
  const { pid } = child;
  if (pid === undefined) return { pid, exit };
  child.unref();
  // A process that dies early is reported through its exit.
  child.stdin.on('error', () => {});
  try {
    journal.recordProcess(jid, pid);
    child.stdin.write(encode(input));
  } finally {
    child.stdin.end();
  }
  return { pid, exit };
}

/** Waits for the end of a process that an earlier daemon started. */
export async function adoptProcess(jid: string, journal: Journal, signal: AbortSignal): Promise<Exit> {
  const isRunning = (): boolean => {
    try {
      return journal.livingProcess(jid) !== undefined;
    } catch {
      // Not knowing is not a death. The next look may succeed.
      return true;
    }
  };
  while (isRunning() && !signal.aborted) await pause(ADOPTED_POLL_MS, signal);
  return { why: 'its process ended without a result, and the minion has restarted since it began' };
}
