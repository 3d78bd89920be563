import { Worker } from 'node:worker_threads';

/**
 * Kills this process's group once its parent has died. On a thread of its own, since a module in an endless loop would
 * never let this one notice.
 */
export function endWithParent(parent = process.ppid): void {
  const watch = `setInterval(() => process.ppid === ${parent} || process.kill(-process.pid, 'SIGKILL'), 500)`;
  new Worker(watch, { eval: true }).unref();
}
