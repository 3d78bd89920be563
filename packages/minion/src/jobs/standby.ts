import { Socket } from 'node:net';
import { readMessages, writeMessage } from '@muster/protocol';
import { STANDBY_CHANNEL } from './job-input.ts';

/** Someone who has found a job slow may be about to kill its pid, which must not be another job's by then. */
const LONGEST_JOB_MS = 5000;
const MOST_BYTES = 128 * 1024 * 1024;

/** Node reads the machine's time zone once, and again whenever this variable changes. */
function forgetTimeZone(): void {
  const { TZ } = process.env;
  process.env.TZ = TZ ?? '';
  if (TZ === undefined) delete process.env.TZ;
}

/** A Node process's own side of `process-pool.ts`. */
export class Standby {
  #channel: Socket | undefined;
  #jobBeganAt = 0;
  #onInput: (input: Buffer | undefined) => void = () => {};

  /** Waits for the next job's input. Gives nothing if this process is to end. */
  async next(): Promise<Buffer | undefined> {
    if (performance.now() - this.#jobBeganAt > LONGEST_JOB_MS || process.memoryUsage.rss() > MOST_BYTES)
      return undefined;
    this.#channel ??= this.#open();
    const channel = this.#channel;
    if (channel.destroyed) return undefined;
    writeMessage(channel.ref(), Buffer.alloc(0));
    const input = await new Promise<Buffer | undefined>((resolve) => {
      this.#onInput = resolve;
    });
    // A job that waits for nothing must still end.
    channel.unref();
    this.#jobBeganAt = performance.now();
    forgetTimeZone();
    return input;
  }

  #open(): Socket {
    const channel = new Socket({ fd: STANDBY_CHANNEL });
    readMessages(channel, (input) => this.#onInput(input));
    return channel.on('close', () => this.#onInput(undefined));
  }
}
