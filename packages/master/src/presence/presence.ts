import type { Logger, MasterConfig } from '@muster/config';
import { tags } from '@muster/protocol';
import { compareText } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { Store, Write } from '../store/store.ts';
import { beatInterval, type Departure, type LossReason, type PresenceChange, PresenceTracker } from './tracker.ts';

export interface PresenceParts {
  readonly config: Pick<MasterConfig, 'heartbeat_interval' | 'loop_interval' | 'presence_events'>;
  readonly store: Store;
  readonly bus: EventBus;
  readonly clock: Clock;
  readonly log: Logger;
}

/** The one tracker, with each of its changes stored and announced in the same transaction. */
export class Presence {
  readonly #tracker: PresenceTracker;
  readonly #lossListeners: ((id: string, reason: LossReason) => void)[] = [];
  #listDueAt: number;

  constructor(
    private readonly parts: PresenceParts,
    remembered: readonly string[],
  ) {
    const now = parts.clock.steady();
    this.#tracker = new PresenceTracker(remembered, parts.config.heartbeat_interval * 1000, now);
    this.#listDueAt = now + parts.config.loop_interval * 1000;
  }

  get beatIntervalMs(): number {
    return beatInterval(this.parts.config.heartbeat_interval * 1000, this.#tracker.size);
  }

  onLoss(listener: (id: string, reason: LossReason) => void): void {
    this.#lossListeners.push(listener);
  }

  isPresent(id: string): boolean {
    return this.#tracker.isPresent(id);
  }

  ids(): string[] {
    return this.#tracker.ids().sort(compareText);
  }

  heard(id: string, beat: { at: number; interval: number }): void {
    this.#publish(this.#tracker.heard(id, beat, this.parts.clock.steady()));
  }

  closed(id: string): void {
    this.#publish(this.#tracker.closed(id, this.parts.clock.steady()));
  }

  departed(id: string, reason: Departure): void {
    this.#publish(this.#tracker.departed(id, reason, this.parts.clock.steady()));
  }

  beginGrace(): void {
    this.#tracker.beginGrace(this.parts.clock.steady());
  }

  tick(): void {
    const { bus, clock, config } = this.parts;
    const now = clock.steady();
    this.#publish(this.#tracker.tick(now));
    if (now < this.#listDueAt) return;
    const period = config.loop_interval * 1000;
    this.#listDueAt = Math.max(this.#listDueAt + period, now + period / 2);
    if (config.presence_events) bus.announce(tags.presenceList, { present: this.ids() });
  }

  #publish(changes: readonly PresenceChange[]): void {
    if (changes.length === 0) return;
    const { bus, clock, config, log, store } = this.parts;
    const writes = changes.map((change): Write => ({ op: 'presence', ...change, at: clock.wall() }));
    if (config.presence_events) {
      const idsThatAre = (kind: string): string[] =>
        changes.filter(({ change }) => change === kind).map(({ id }) => id);
      writes.push(bus.event(tags.presenceChange, { new: idsThatAre('new'), lost: idsThatAre('lost') }));
      for (const change of changes)
        writes.push(bus.event(tags.presenceReason(change.id, change.change), { ...change }));
    }
    store.record(writes);
    for (const { id, change, reason } of changes) {
      log.info({ minion: id, reason }, change === 'new' ? 'Minion is present' : 'Minion is lost');
      if (change === 'lost') for (const listener of this.#lossListeners) listener(id, reason);
    }
  }
}
