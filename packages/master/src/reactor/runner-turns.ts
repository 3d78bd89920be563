import { encode, type FunctionCall } from '@muster/protocol';
import pLimit from 'p-limit';
import type { RunnerCall } from '../runners/context.ts';

/** Well within what the master allows in all, which leaves room for the runners that these start. */
const MOST_PROCESSES = 50;
const MOST_WAITING_BYTES = 64 * 1024 * 1024;
/** What a runner takes in memory besides its call. */
const BYTES_PER_RUNNER = 4096;

/** Lets the orchestrations of a burst of events wait for their turn, while other reactions go on. */
export class RunnerTurns {
  readonly #limit = pLimit(MOST_PROCESSES);
  #waitingBytes = 0;
  #onTurn = (): void => {};

  /** Until then, further events wait in the store. */
  async untilRoom(): Promise<void> {
    while (this.#waitingBytes > MOST_WAITING_BYTES) {
      await new Promise<void>((resolve) => {
        this.#onTurn = resolve;
      });
    }
  }

  for(call: FunctionCall): RunnerCall['inTurn'] {
    return (work) => {
      const bytes = encode(call).length + BYTES_PER_RUNNER;
      this.#waitingBytes += bytes;
      return this.#limit(() => {
        this.#waitingBytes -= bytes;
        this.#onTurn();
        return work();
      });
    };
  }
}
