import { MISSED_BEATS } from '@muster/protocol';

export type Departure = 'goodbye' | 'key_removed';
export type LossReason = Departure | 'connection_closed' | 'silence' | 'not_back';

export type PresenceChange =
  | { readonly id: string; readonly change: 'new'; readonly reason: 'connected' }
  | { readonly id: string; readonly change: 'lost'; readonly reason: LossReason };

const MAX_TICK_MS = 250;
const BEATS_PER_SECOND = 1250;
/** What a minion may need to connect again, once it has noticed that it must. */
const RECONNECT_MS = 2000;
/** This many returns or late echoes within `RECONNECT_MS` are a rush, in which others may be kept waiting. */
const RUSH = 10;
const NEVER = Number.POSITIVE_INFINITY;

/** How often `tick` has to be called. */
export function tickInterval(baseIntervalMs: number): number {
  return Math.min(MAX_TICK_MS, baseIntervalMs / 4);
}

/** Stretched in a large fleet, so that the cost of presence stays level. */
export function beatInterval(baseIntervalMs: number, fleetSize: number): number {
  return Math.max(baseIntervalMs, (fleetSize * 1000) / BEATS_PER_SECOND);
}

interface Standing {
  /** When it has been silent for three of the intervals that it was promised, and gives its session up itself. */
  lostAt: number;
  /** When it has left a beat unanswered for as long as a minion of a small fleet may. Infinite if no beat is open. */
  answerBy: number;
  /** Three base intervals after its last echo. No beat has to be answered before that. */
  safeUntil: number;
  askedAt: number;
  /** It has answered a beat since the master last started or stalled. Until then it may be reconnecting because of that. */
  confirmed: boolean;
  /** Its connection has closed, and it may be on its way to another master. */
  isClosed?: boolean;
}

function unconfirmed(lostAt: number): Standing {
  return { lostAt, answerBy: NEVER, safeUntil: 0, askedAt: -NEVER, confirmed: false };
}

/** Who is present. A pure state machine: each input takes the time and gives the changes that it causes. */
export class PresenceTracker {
  readonly #present = new Map<string, Standing>();
  #listeningSince: number;
  #lastInputAt: number;
  #lastTickAt = -NEVER;
  /** While a fleet is still coming back, those that have not may only be further down the queue. */
  #returningUntil = 0;
  readonly #latestReturns: number[] = [];
  #postponedUntil = 0;
  /** The last minions whose echoes came late, oldest first, with when they came. */
  readonly #lateEchoes = new Map<string, number>();
  /** While many echoes are late, the cause is probably at this end, and only `lostAt` counts. */
  #congestedUntil = 0;

  /**
   * `remembered` were present when the master last ran. `failoverMs` is how long a minion that has gone without a goodbye
   * has to turn up at another master, if there are others. `slownessOf` is the same for a minion that is slow to reconnect.
   */
  constructor(
    remembered: Iterable<string>,
    private readonly baseIntervalMs: number,
    now: number,
    private readonly failoverMs = 0,
    private readonly slownessOf: (id: string) => number = () => 0,
  ) {
    for (const id of remembered) this.#present.set(id, unconfirmed(now));
    this.#lastInputAt = now;
    this.#listeningSince = now;
    this.beginGrace(now);
  }

  get size(): number {
    return this.#present.size;
  }

  isPresent(id: string): boolean {
    return this.#present.has(id);
  }

  ids(): string[] {
    return [...this.#present.keys()];
  }

  /** A beat has been sent. However far apart beats are, the time to answer one is that of a small fleet. */
  asked(id: string, now: number): void {
    this.#advance(now);
    const standing = this.#present.get(id);
    // One that is given time to reach another master does not set out before its own three intervals are over.
    if (!standing?.confirmed || this.patienceWith(id) > 0) return;
    standing.askedAt = now;
    standing.answerBy = Math.min(standing.answerBy, Math.max(standing.safeUntil, now + this.#answerMs));
  }

  /** A transfer that may be holding up a beat or its echo has moved. The time to answer counts from there. */
  moved(id: string, movedAt: number): void {
    const standing = this.#present.get(id);
    if (standing) standing.answerBy = Math.max(standing.answerBy, movedAt + this.#answerMs);
  }

  /** A beat has come back. It was sent at `beat.at`, and promised the next within `beat.interval`. */
  heard(id: string, beat: { at: number; interval: number }, now: number): PresenceChange[] {
    this.#advance(now);
    // It has lain in a queue through a stall, and says nothing about now.
    if (beat.at < this.#listeningSince) return [];
    const before = this.#present.get(id);
    this.#noteReturn(before, now);
    const patienceMs = this.patienceWith(id);
    if (patienceMs === 0 && now - beat.at > this.baseIntervalMs / 2) this.#noteLateEcho(id, now);
    const askedAt = before?.askedAt ?? -NEVER;
    const safeUntil = now + MISSED_BEATS * this.baseIntervalMs;
    this.#present.set(id, {
      lostAt: now + MISSED_BEATS * beat.interval + patienceMs,
      answerBy: askedAt > beat.at ? safeUntil : NEVER,
      safeUntil,
      askedAt,
      confirmed: true,
    });
    return before ? [] : [{ id, change: 'new', reason: 'connected' }];
  }

  closed(id: string, now: number): PresenceChange[] {
    this.#advance(now);
    const standing = this.#present.get(id);
    if (!standing?.confirmed) return [];
    const lostAt = now + this.patienceWith(id);
    if (lostAt === now) return this.#lose(id, 'connection_closed');
    Object.assign(standing, { lostAt: Math.min(lostAt, standing.lostAt), isClosed: true });
    return [];
  }

  /** It was present at another master, and has the time to connect here. */
  expect(id: string, now: number): void {
    this.#advance(now);
    this.#present.set(id, unconfirmed(this.#graceEnd(id, now)));
  }

  /** It has turned up at another master. */
  handOver(id: string, now: number): void {
    this.#noteReturn(this.#present.get(id), now);
    this.#present.delete(id);
  }

  /** Minions may be unable to sign in just now, through no fault of theirs. */
  postponeLosses(now: number): void {
    this.#postponedUntil = now + this.failoverMs;
  }

  departed(id: string, reason: Departure, now: number): PresenceChange[] {
    this.#advance(now);
    return this.#lose(id, reason);
  }

  /** What has arrived in the last `lagMs` has not been read yet, and may hold anyone's echo. */
  tick(now: number, lagMs = 0): PresenceChange[] {
    this.#advance(now);
    this.#lastTickAt = now;
    const changes: PresenceChange[] = [];
    if (now < this.#postponedUntil) return changes;
    const readUpTo = now - lagMs;
    for (const [id, { lostAt, answerBy, confirmed, isClosed }] of this.#present) {
      const isOverdue = readUpTo > lostAt || (readUpTo > answerBy && now > this.#congestedUntil);
      if (isOverdue && (confirmed || now > this.#returningUntil))
        changes.push(...this.#lose(id, !confirmed ? 'not_back' : isClosed ? 'connection_closed' : 'silence'));
    }
    return changes;
  }

  /** What is left of three base intervals once the next beat is due. */
  get #answerMs(): number {
    return (MISSED_BEATS - 1) * this.baseIntervalMs;
  }

  #noteLateEcho(id: string, now: number): void {
    this.#lateEchoes.delete(id);
    if (this.#lateEchoes.set(id, now).size < RUSH) return;
    const [[firstId, firstAt] = [id, now]] = this.#lateEchoes;
    this.#lateEchoes.delete(firstId);
    if (now - firstAt < RECONNECT_MS) this.#congestedUntil = now + this.#answerMs;
  }

  #noteReturn(standing: Standing | undefined, now: number): void {
    if (standing?.confirmed === false) this.#returningUntil = now + RECONNECT_MS;
    if (!standing?.isClosed || this.failoverMs === 0) return;
    const first = this.#latestReturns.push(now) >= RUSH ? this.#latestReturns.shift() : undefined;
    if (first !== undefined && now - first < RECONNECT_MS)
      this.#postponedUntil = Math.max(this.#postponedUntil, now + RECONNECT_MS);
  }

  /** How long a minion may be away without a goodbye, on top of the missed beats. */
  patienceWith(id: string): number {
    return Math.max(this.failoverMs, this.slownessOf(id));
  }

  #graceEnd(id: string, now: number): number {
    return (
      now +
      MISSED_BEATS * beatInterval(this.baseIntervalMs, this.#present.size) +
      Math.max(RECONNECT_MS, this.patienceWith(id))
    );
  }

  #lose(id: string, reason: LossReason): PresenceChange[] {
    return this.#present.delete(id) ? [{ id, change: 'lost', reason }] : [];
  }

  /** Ticks come at regular times, so a longer gap between two inputs means that the master itself has stalled. */
  #advance(now: number): void {
    const gap = now - this.#lastInputAt;
    this.#lastInputAt = now;
    // Beats go out at ticks. A master that is too slow to tick is silent to its minions, whatever else it still takes in.
    if (now - Math.max(this.#lastTickAt, this.#listeningSince) > this.baseIntervalMs) this.beginGrace(now);
    // No minion gives up after so short a stall, so it is enough to move their deadlines back by it.
    else if (gap > 2 * tickInterval(this.baseIntervalMs))
      for (const standing of this.#present.values()) {
        standing.lostAt += gap;
        standing.answerBy += gap;
        standing.safeUntil += gap;
      }
  }

  /** Nothing that happens to connections from here on is held against a minion, until it has had time to reconnect. */
  beginGrace(now: number): void {
    this.#listeningSince = now;
    for (const [id, standing] of this.#present) {
      standing.lostAt = Math.max(standing.lostAt, this.#graceEnd(id, now));
      standing.answerBy = NEVER;
      standing.confirmed = false;
    }
  }
}
