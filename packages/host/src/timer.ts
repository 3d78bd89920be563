/** `setTimeout` fires at once when it is given more than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls `action` after a delay of any length, and gives the function that cancels it. */
export function afterDelay(delayMs: number, action: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    timer =
      left > LONGEST_TIMER_MS ? setTimeout(wait, LONGEST_TIMER_MS, left - LONGEST_TIMER_MS) : setTimeout(action, left);
  };
  wait(delayMs);
  return () => clearTimeout(timer);
}

export function sleep(delayMs: number): Promise<void> {
  return new Promise((resolve) => afterDelay(delayMs, resolve));
}
