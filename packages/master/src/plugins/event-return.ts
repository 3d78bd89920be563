// Each returner of `event_return` reads the stored events from a position of its own, which is stored after the returner
// has taken them. So one that is down or slow holds up nobody, and later gets what it has missed. If the master dies
// between the two, the returner gets those events again.
import type { Logger, MasterConfig } from '@muster/config';
import { type PluginHost, PluginProcess, runPlugin } from '@muster/custom';
import { BACKOFF, type Backoff, type BusEvent, pause, retryDelay, tags } from '@muster/protocol';
import { codeOf, dict, globMatcher, messageOf, weigh } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import { eventReturnMark, readEventReturnMark } from '../store/retention/needs.ts';
import type { Store } from '../store/store.ts';

const RETRY: Backoff = { firstMs: 250, maxMs: 10_000 };
/** However few events it is, this much goes to the returner, so that a long queue costs no more memory. */
const QUEUE_BYTES = 8 * 1024 * 1024;
/** Reading past events that are not wanted is harmless to repeat, so it is noted only this often. */
const IDLE_MARK_MS = 10_000;

export interface EventReturnParts {
  readonly config: MasterConfig;
  readonly store: Pick<Store, 'mark' | 'record' | 'latestCursor'>;
  readonly bus: Pick<EventBus, 'read' | 'announce'>;
  readonly plugins: PluginHost;
  readonly log: Logger;
}

export class EventReturn {
  #positions: Map<string, string> | undefined;
  readonly #markedAt = new Map<string, number>();
  readonly #isWanted: (tag: string) => boolean;

  constructor(private readonly parts: EventReturnParts) {
    const allowed = parts.config.event_return_whitelist.map((pattern) => globMatcher(pattern));
    const barred = parts.config.event_return_blacklist.map((pattern) => globMatcher(pattern));
    this.#isWanted = (tag) =>
      (allowed.length === 0 || allowed.some((matches) => matches(tag))) && !barred.some((matches) => matches(tag));
  }

  /** A returner that is new in the configuration begins with the next event. One that has left it is forgotten. */
  async restore(): Promise<void> {
    const { store, config } = this.parts;
    const [stored, latest] = [await readEventReturnMark(store), await store.latestCursor()];
    this.#positions = new Map(config.event_return.map((name) => [name, stored.get(name) ?? latest]));
    if (stored.size + this.#positions.size > 0) store.record([eventReturnMark(this.#positions)]);
  }

  async run(signal: AbortSignal): Promise<void> {
    for (let failures = 0; !this.#positions && !signal.aborted; failures++)
      await this.restore().catch(() => pause(retryDelay(BACKOFF.storage, failures), signal));
    await Promise.all([...(this.#positions?.keys() ?? [])].map((name) => this.#feed(name, signal)));
  }

  #advance(name: string, cursor: string, isUrgent: boolean): void {
    const positions = this.#positions;
    if (!positions || positions.get(name) === cursor) return;
    if (!isUrgent && performance.now() - (this.#markedAt.get(name) ?? 0) < IDLE_MARK_MS) return;
    this.#markedAt.set(name, performance.now());
    this.parts.store.record([eventReturnMark(positions.set(name, cursor))]);
  }

  async #feed(name: string, signal: AbortSignal): Promise<void> {
    const process = new PluginProcess(`event_return ${name}`, this.parts.log);
    signal.addEventListener('abort', () => process.end());
    for (let [cursor, failures] = [this.#positions?.get(name) ?? 'oldest', 0]; !signal.aborted; ) {
      try {
        const gathered = await this.#gather(cursor, signal);
        await this.#deliver(name, process, gathered.events, signal);
        [cursor, failures] = [gathered.cursor, 0];
        if (!signal.aborted) this.#advance(name, cursor, gathered.events.length > 0);
      } catch (error) {
        if (codeOf(error) === 'EVENT_GAP') {
          cursor = 'oldest';
          this.#complain(name, `some events were removed from the store before it had them. ${messageOf(error)}`);
          continue;
        }
        if (failures === 0 && !signal.aborted) this.parts.log.error(`event_return is held up: ${messageOf(error)}`);
        await pause(retryDelay(BACKOFF.storage, failures++), signal);
      }
    }
  }

  /** Reads until `event_return_queue` is full, or its first event has waited long enough. */
  async #gather(since: string, signal: AbortSignal): Promise<{ events: BusEvent[]; cursor: string }> {
    const { event_return_queue: most, event_return_queue_max_seconds: seconds } = this.parts.config;
    let { events, cursor } = await this.parts.bus.read(this.#isWanted, since, signal);
    if (events.length === 0 || events.length >= most) return { events, cursor };
    const due = new AbortController();
    const giveUp = (): void => due.abort();
    const timer = seconds > 0 ? setTimeout(giveUp, seconds * 1000) : undefined;
    signal.addEventListener('abort', giveUp);
    try {
      const bytesOf = (some: BusEvent[]): number => some.reduce((sum, { data }) => sum + weigh(data), 0);
      for (
        let bytes = bytesOf(events);
        events.length < most && bytes < QUEUE_BYTES && !due.signal.aborted && !signal.aborted;
      ) {
        const page = await this.parts.bus.read(this.#isWanted, cursor, due.signal);
        events.push(...page.events);
        [cursor, bytes] = [page.cursor, bytes + bytesOf(page.events)];
      }
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    }
    return { events, cursor };
  }

  /** After a failure they go one by one, so that a returner that fails at one event repeats those before it only once. */
  async #deliver(name: string, process: PluginProcess, all: BusEvent[], signal: AbortSignal): Promise<void> {
    const { plugins, log } = this.parts;
    let [size, failures, complaint] = [all.length, 0, ''];
    for (let done = 0; done < all.length && !signal.aborted; ) {
      const batch = all.slice(done, done + size);
      try {
        await runPlugin(plugins, process, { name, events: batch.map(({ tag, data }) => dict({ tag, data })) }, signal);
      } catch (error) {
        if (signal.aborted) return;
        const reason = `${messageOf(error)}. It will get the events again, from ${batch[0]?.tag} on`;
        if (failures === 0) this.#complain(name, reason);
        else if (reason !== complaint) log.error(`The returner ${name} of event_return still fails: ${reason}`);
        [size, complaint] = [1, reason];
        await pause(retryDelay(RETRY, failures++), signal);
        continue;
      }
      if (failures > 0) log.warn(`The returner ${name} of event_return works again`);
      [done, failures] = [done + batch.length, 0];
      this.#advance(name, batch.at(-1)?.cursor ?? 'oldest', true);
    }
  }

  #complain(returner: string, error: string): void {
    this.parts.log.error(`The returner ${returner} of event_return failed: ${error}`);
    this.parts.bus.announce(tags.eventReturnError, { returner, error });
  }
}
