import { type ChildProcess, type StdioNull, spawn } from 'node:child_process';
import { codeOf, MusterError, messageOf } from '@muster/values';

/** How a daemon that we started belongs to us: it either outlives its parent or ends with it. */
export const TIES = ['detached', 'supervised'] as const;
export type Tie = (typeof TIES)[number];

/** All that a daemon tells its parent. */
interface StartReport {
  readonly failure?: { readonly code: string; readonly message: string };
}

export interface ChildDaemon {
  readonly process: ChildProcess;
  /** Rejects with the daemon's own error if it cannot start. */
  readonly started: Promise<void>;
}

export function startChildDaemon(
  program: string,
  argv: readonly string[],
  tie: Tie,
  output: StdioNull | number,
): ChildDaemon {
  // A session of its own keeps the terminal's signals away.
  const child = spawn(process.execPath, [program, '--tie', tie, ...argv], {
    detached: true,
    stdio: ['ignore', output, output, 'ipc'],
  });
  const started = new Promise<void>((resolve, reject) => {
    child.once('message', ({ failure }: StartReport) =>
      failure ? reject(MusterError.relayed(failure.code, failure.message)) : resolve(),
    );
    child.once('error', reject);
    child.once('close', (code, signal) =>
      reject(new MusterError('DAEMON_ENDED', `the daemon ended with ${signal ?? code}`)),
    );
  });
  return { process: child, started };
}

export function reportStart(error?: unknown): Promise<void> {
  const report: StartReport = error
    ? { failure: { code: codeOf(error) ?? 'DAEMON_ENDED', message: messageOf(error) } }
    : {};
  return new Promise((resolve) => {
    if (process.connected) process.send?.(report, () => resolve());
    else resolve();
  });
}

/** Also covers a parent that was killed outright. */
export function endWithParent(): void {
  const end = (): boolean => process.kill(process.pid, 'SIGTERM');
  if (process.connected) process.once('disconnect', end);
  else end();
}
