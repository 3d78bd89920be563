import { BACKOFF, pause, retryDelay } from '@muster/protocol';

/** Runs `work` again until the store lets it succeed. Gives nothing once the signal aborts. */
export async function retryingOnOutage<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  onFirstFailure?: (error: unknown) => void,
): Promise<T | undefined> {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      return await work();
    } catch (error) {
      if (failures === 0 && !signal.aborted) onFirstFailure?.(error);
      await pause(retryDelay(BACKOFF.storage, failures), signal);
    }
  }
  return undefined;
}
