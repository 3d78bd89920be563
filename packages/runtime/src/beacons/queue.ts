import { type Logger, LossLog } from '@muster/config';
import { BACKOFF, pause, retryDelay } from '@muster/protocol';
import { codeOf, type Dict, messageOf, weigh } from '@muster/values';

const LIMITS = { events: 10_000, bytes: 32 * 1024 * 1024 };
const NEVER_TAKEN = ['LIMIT_EXCEEDED', 'INVALID_VALUE', 'NO_MASTER', 'RESERVED_TAG'];

/** Whether an event that failed with this error would do so at every try. */
export function isNeverTaken(error: unknown): boolean {
  return NEVER_TAKEN.includes(codeOf(error) ?? '');
}

export interface BeaconOutlet {
  /** What the log calls these events, if they are not a beacon's. */
  readonly kind?: string;
  send(name: string, data: Dict): Promise<unknown>;
  /** How many events are held up, each time that sending fails, and 0 once they have all gone. */
  onHeldUp(count: number): void;
}

/** Sends events in order, and keeps the latest while the master is away. */
export class BeaconQueue {
  readonly #kept: { name: string; data: Dict; bytes: number }[] = [];
  readonly #losses: LossLog<'events'>;
  #bytes = 0;
  #isSending = false;

  constructor(
    private readonly outlet: BeaconOutlet,
    private readonly log: Logger,
    private readonly limits = LIMITS,
  ) {
    this.#losses = new LossLog((count) =>
      log.error(
        `The oldest ${count('events')} ${outlet.kind ?? 'beacon'} events were dropped: at most ${limits.events} events, of ` +
          `${limits.bytes} bytes in all, wait for the master`,
      ),
    );
  }

  add(name: string, data: Dict): void {
    const bytes = weigh(data);
    this.#kept.push({ name, data, bytes });
    this.#bytes += bytes;
    while (this.#kept.length > this.limits.events || (this.#bytes > this.limits.bytes && this.#kept.length > 1)) {
      this.#take();
      this.#losses.add({ events: 1 });
    }
    if (!this.#isSending) void this.#drain();
  }

  #take(): { name: string; data: Dict } | undefined {
    const oldest = this.#kept.shift();
    this.#bytes -= oldest?.bytes ?? 0;
    return oldest;
  }

  async #drain(): Promise<void> {
    let wasHeldUp = false;
    this.#isSending = true;
    for (let failures = 0, next = this.#take(); next; ) {
      try {
        await this.outlet.send(next.name, next.data);
      } catch (error) {
        if (!isNeverTaken(error)) {
          wasHeldUp = true;
          this.outlet.onHeldUp(this.#kept.length + 1);
          await pause(retryDelay(BACKOFF.storage, failures++));
          continue;
        }
        this.log.warn(`The ${this.outlet.kind ?? 'beacon'} event ${next.name} was dropped: ${messageOf(error)}`);
      }
      [failures, next] = [0, this.#take()];
    }
    this.#isSending = false;
    if (wasHeldUp) this.outlet.onHeldUp(0);
  }
}
