// The event bus is a table of the store. An event is written in the same transaction as the fact that it reports, so
// nobody sees it before that fact is on disk. Nothing is queued for a subscriber: each has a cursor and reads the next
// page when it is ready (see `pages.ts`), so a slow one holds up nobody. `publisher.ts` serves the same events to
// ZeroMQ subscribers.
import { type BusEvent, encode, formatStamp, tags } from '@muster/protocol';
import { type Dict, dict, type Plain, type Value } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { LongPoll } from '../store/long-poll.ts';
import type { Store, Write } from '../store/store.ts';

type EventData = Dict | { readonly [key: string]: Plain | undefined };

const TRIMMED = 'VALUE_TRIMMED';

export class EventBus {
  constructor(
    private readonly store: Store,
    private readonly poll: LongPoll,
    private readonly clock: Clock,
    private readonly maxEventBytes: number,
  ) {}

  /** The `_stamp` of an event that happens now. */
  stamp(): string {
    return formatStamp(Math.floor(this.clock.wall() * 1000));
  }

  /** The write for an event, to be committed with other writes. */
  event(tag: string, data: EventData): Write & { op: 'event' } {
    const stamped = data instanceof Map ? new Map(data) : dict(data);
    stamped.set('_stamp', this.stamp());
    return { op: 'event', tag, data: stamped };
  }

  /** Fires an event that nobody waits for. */
  announce(tag: string, data: EventData): void {
    this.store.record([this.event(tag, data)]);
  }

  /** An event's data must keep Salt's shape, so its cause is written as a separate event just before it. */
  withCause(event: Write & { op: 'event' }, cause: string | undefined): Write[] {
    return cause === undefined ? [event] : [this.event(tags.reactorCause, { event: event.tag, cause }), event];
  }

  fire(tag: string, data: EventData, cause?: string): Promise<void> {
    return this.store.write(this.withCause(this.event(tag, data), cause));
  }

  fits(value: Value): boolean {
    return typeof value === 'boolean' || encode(value).length <= this.maxEventBytes;
  }

  /** Salt's stand-in for a value that is too large for an event. The job store has the whole of it. */
  trimmed(value: Value): Value {
    return this.fits(value) ? value : TRIMMED;
  }

  /** The same for a value in msgpack. */
  trimmedBytes(value: Buffer): Buffer {
    return value.length <= this.maxEventBytes ? value : encode(TRIMMED);
  }

  /** Decoded, for the master's own use. Subscribers are served by `EventPages`. */
  async read(
    wanted: (tag: string) => boolean,
    since: string,
    signal: AbortSignal,
  ): Promise<{ events: BusEvent[]; cursor: string }> {
    let position = since;
    const readOn = async () => {
      const { events, cursor, more } = await this.store.eventsAfter(position, wanted);
      position = cursor;
      return { page: { events, cursor }, ready: more || events.length > 0 };
    };
    return this.poll.until(readOn, ({ hasEvents }) => hasEvents, signal);
  }
}
