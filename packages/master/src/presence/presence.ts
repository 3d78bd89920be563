// A minion is present from the first heartbeat that it answers until it says goodbye, its connection closes, or it
// leaves a heartbeat unanswered for too long. `tracker.ts` holds these rules as a state machine without timers, and does
// not count time in which the master itself was stopped or stalled. This file feeds the tracker and stores each change
// together with its events. In a cluster it tracks only the minions that this master holds, and learns of the others
// through the store.
import type { Logger, MasterConfig } from '@muster/config';
import { MISSED_BEATS, tags } from '@muster/protocol';
import { compareText } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { NewEvent, PresenceRecord, Store } from '../store/store.ts';
import { beatInterval, type Departure, type LossReason, type PresenceChange, PresenceTracker } from './tracker.ts';

export interface PresenceParts {
  readonly config: Pick<MasterConfig, 'heartbeat_interval' | 'loop_interval' | 'presence_events' | 'failover_timeout'>;
  readonly store: Store;
  readonly bus: EventBus;
  readonly clock: Clock;
  readonly log: Logger;
  /** How long this minion may need to reconnect, if that is more than ours do. */
  slownessOf?(id: string): number;
}

export class Presence {
  readonly #tracker: PresenceTracker;
  readonly #lossListeners: ((id: string, reason: LossReason) => void)[] = [];
  /** Those that other masters hold, as they have stored it. */
  readonly #elsewhere: Set<string>;
  #listDueAt: number;

  constructor(
    private readonly parts: PresenceParts,
    remembered: readonly string[],
  ) {
    const now = parts.clock.steady();
    const { cluster } = parts.store;
    this.#elsewhere = new Set(cluster ? remembered : []);
    this.#tracker = new PresenceTracker(
      cluster ? [] : remembered,
      parts.config.heartbeat_interval * 1000,
      now,
      cluster ? parts.config.failover_timeout * 1000 : 0,
      parts.slownessOf,
    );
    this.#listDueAt = now + parts.config.loop_interval * 1000;
  }

  get beatIntervalMs(): number {
    return beatInterval(this.parts.config.heartbeat_interval * 1000, this.#tracker.size);
  }

  /** How often hosts are to be probed between beats, if beats are so far apart that it would bring a loss forward. */
  get keepaliveSeconds(): number | undefined {
    const { config, store } = this.parts;
    const isStretched = this.beatIntervalMs > config.heartbeat_interval * 1000;
    return isStretched && !store.cluster ? Math.ceil(config.heartbeat_interval) : undefined;
  }

  /** How long the slowest of these may need to notice that its master is gone, and to be back. */
  reconnectMs(ids: readonly string[]): number {
    const patienceMs = ids.reduce((most, id) => Math.max(most, this.#tracker.patienceWith(id)), 0);
    return MISSED_BEATS * this.beatIntervalMs + patienceMs;
  }

  onLoss(listener: (id: string, reason: LossReason) => void): void {
    this.#lossListeners.push(listener);
  }

  isPresent(id: string): boolean {
    return this.#tracker.isPresent(id) || this.#elsewhere.has(id);
  }

  ids(): string[] {
    return [...this.#tracker.ids(), ...this.#elsewhere].sort(compareText);
  }

  /** This master has become the minion's holder, and tracks its presence from now on. */
  takeOver(id: string, isPresent: boolean): void {
    this.#elsewhere.delete(id);
    if (isPresent) this.#tracker.expect(id, this.parts.clock.steady());
  }

  /** Notes the presence that another master, the minion's holder, has stored. */
  learn(id: string, isPresent: boolean): void {
    this.#tracker.handOver(id, this.parts.clock.steady());
    if (isPresent) this.#elsewhere.add(id);
    else this.#elsewhere.delete(id);
  }

  asked(id: string, at: number): void {
    this.#tracker.asked(id, at);
  }

  moved(id: string, movedAt: number): void {
    this.#tracker.moved(id, movedAt);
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

  /** `lagMs` is how far the master is behind with reading its connections. */
  tick(lagMs = 0): void {
    const {
      bus,
      clock,
      config,
      store: { cluster },
    } = this.parts;
    const now = clock.steady();
    if (cluster?.isSlow) this.#tracker.postponeLosses(now);
    this.#publish(this.#tracker.tick(now, lagMs));
    if (now < this.#listDueAt) return;
    const period = config.loop_interval * 1000;
    this.#listDueAt = Math.max(this.#listDueAt + period, now + period / 2);
    if (config.presence_events && (cluster?.isLeader ?? true)) bus.announce(tags.presenceList, { present: this.ids() });
  }

  #eventsFor(changes: readonly PresenceRecord[]): NewEvent[] {
    const { bus, config } = this.parts;
    if (!config.presence_events) return [];
    const idsThatAre = (kind: string): string[] => changes.filter(({ change }) => change === kind).map(({ id }) => id);
    return [
      bus.event(tags.presenceChange, { new: idsThatAre('new'), lost: idsThatAre('lost') }),
      ...changes.map(({ id, change, reason }) => bus.event(tags.presenceReason(id, change), { id, change, reason })),
    ];
  }

  #publish(changes: readonly PresenceChange[]): void {
    if (changes.length === 0) return;
    const { clock, log, store } = this.parts;
    const records = changes.map((change) => ({ ...change, at: clock.wall() }));
    store.record([{ op: 'presence', changes: records, announce: (stored) => this.#eventsFor(stored) }]);
    for (const { id, change, reason } of changes) {
      log.info({ minion: id, reason }, change === 'new' ? 'Minion is present' : 'Minion is lost');
      if (change === 'lost') for (const listener of this.#lossListeners) listener(id, reason);
    }
  }
}
