import { pause } from '@muster/protocol';

const STEP_MS = 1000;
const POLL_MS = 200;

/**
 * Runs `work` with a signal that aborts when the time is up. The time is counted in steps, so that a master that has
 * been stalled does not blame a minion for it. Throws if `stopping` has aborted.
 */
export async function withPatience<T>(
  seconds: number,
  stopping: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const over = new AbortController();
  const end = (): void => over.abort();
  const count = async (): Promise<void> => {
    for (let left = seconds * 1000; left > 0 && !over.signal.aborted; left -= STEP_MS)
      await pause(Math.min(left, STEP_MS), over.signal);
  };
  stopping.throwIfAborted();
  stopping.addEventListener('abort', end);
  void count().then(end);
  try {
    const result = await work(over.signal);
    stopping.throwIfAborted();
    return result;
  } finally {
    stopping.removeEventListener('abort', end);
    end();
  }
}

/** Whether it came true before the signal aborted. */
export async function until(holds: () => boolean | Promise<boolean>, signal: AbortSignal): Promise<boolean> {
  while (!(await holds())) {
    if (signal.aborted) return false;
    await pause(POLL_MS, signal);
  }
  return true;
}
