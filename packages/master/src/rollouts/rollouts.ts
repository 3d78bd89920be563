// A rollout is one job that its minions get a few at a time. Any master starts, reads, pauses and stops rollouts, all
// through the store. Only the leader drives them (see `driver.ts`), and takes them up from the store when it begins to lead.
import { setMaxListeners } from 'node:events';
import type { Logger } from '@muster/config';
import type { publishedJob, RolloutAction, RolloutOptions, RolloutStatus, RolloutSummary } from '@muster/protocol';
import { dict, type Infer, isList, MusterError, messageOf, str, traverser } from '@muster/values';
import { type Actor, auditRow } from '../audit/entries.ts';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { Draft, JobRequest } from '../jobs/drafting.ts';
import type { Claim } from '../jobs/idempotency.ts';
import type { LongPoll } from '../store/long-poll.ts';
import { retryingOnOutage } from '../store/outages.ts';
import { keepingMark } from '../store/retention/needs.ts';
import type { Store, Write } from '../store/store.ts';
import { Turns } from '../store/turns.ts';
import { patienceOf } from './aftercare.ts';
import { Driver, type DriverParts, haltWrites } from './driver.ts';
import { type Groups, type Head, jidOfHead, RolloutRecord, readHeads, VERSION } from './records.ts';
import { Standing } from './standing.ts';
import { RolloutEvents, type Snapshot, stateOf, statusOf, summaryOf } from './status.ts';

export interface RolloutParts extends Omit<DriverParts, 'events' | 'turns' | 'store'> {
  readonly store: Store;
  readonly bus: Pick<EventBus, 'event'>;
  readonly fleet: Pick<Fleet, 'grainsOf'>;
  readonly poll: LongPoll;
  readonly log: Logger;
}

export class Rollouts {
  readonly #turns = new Turns();
  readonly #events: RolloutEvents;
  /** Those that this master drives. One that is being read from the store has no driver yet. */
  readonly #drivers = new Map<string, Driver | undefined>();
  /** Present once this master leads. It aborts when the master stops. */
  #leading: AbortSignal | undefined;

  constructor(private readonly parts: RolloutParts) {
    this.#events = new RolloutEvents(parts.bus);
  }

  async start(request: JobRequest & { rollout: RolloutOptions }, claim?: Claim): Promise<Infer<typeof publishedJob>> {
    const { config, dispatcher } = this.parts;
    if (request.deliver_within)
      throw new MusterError(
        'INVALID_VALUE',
        'A rollout cannot be held for absent minions, since they come back in any order',
      );
    // The dispatcher waits for this long for a minion that leaves with the job.
    const timeout = Math.max(request.timeout ?? config.timeout, patienceOf(request) ?? 0);
    const job = await dispatcher.publish(
      { ...request, timeout },
      (draft) => this.#firstWrites(draft, request.rollout),
      claim,
    );
    this.#attend(job.jid);
    return job;
  }

  /** Nothing, if the job is no rollout, or is no longer kept. With `closed`, it first waits a while for the end. */
  async status(jid: string, closed?: AbortSignal): Promise<RolloutStatus | undefined> {
    const record = this.#record(jid);
    const hasEnded = async () => ({ page: null, ready: (await record.head())?.isEnded ?? false });
    if (closed && (await record.head())) await this.parts.poll.until(hasEnded, ({ hasEvents }) => hasEvents, closed);
    const snapshot = await this.#snapshot(jid);
    return snapshot && statusOf(snapshot);
  }

  /** Costs the same in a fleet of any size, unlike `status`. */
  async state(jid: string): Promise<RolloutSummary['state'] | undefined> {
    const head = await this.#record(jid).head();
    return head && stateOf(head);
  }

  /** Those that are running or paused, oldest first. */
  async activeJids(): Promise<string[]> {
    return [...(await readHeads(this.parts.store))].flatMap(([jid, { halt, isEnded }]) =>
      halt || isEnded ? [] : [jid],
    );
  }

  async active(): Promise<RolloutSummary[]> {
    const snapshots = await Promise.all((await this.activeJids()).map((jid) => this.#snapshot(jid)));
    return snapshots.flatMap((snapshot) => (snapshot ? [summaryOf(snapshot)] : []));
  }

  async turns(jid: string, after: number): Promise<string[][]> {
    return (await this.#record(jid).turns(after)).map((turn) => turn.map(([id]) => id));
  }

  /** Says whether that changed anything. Minions that are in flight go on in any case. */
  async steer(jid: string, action: RolloutAction, by: Actor): Promise<boolean> {
    const { store, clock } = this.parts;
    const hasChanged = await this.#turns.take(jid, async () => {
      const now = await this.#snapshot(jid);
      if (!now || now.head.halt || now.head.isEnded) return false;
      if (action === (now.head.isPaused ? 'pause' : 'resume')) return false;
      const change: Partial<Head> =
        action === 'stop'
          ? { halt: { reason: 'stop', detail: `${by.user} stopped it` }, progressAt: clock.wall() }
          : { isPaused: action === 'pause' };
      const after = { ...now, head: { ...now.head, ...change } };
      const what = ({ pause: 'paused', resume: 'resumed', stop: 'stop' } as const)[action];
      await store.write([
        this.#record(jid).headWrite(after.head, now.head),
        { op: 'audit', ...auditRow('rollout', by, { jid, action }) },
        this.#events.steered(after, what, by.user),
        ...(action === 'stop' ? haltWrites(after, this.#events) : []),
      ]);
      return true;
    });
    if (hasChanged) this.#attend(jid);
    return hasChanged;
  }

  /** Another master may have started or steered a rollout. */
  noteMark(name: string): void {
    const jid = jidOfHead(name);
    if (jid) this.#attend(jid);
  }

  /** Takes up the rollouts that have not ended, and drives every later one, until the signal aborts. */
  async lead(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    this.#leading = signal;
    await this.#persist('The rollouts could not be taken up', signal, async () => {
      for (const [jid, { isEnded }] of await readHeads(this.parts.store)) if (!isEnded) this.#attend(jid);
    });
  }

  /** A rollout is kept for as long as its job. */
  async forgetExpired(): Promise<void> {
    const { store } = this.parts;
    if (!this.#leading) return;
    for (const jid of (await readHeads(store)).keys()) {
      if (!this.#drivers.has(jid) && !(await store.job(jid))) await store.write(await this.#record(jid).removal());
    }
  }

  #record(jid: string): RolloutRecord {
    return new RolloutRecord(this.parts.store, jid);
  }

  #firstWrites({ job, targeted }: Draft, options: RolloutOptions): Write[] {
    const record = this.#record(job.jid);
    const present = targeted.filter(({ outcome }) => outcome === 'waiting').map(({ id }) => id);
    const head: Head = { version: VERSION, present: present.length, turns: 0, progressAt: job.createdAt };
    const standing = new Standing(options, head.present, new Map(targeted.map(({ id, outcome }) => [id, outcome])));
    const groups = options.one_per === undefined ? [] : [record.groupsWrite(this.#groupsOf(present, options.one_per))];
    // Its last gates may go on long after the job's last return.
    const keeping = keepingMark('rollout', job.jid, Number.POSITIVE_INFINITY);
    return [record.headWrite(head, undefined), keeping, ...groups, this.#events.begun({ job, head, standing })];
  }

  /** They are fixed at the start, since the job itself may change the grain. Each member of a list is a group. */
  #groupsOf(ids: readonly string[], grain: string): Groups {
    const valueIn = traverser(grain);
    const groups: Groups = new Map();
    for (const id of ids) {
      const value = valueIn(this.parts.fleet.grainsOf(id) ?? dict()) ?? null;
      const members = (isList(value) ? value : [value]).filter((member) => member !== null && member !== '');
      if (members.length > 0) groups.set(id, members.map(str));
    }
    if (groups.size === 0 && ids.length > 0)
      throw new MusterError(
        'INVALID_VALUE',
        `None of the minions has the grain ${grain}, so they cannot go one per ${grain}`,
      );
    return groups;
  }

  /** The head is read first, so the rest is at least as new. */
  async #snapshot(jid: string): Promise<Snapshot | undefined> {
    const { store } = this.parts;
    const record = this.#record(jid);
    const head = await record.head();
    const job = head && (await store.job(jid));
    if (!head || !job?.rollout) return undefined;
    const exits = await record.exits();
    return { job, head, standing: new Standing(job.rollout, head.present, await store.outcomes(jid), exits) };
  }

  #attend(jid: string): void {
    const signal = this.#leading;
    if (!signal) return;
    this.#drivers.get(jid)?.wake();
    if (this.#drivers.has(jid)) return;
    this.#drivers.set(jid, undefined);
    const drive = async (): Promise<void> => {
      const record = this.#record(jid);
      const snapshot = await this.#snapshot(jid);
      if (!snapshot || snapshot.head.isEnded) return;
      const driver = new Driver({ ...this.parts, events: this.#events, turns: this.#turns }, record, snapshot);
      this.#drivers.set(jid, driver);
      await driver.run(signal);
    };
    void this.#persist(`The rollout ${jid} is held up`, signal, drive).then(() => this.#drivers.delete(jid));
  }

  #persist(complaint: string, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    return retryingOnOutage(work, signal, (error) => this.parts.log.error(`${complaint}: ${messageOf(error)}`));
  }
}
