export interface Backoff {
  readonly firstMs: number;
  readonly maxMs: number;
}

export const BACKOFF = {
  /** Short, since a returning minion has to be present within three seconds. */
  reconnect: { firstMs: 50, maxMs: 500 },
  /** For a disk that is full or a store that refuses. */
  storage: { firstMs: 250, maxMs: 5000 },
  /** For a pillar that fails to compile. Each try costs the master a render. */
  pillar: { firstMs: 500, maxMs: 60_000 },
} satisfies Record<string, Backoff>;

/** Doubles with each failure in a row, and is jittered so that a fleet does not retry in step. */
export function retryDelay({ firstMs, maxMs }: Backoff, failures: number): number {
  return Math.min(maxMs, firstMs * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** Resolves after the time, or as soon as the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal?.addEventListener('abort', finish);
  });
}

/** Settles as `work` does, or gives nothing once `signal` aborts. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}
