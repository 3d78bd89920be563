import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { Encoded, Recent } from '@muster/protocol';
import { globMatcher } from '@muster/values';
import type { LongPoll } from '../store/long-poll.ts';
import type { Store } from '../store/store.ts';
import { type SharedEvent, sharedEvent } from './shared-event.ts';

/** A subscriber that stops reading holds one page: this much, or one event. */
const PAGE_BYTES = 256 * 1024;
const PAGE_EVENTS = 1000;
const CACHE_BYTES = 8 * 1024 * 1024;
/** What an entry of the cache takes besides its tag and data. */
const ENTRY_BYTES = 300;

type Wanted = (tag: string) => boolean;

/** `event` is absent until a subscriber wants it. */
interface Entry {
  readonly cursor: string;
  readonly tag: string;
  readonly event: SharedEvent | undefined;
}

export interface EventPage {
  readonly events: readonly SharedEvent[];
  /** How far the stream has been read, also past events that were not wanted. */
  readonly cursor: string;
  readonly more: boolean;
}

/**
 * The stored events, a page at a time, for subscribers. Nothing is queued for any of them: each has only its cursor. Those
 * at about the same place share what one of them has read, so a hundred cost the store no more than one.
 */
export class EventPages {
  /** By the cursor of the event before. */
  readonly #next = new Recent<Entry>(CACHE_BYTES);
  /** The cursor of the latest event, while that is known. */
  #latest: string | undefined;
  #commits = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly poll: LongPoll,
  ) {
    store.onCommit(({ hasEvents }) => {
      if (!hasEvents) return;
      this.#commits++;
      this.#latest = undefined;
    });
  }

  /** Waits until there are wanted events, or a page of others has been passed over, or a long poll's time is up. */
  read(wanted: Wanted, since: string, signal: AbortSignal): Promise<EventPage> {
    return this.#poll(wanted, since, signal, (page) => page);
  }

  /** For a reader whose next events are no longer kept: where it goes on, and what it is told. */
  async gapAfter(since: string | undefined, reader: string): Promise<{ cursor: string; message: string }> {
    const { after: cursor } = await this.store.storedEventsAfter('oldest', () => false, 0);
    return {
      cursor,
      message: `The events after ${since}, up to ${cursor}, were removed before this ${reader} had read them`,
    };
  }

  /** The answer to `events.read`. */
  async answer(tag: string, since: string | undefined, signal: AbortSignal): Promise<Encoded> {
    const { events, cursor } =
      since === undefined
        ? { events: [], cursor: await this.store.latestCursor() }
        : await this.#poll(globMatcher(tag), since, signal, withinBytes);
    return Encoded.record({ events: Encoded.list(events.map((event) => event.msgpack())), cursor });
  }

  #poll(wanted: Wanted, since: string, signal: AbortSignal, limit: typeof withinBytes): Promise<EventPage> {
    let position = since;
    const readOn = async (maxBytes?: number) => {
      const cached = this.#cached(wanted, position);
      const found = isAnswer(cached) ? cached : await this.#inTurn(wanted, cached.cursor);
      const page = limit(found, position, maxBytes);
      position = page.cursor;
      return { page, ready: page.more || page.events.length > 0 };
    };
    return this.poll.until(readOn, ({ hasEvents }) => hasEvents, signal);
  }

  #cached(wanted: Wanted, since: string): EventPage {
    const events: SharedEvent[] = [];
    let cursor = since;
    for (let count = 0, bytes = 0; count < PAGE_EVENTS; count++) {
      const entry = this.#next.get(cursor);
      if (!entry) break;
      if (wanted(entry.tag)) {
        if (!entry.event || (bytes > 0 && bytes + entry.event.bytes > PAGE_BYTES)) break;
        events.push(entry.event);
        bytes += entry.event.bytes;
      }
      cursor = entry.cursor;
    }
    return { events, cursor, more: cursor !== this.#latest };
  }

  /** One read of the store in each turn of the event loop. Whoever has waited may find the page read by then. */
  #inTurn(wanted: Wanted, since: string): Promise<EventPage> {
    let hasRead = false;
    const page = this.#turn.then(() => {
      const cached = this.#cached(wanted, since);
      hasRead = !isAnswer(cached);
      return hasRead ? this.#load(wanted, cached.cursor) : cached;
    });
    this.#turn = page.catch(() => {}).then(() => (hasRead ? yieldToLoop() : undefined));
    return page;
  }

  async #load(wanted: Wanted, since: string): Promise<EventPage> {
    const commits = this.#commits;
    const { after, events: stored, more } = await this.store.storedEventsAfter(since, wanted, PAGE_BYTES);
    const events: SharedEvent[] = [];
    let cursor = after;
    for (const each of stored) {
      const known = this.#next.get(cursor);
      const event = known?.event ?? (each.data && sharedEvent(each, each.data));
      if (!known || known.event !== event) {
        const entry = { cursor: each.cursor, tag: each.tag, event };
        this.#next.set(cursor, entry, ENTRY_BYTES + (event?.bytes ?? each.tag.length));
      }
      if (event && each.data) events.push(event);
      cursor = each.cursor;
    }
    if (!more && commits === this.#commits) this.#latest = cursor;
    return { events, cursor, more };
  }
}

function isAnswer({ events, more }: EventPage): boolean {
  return events.length > 0 || !more;
}

/** Replaces a page that is too large with an empty one, after which the reader asks again. */
function withinBytes(page: EventPage, since: string, maxBytes = Number.POSITIVE_INFINITY): EventPage {
  const bytes = page.events.reduce((sum, event) => sum + event.bytes, 0);
  return bytes <= maxBytes ? page : { events: [], cursor: since, more: true };
}
