import { existsSync, openSync } from 'node:fs';

const GRACE_MS = 5000;

/**
 * For a process that is about to shut the machine down, which may take only milliseconds. It gets the time to write its
 * result into `folder`, with all that it has done before.
 */
export function outlastShutdown(folder: string): void {
  // It stays open, so that its file system is not unmounted first.
  if (existsSync(folder)) openSync(folder, 'r');
  for (const signal of ['SIGTERM', 'SIGHUP'] as const)
    process.once(signal, () => setTimeout(() => process.kill(process.pid, signal), GRACE_MS).unref());
}
