import { EventEmitter, once } from 'node:events';
import type { BusEvent } from '@muster/protocol';
import { formatStamp } from '@muster/protocol';
import { type Dict, globMatcher, MusterError, weigh } from '@muster/values';

const LIMITS = { events: 10_000, bytes: 16 * 1024 * 1024 };
/** For a reader that is between two pages, or reconnects. */
const KEEP_MS = 60_000;
const PAGE_EVENTS = 100;

interface Kept extends BusEvent {
  readonly bytes: number;
  readonly at: number;
}

/** The minion's own event bus. It is kept in memory, and only for as long as readers need to catch up. */
export class MinionBus {
  /** Tells this daemon's cursors from those of the one before. */
  readonly #epoch = Date.now().toString(36);
  readonly #kept = new Map<number, Kept>();
  readonly #news = new EventEmitter().setMaxListeners(0);
  #latest = 0;
  #bytes = 0;

  get cursor(): string {
    return `${this.#epoch}-${this.#latest}`;
  }

  fire(tag: string, given: Dict): void {
    const data = new Map(given).set('_stamp', formatStamp(Date.now() * 1000));
    const [bytes, at] = [weigh(data), performance.now()];
    this.#latest++;
    this.#kept.set(this.#latest, { cursor: this.cursor, tag, data, bytes, at });
    this.#bytes += bytes;
    for (const [number, oldest] of this.#kept) {
      const hasRoom = this.#kept.size <= LIMITS.events && this.#bytes <= LIMITS.bytes;
      if (number === this.#latest || (hasRoom && oldest.at > at - KEEP_MS)) break;
      this.#kept.delete(number);
      this.#bytes -= oldest.bytes;
    }
    this.#news.emit('event');
  }

  /** Waits for events after `since` whose tags match the glob. Without `since` it gives the present position at once. */
  async read(
    tag: string,
    since: string | undefined,
    signal: AbortSignal,
  ): Promise<{ events: BusEvent[]; cursor: string }> {
    if (since === undefined) return { events: [], cursor: this.cursor };
    const isWanted = globMatcher(tag);
    const [epoch, number] = since.split('-');
    // A reader that has outlived a restart begins with the new daemon's first event.
    let position = epoch === this.#epoch ? Number(number) : 0;
    const events: BusEvent[] = [];
    while (events.length === 0 && !signal.aborted) {
      if (position === this.#latest) await once(this.#news, 'event', { signal }).catch(() => {});
      while (position !== this.#latest && events.length < PAGE_EVENTS) {
        const kept = this.#kept.get(++position);
        if (!kept) throw new MusterError('EVENT_GAP', 'The minion no longer has all the events after this cursor');
        if (isWanted(kept.tag)) events.push({ cursor: kept.cursor, tag: kept.tag, data: kept.data });
      }
    }
    return { events, cursor: `${this.#epoch}-${position}` };
  }
}
