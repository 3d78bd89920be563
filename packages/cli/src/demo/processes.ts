import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { startChildDaemon } from '../daemon/parent.ts';

const KILL_AFTER_MS = 10_000;

export interface Member {
  readonly name: string;
  readonly process: ChildProcess;
  readonly logFile: string;
  readonly started: Promise<void>;
  readonly exited: Promise<void>;
}

/** Starts a daemon from the bundle beside ours. It ends when we do, however we end. */
export function startMember(name: string, command: string, configDir: string, folder: string): Member {
  const logFile = join(folder, `${name}.log`);
  const log = openSync(logFile, 'w', 0o600);
  const child = startChildDaemon(join(__dirname, `${command}.cjs`), ['-c', configDir, '-l', 'info'], 'supervised', log);
  closeSync(log);
  const started = child.started.catch((cause: unknown) => {
    throw MusterError.relayed(
      codeOf(cause) ?? 'DAEMON_ENDED',
      `${name} did not start: ${messageOf(cause)}. See ${logFile}`,
    );
  });
  const exited = new Promise<void>((resolve) => child.process.once('close', () => resolve()));
  return { name, process: child.process, logFile, started, exited };
}

export async function stopMembers(members: readonly Member[]): Promise<void> {
  const signalAll = (signal: NodeJS.Signals): void => {
    for (const member of members) member.process.kill(signal);
  };
  signalAll('SIGTERM');
  // Someone may have frozen one to watch it get lost.
  signalAll('SIGCONT');
  const timer = setTimeout(() => signalAll('SIGKILL'), KILL_AFTER_MS);
  await Promise.all(members.map(({ exited }) => exited));
  clearTimeout(timer);
}
