// Drives one rollout, on the leader. Each step is one transaction: it stores who has left a slot, and gives the next
// minions their turn. A minion is sent the job only once its turn is on disk, and the store gives it one turn. So a
// master that takes the rollout up from the store runs nobody twice, and skips nobody.
import { setMaxListeners } from 'node:events';
import type { MasterConfig } from '@muster/config';
import { pause } from '@muster/protocol';
import { auditRow } from '../audit/entries.ts';
import type { Clock } from '../clock.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import { keepingMark } from '../store/retention/needs.ts';
import { MIN_AGE_MS } from '../store/retention/pruner.ts';
import { startMark } from '../store/sql-store.ts';
import type { Store, StoredOutcome, Write } from '../store/store.ts';
import type { Turns } from '../store/turns.ts';
import { Aftercare, type AftercareParts, failureOf, type Verdict } from './aftercare.ts';
import type { Groups, Halt, Head, RolloutRecord, Turn } from './records.ts';
import { isEnding, isSkip } from './standing.ts';
import type { RolloutEvents, Snapshot } from './status.ts';

export interface DriverParts extends AftercareParts {
  readonly store: Pick<Store, 'cluster' | 'mark' | 'unsettled' | 'write'>;
  readonly dispatcher: Pick<Dispatcher, 'publish' | 'takeShare'>;
  readonly config: Pick<MasterConfig, 'timeout' | 'gather_job_timeout'>;
  readonly clock: Clock;
  readonly events: RolloutEvents;
  /** Shared with whoever pauses and stops rollouts. */
  readonly turns: Turns;
}

/** How often it looks whether a free slot can be filled. */
const IDLE_MS = 250;
const NEVER_MS = 2 ** 31 - 1;

/** What halts a rollout besides its head: the minions that still wait are spared. */
export function haltWrites(snapshot: Snapshot, events: RolloutEvents): Write[] {
  const { job, standing } = snapshot;
  return [{ op: 'turn', jid: job.jid, ids: [...standing.waiting], outcome: 'not_started' }, events.halted(snapshot)];
}

export class Driver {
  readonly #ending = new AbortController();
  readonly #aftercare: Aftercare;
  readonly #attended = new Set<string>();
  /** What the standing has, and the store has not yet. */
  readonly #unstored: Write[] = [];
  #instances = new Map<string, string | null>();
  #groups: Groups | undefined;
  #fatal: Halt | undefined;
  /** On the steady clock: until when each resting slot stays empty, and until when all do. */
  #rests: number[] = [];
  #heldUntil = 0;
  #idleMs = 0;
  #alarm = new AbortController();

  constructor(
    private readonly parts: DriverParts,
    private readonly record: RolloutRecord,
    private readonly start: Snapshot,
  ) {
    setMaxListeners(0, this.#ending.signal);
    this.#aftercare = new Aftercare(parts, { ...start.job, rollout: start.standing.options }, this.#ending.signal);
  }

  wake(): void {
    this.#alarm.abort();
  }

  /** Resolves at the rollout's end. If it rejects, the driver is spent, and a new one has to go on from the store. */
  async run(stopping: AbortSignal): Promise<void> {
    const { parts, record } = this;
    const { standing, head } = this.start;
    const stop = (): void => this.#fail(stopping.reason);
    stopping.throwIfAborted();
    stopping.addEventListener('abort', stop);
    try {
      this.#instances = await record.instances();
      if (standing.options.one_per !== undefined) this.#groups = await record.groups();
      // When the last slot was freed is not stored, but it was no later than the last step.
      const sinceMs = Math.max(0, parts.clock.wall() - head.progressAt);
      if (standing.changed.size + standing.unchanged.size > 0) this.#heldUntil = this.#restEnd() - sinceMs;
      this.#follow().catch((error) => this.#fail(error));
      for (;;) {
        this.#alarm = new AbortController();
        const { signal } = this.#alarm;
        this.#ending.signal.throwIfAborted();
        const sleepMs = await parts.turns.take(record.jid, () => this.#step());
        if (sleepMs === undefined) return;
        await pause(sleepMs, signal);
      }
    } finally {
      stopping.removeEventListener('abort', stop);
      this.#ending.abort();
    }
  }

  #fail(error: unknown): void {
    this.#ending.abort(error);
    this.wake();
  }

  #restEnd(): number {
    return this.parts.clock.steady() + this.start.standing.options.batch_wait * 1000;
  }

  async #follow(): Promise<void> {
    for await (const changes of this.parts.ledger.follow(this.record.jid, this.#ending.signal))
      for (const change of changes) this.#take(change);
  }

  #take(change: StoredOutcome): void {
    const { standing } = this.start;
    const { id, outcome } = change;
    if (this.#attended.has(id) || !(standing.inFlight.has(id) || standing.waiting.has(id))) return;
    if (isSkip(outcome)) {
      standing.skip(id, outcome);
      this.wake();
    } else if (isEnding(outcome)) {
      standing.start(id);
      this.#attended.add(id);
      if (outcome === 'failed') {
        standing.failures.set(id, failureOf(change) ?? outcome);
        this.wake();
      }
      this.#aftercare.verdictOn(change, this.#instances.get(id) ?? null).then(
        (verdict) => this.#free(id, verdict),
        (error) => this.#fail(error),
      );
    }
  }

  #free(id: string, { halts, ...exit }: Verdict): void {
    const { standing } = this.start;
    // Canaries go alone, so the rest after one holds for every slot.
    if (standing.isAtCanaries) this.#heldUntil = this.#restEnd();
    else {
      this.#rests.push(this.#restEnd());
      if (halts) this.#fatal ??= { reason: halts, detail: `${id} ${exit.failure}` };
    }
    standing.leave(id, exit);
    this.#unstored.push(this.record.exitWrite(id, exit));
    this.wake();
  }

  /** Gives the time until the next step is due in any case, or nothing after the last. It may be run again if it conflicts. */
  async #step(): Promise<number | undefined> {
    const { store, clock, events, presence, dispatcher } = this.parts;
    const { job, standing } = this.start;
    const { jid } = job;
    const before = await this.record.head();
    if (!before || before.isEnded) return undefined;
    if (before.halt) standing.spareTheRest();

    const now = clock.steady();
    this.#rests = this.#rests.filter((end) => end > now);
    const halt = before.halt ?? this.#fatal ?? standing.excess();
    const mayStart = !halt && !before.isPaused && now >= this.#heldUntil;
    const chosen = mayStart ? standing.next(this.#rests.length, this.#groups, (id) => presence.isPresent(id)) : [];
    const isIdle = mayStart && chosen.length + standing.inFlight.size + this.#rests.length === 0;
    this.#idleMs = isIdle ? this.#idleMs + IDLE_MS : 0;
    const isEnded = standing.inFlight.size === 0 && (halt !== undefined || standing.waiting.size === 0);
    const turns = before.turns + Math.sign(chosen.length);
    const head: Head = { ...before, turns, progressAt: clock.wall(), halt, isEnded };
    const snapshot = { job, head, standing };

    const exits = [...this.#unstored];
    const writes = [...exits];
    if (exits.length + chosen.length > 0 || isEnded) writes.push(events.progress(snapshot, chosen));
    if (halt && !before.halt) {
      const entry = auditRow(
        'rollout',
        { user: job.user, origin: 'master' },
        { jid, action: 'halt', reason: halt.reason },
      );
      writes.push(...haltWrites(snapshot, events), { op: 'audit', ...entry });
    }
    if (isEnded && !halt) writes.push(events.complete(snapshot));
    if (isEnded) writes.push(keepingMark('rollout', jid, head.progressAt + MIN_AGE_MS));
    // Only absent minions are left, and they have had as long as one that leaves with a job.
    const absent = this.#idleMs > this.#patienceMs() ? [...standing.waiting] : [];
    if (absent.length > 0) writes.push({ op: 'turn', jid, ids: absent, outcome: 'not_connected' });
    if (chosen.length > 0) writes.push(...(await this.#turnWrites(before.turns, chosen)));
    if (writes.length > 0) await store.write([this.record.headWrite(head, before), ...writes]);

    this.#unstored.splice(0, exits.length);
    for (const id of chosen) standing.start(id);
    for (const id of absent) standing.skip(id, 'not_connected');
    // In a cluster the minions' holders hear of the turn through the store.
    if (!store.cluster)
      await dispatcher.takeShare(
        jid,
        chosen.map((id) => ({ id, outcome: 'sent' })),
      );
    if (isEnded) return undefined;
    // A rest may end, or an absent minion come back, and nothing tells of that.
    const hasRoom = standing.waiting.size + absent.length > 0 && standing.inFlight.size < standing.size;
    return hasRoom && !halt && !before.isPaused ? IDLE_MS : NEVER_MS;
  }

  #patienceMs(): number {
    const { timeout, gather_job_timeout } = this.parts.config;
    return 1000 * Math.max(timeout, gather_job_timeout);
  }

  async #turnWrites(index: number, ids: readonly string[]): Promise<Write[]> {
    const turn: Turn = [];
    for (const id of ids) turn.push([id, (await this.parts.store.mark(startMark(id))) ?? null]);
    for (const [id, instance] of turn) this.#instances.set(id, instance);
    return [this.record.turnWrite(index, turn), { op: 'turn', jid: this.record.jid, ids, outcome: 'sent' }];
  }
}
