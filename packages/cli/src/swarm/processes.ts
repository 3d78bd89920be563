import { fork } from 'node:child_process';
import { join } from 'node:path';
import { messageOf } from '@muster/values';
import type { Share, ShareReport } from './plan.ts';

const KILL_AFTER_MS = 10_000;

export interface ShareProcess {
  readonly connected: number;
  /** Resolves with the reason, if the process ends or gives up. */
  readonly failed: Promise<string>;
  stop(): Promise<void>;
}

export function startShare(share: Share, onTrouble: (trouble: string) => void): ShareProcess {
  // A session of its own keeps the terminal's signals away, so that its minions can say goodbye.
  const child = fork(join(__dirname, 'swarm.cjs'), [], { detached: true, stdio: ['ignore', 'ignore', 2, 'ipc'] });
  let connected = 0;
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(`a process of the swarm failed: ${messageOf(error)}`));
    child.on('exit', (code, signal) => resolve(`a process of the swarm ended with ${signal ?? `code ${code}`}`));
  });
  const gaveUp = new Promise<string>((resolve) => {
    child.on('message', (report: ShareReport) => {
      connected = report.connected;
      for (const trouble of report.troubles) onTrouble(trouble);
      if (report.failure !== undefined) resolve(report.failure);
    });
  });
  if (child.connected) child.send(share, () => {});
  return {
    get connected() {
      return connected;
    },
    failed: Promise.race([gaveUp, ended]),
    async stop() {
      if (child.connected) child.disconnect();
      const timer = setTimeout(() => child.kill('SIGKILL'), KILL_AFTER_MS);
      await ended;
      clearTimeout(timer);
    },
  };
}
