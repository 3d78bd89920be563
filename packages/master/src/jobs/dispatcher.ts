// The dispatcher stores a job before it sends it, and then keeps one delivery for each targeted minion until that
// minion has a final outcome. At each sign-in a minion lists the jobs that it holds. A job that it never acknowledged
// is sent again if its deadline has not passed, and one that it did acknowledge is never sent again. A return is stored
// in the same transaction as its event before the minion is told that it may forget it.
import type { Logger, MasterConfig } from '@muster/config';
import {
  encodeWithinLimits,
  isOpen,
  type JobReturn,
  type MinionSession,
  type OpenJob,
  type Outcome,
  type Refusal,
} from '@muster/protocol';
import { jobRow } from '../audit/entries.ts';
import type { Clock } from '../clock.ts';
import type { Fleet } from '../fleet.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Sessions } from '../link/sessions.ts';
import type { Presence } from '../presence/presence.ts';
import type { JobRecord, Progress, Store, Write } from '../store/store.ts';
import { Absences } from './absences.ts';
import type { Draft, JobRequest } from './drafting.ts';
import type { Claim } from './idempotency.ts';
import type { JobLedger } from './ledger.ts';
import { outcomeOf } from './return-writes.ts';
import { JobStatistics } from './statistics.ts';

export interface DispatcherParts {
  readonly store: Pick<Store, 'id' | 'cluster' | 'job' | 'write' | 'record'>;
  readonly ledger: Pick<JobLedger, 'returnOf' | 'takeLate'>;
  readonly sessions: Pick<Sessions, 'daemon' | 'requestsReceived' | 'onSubscribe'>;
  readonly presence: Pick<Presence, 'isPresent' | 'onLoss'>;
  readonly keyRing: Pick<KeyRing, 'isAccepted' | 'onChange'>;
  readonly fleet: Pick<Fleet, 'verdictOn'>;
  readonly clock: Clock;
  readonly log: Logger;
  readonly config: Pick<MasterConfig, 'timeout' | 'gather_job_timeout'>;
  /** Resolves the target and gives the job its id, but stores nothing. */
  draft(request: JobRequest): Promise<Draft>;
  /** The job names returners, and goes to a minion of a release that would pass over them in silence. */
  onReturnersUnheeded(id: string, job: JobRecord): void;
}

type Targeted = Pick<Progress, 'id' | 'outcome'>;

/** One minion's part in a job, from which something is still expected. */
interface Delivery {
  readonly id: string;
  readonly job: JobRecord;
  /** On the steady clock. After it the job is never sent again, so that it cannot run late. */
  deadline: number;
  outcome: Outcome;
  /** It may have reached the minion. */
  transmitted: boolean;
  /** It may have begun, and so is never sent again. */
  acknowledged: boolean;
  pid?: number | undefined;
}

/** Masters read the database's clock a little differently, so another's job may seem this much younger than new. */
const CLOCK_SLACK_MS = 1000;
const RESTORED_JOBS_KEPT = 100;
const BUSY_MINIONS = 100;

export class Dispatcher {
  readonly statistics = new JobStatistics();
  /** By minion, then by job id. */
  readonly #deliveries = new Map<string, Map<string, Delivery>>();
  readonly #restoredJobs = new Map<string, JobRecord | undefined>();
  readonly #absences = new Absences<Delivery>();
  /** No held job expires before this, on the steady clock. */
  #nextExpiry = Number.POSITIVE_INFINITY;

  constructor(private readonly parts: DispatcherParts) {
    parts.presence.onLoss((id) => this.#minionLost(id));
    parts.sessions.onSubscribe((session) => this.#reconcile(session));
    // Another machine may take the id, and a held job was not meant for that one.
    parts.keyRing.onChange((id) => this.#abandon(id, ({ held }) => held === true));
  }

  /** So many minions owe a return that taking theirs matters more than confirming one at once. */
  get isBusy(): boolean {
    return this.#deliveries.size >= BUSY_MINIONS;
  }

  /** Takes up jobs that were open when this master last ran, or that another has left to it. */
  async restore(open: readonly Progress[]): Promise<void> {
    const { store, presence, keyRing } = this.parts;
    // A cluster's minions arrive one by one, mostly with the same few jobs.
    const jobs = this.#restoredJobs;
    if (jobs.size > RESTORED_JOBS_KEPT) jobs.clear();
    for (const { jid, id, outcome, acknowledged, pid } of open) {
      if (outcome === 'waiting') continue;
      if (!jobs.has(jid)) jobs.set(jid, await store.job(jid));
      const job = jobs.get(jid);
      if (job)
        this.#add({
          id,
          job,
          deadline: this.#deadlineOf(job, outcome),
          outcome,
          transmitted: outcome !== 'held',
          acknowledged,
          pid,
        });
    }
    for (const id of new Set(open.map((progress) => progress.id))) {
      if (!keyRing.isAccepted(id)) this.#abandon(id, () => true);
      else if (!presence.isPresent(id)) this.#minionLost(id);
    }
  }

  /** Another master has taken the minion over. */
  handOver(id: string): void {
    for (const jid of this.#deliveries.get(id)?.keys() ?? []) this.#remove(id, jid);
  }

  /**
   * Sends a stored job to minions whose turn has come in a rollout. In a cluster, each master also sends any job to the
   * minions that it holds, whichever master stored it.
   */
  async takeShare(jid: string, share: readonly Targeted[]): Promise<void> {
    const job = share.length > 0 ? await this.parts.store.job(jid) : undefined;
    if (job) this.#deliver(job, share, this.#deadlineOf(job), this.#messageFor(job));
  }

  /** `alongside` is stored in the same transaction as the job. */
  async publish(
    request: JobRequest,
    alongside: readonly Write[] | ((draft: Draft) => readonly Write[]) = [],
    claim: Claim = (write) => write,
  ): Promise<{ jid: string; minions: string[]; missing: string[] }> {
    const { store, clock } = this.parts;
    const draft = await this.parts.draft(request);
    const { job, targeted, writes } = draft;
    const deadline = clock.steady() + job.deliverWithinMs;
    const message = this.#messageFor(job);
    const minions = targeted.map(({ id }) => id);
    const audit = jobRow('job', job, request.origin, minions);
    const further = typeof alongside === 'function' ? alongside(draft) : alongside;
    await store.write([claim({ op: 'job', job, targeted, audit }), ...writes, ...further]);

    this.statistics.published();
    for (const { outcome, settled } of targeted) if (settled) this.statistics.ended(outcome);
    const open = targeted.filter(({ settled, outcome }) => !settled && outcome !== 'waiting');
    if (!store.cluster) this.#deliver(job, open, deadline, message);
    return { jid: job.jid, minions, missing: job.missing ?? [] };
  }

  /** How many deliveries stand at each outcome that may still change. */
  waiting(): Map<Outcome, number> {
    const counts = new Map<Outcome, number>([
      ['sent', 0],
      ['queued', 0],
      ['running', 0],
      ['held', 0],
      ['lost', 0],
    ]);
    for (const deliveries of this.#deliveries.values()) {
      for (const { outcome } of deliveries.values()) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    }
    return counts;
  }

  /** A job from which something is still expected of this minion. */
  openJob(id: string, jid: string): JobRecord | undefined {
    return this.#deliveries.get(id)?.get(jid)?.job;
  }

  isExpecting(id: string, jid: string): boolean {
    return this.#deliveries.get(id)?.has(jid) ?? false;
  }

  acknowledge(id: string, { jid, pid, queued = false }: OpenJob): void {
    const delivery = this.#deliveries.get(id)?.get(jid);
    if (!delivery) return;
    // A daemon that restarts forgets its queue, and is sent the job again for as long as its caller waits.
    if (queued) delivery.deadline = Number.POSITIVE_INFINITY;
    const outcome = queued ? 'queued' : 'running';
    if (delivery.outcome === outcome && delivery.pid === pid) return;
    delivery.acknowledged ||= !queued;
    delivery.pid = pid;
    this.#update(delivery, outcome);
  }

  /** Nothing more is expected of a job that the minion has taken. A return would still count. */
  giveUp(id: string, jid: string): void {
    const delivery = this.#deliveries.get(id)?.get(jid);
    if (delivery) this.#settle(delivery, 'lost');
  }

  /** Ends the job for those of these minions that have not been sent it. */
  withdraw(jid: string, ids: readonly string[]): void {
    for (const id of ids) {
      const delivery = this.#deliveries.get(id)?.get(jid);
      if (delivery && !delivery.transmitted) this.#settle(delivery, 'not_delivered');
      // It may never have arrived, and would then be sent again at the next sign-in.
      else if (delivery?.job.held) delivery.deadline = 0;
    }
  }

  /** Resolves once the minion may forget the return. One that comes again is stored and announced only once. */
  async takeReturn(id: string, jobReturn: JobReturn, beforeReport: () => void): Promise<void> {
    const { store, ledger, log, clock } = this.parts;
    const { jid, refused, interrupted, result } = jobReturn;
    if (refused) return this.#takeRefusal(id, jid, refused);
    const job = this.openJob(id, jid);
    if (job) await store.write([ledger.returnOf(id, job, jobReturn)]);
    else if ((await ledger.takeLate(id, jobReturn, beforeReport)) === 'repeated')
      log.warn({ minion: id, jid }, 'A return came again after it had been stored and had expired');
    if (job && this.isExpecting(id, jid))
      this.statistics.returned(interrupted ? 'interrupted' : outcomeOf(result), (clock.wall() - job.createdAt) / 1000);
    this.#remove(id, jid);
  }

  /** Stops following lost minions in jobs that are no longer stored. Their returns would still be taken. */
  async forgetExpired(): Promise<void> {
    this.#restoredJobs.clear();
    const exists = new Map<string, boolean>();
    for (const [id, deliveries] of this.#deliveries) {
      for (const jid of deliveries.keys()) {
        if (!exists.has(jid)) exists.set(jid, (await this.parts.store.job(jid)) !== undefined);
        if (!exists.get(jid)) this.#remove(id, jid);
      }
    }
  }

  /** Ends the waits whose time is up. */
  tick(): void {
    const now = this.parts.clock.steady();
    for (const delivery of this.#absences.takeOverdue(now)) {
      if (isOpen(delivery.outcome) && !this.parts.presence.isPresent(delivery.id)) this.#lose(delivery);
    }
    if (now <= this.#nextExpiry) return;
    this.#nextExpiry = Number.POSITIVE_INFINITY;
    for (const deliveries of this.#deliveries.values()) {
      for (const delivery of deliveries.values()) if (delivery.outcome === 'held') this.#missed(delivery);
    }
  }

  async #takeRefusal(id: string, jid: string, outcome: Refusal): Promise<void> {
    if (!this.isExpecting(id, jid)) return;
    await this.parts.store.write([{ op: 'progress', jid, id, outcome, acknowledged: true, settled: true }]);
    this.statistics.ended(outcome);
    this.#remove(id, jid);
  }

  #messageFor({ createdAt, deliverWithinMs, missing, owner, timeout, rollout, ...job }: JobRecord): Buffer {
    return encodeWithinLimits({ type: 'job', job: { ...job, store: this.parts.store.id } });
  }

  /**
   * A clock that has gone back cannot tell the job's age, so the job counts as too old to send. A rollout keeps a slot for
   * the minion until it is lost, so its job may be sent until then, and never after.
   */
  #deadlineOf({ createdAt, deliverWithinMs, rollout }: JobRecord, outcome: Outcome = 'sent'): number {
    if (rollout) return outcome === 'lost' ? 0 : Number.POSITIVE_INFINITY;
    const { clock } = this.parts;
    const age = clock.wall() - createdAt;
    return age < -CLOCK_SLACK_MS ? 0 : clock.steady() + deliverWithinMs - Math.max(0, age);
  }

  #deliver(job: JobRecord, targeted: readonly Targeted[], deadline: number, message: Buffer): void {
    const { presence, sessions } = this.parts;
    for (const { id, outcome } of targeted) {
      const delivery: Delivery = { id, job, deadline, outcome, transmitted: false, acknowledged: false };
      const session = sessions.daemon(id);
      this.#add(delivery);
      const isLate = outcome === 'held' || (job.rollout && job.condition);
      if (session?.isSubscribed && isLate) this.#transmitIfStillMatched(session, delivery);
      else if (session?.isSubscribed && (job.held || presence.isPresent(id)))
        this.#transmit(session, delivery, message);
      else if (!presence.isPresent(id)) this.#missed(delivery);
    }
  }

  /** Gives up on the chosen jobs of a minion whose key has gone, and on runners that died with the last master. */
  #abandon(id: string, isChosen: (job: JobRecord) => boolean): void {
    for (const delivery of this.#deliveries.get(id)?.values() ?? []) {
      if (isChosen(delivery.job)) this.#settle(delivery, delivery.transmitted ? 'lost' : 'not_delivered');
    }
  }

  /** The job has certainly not reached the minion, which cannot take it now. */
  #missed(delivery: Delivery): void {
    const { job, deadline, outcome } = delivery;
    if (job.rollout && outcome !== 'lost' && this.parts.keyRing.isAccepted(delivery.id)) this.#await(delivery);
    else if (!job.held) this.#settle(delivery, 'not_delivered');
    else if (this.parts.clock.steady() > deadline) this.#settle(delivery, 'expired');
    else {
      this.#nextExpiry = Math.min(this.#nextExpiry, deadline);
      if (outcome !== 'held') this.#update(delivery, 'held');
    }
  }

  /** A minion that has taken a job may only be restarting, perhaps because of that job. */
  #minionLost(id: string): void {
    const mayComeBack = this.parts.keyRing.isAccepted(id);
    for (const delivery of this.#deliveries.get(id)?.values() ?? []) {
      if (!delivery.transmitted) this.#missed(delivery);
      else if (!isOpen(delivery.outcome)) continue;
      else if (mayComeBack && (delivery.outcome !== 'sent' || delivery.job.rollout)) this.#await(delivery);
      else this.#lose(delivery);
    }
  }

  #await(delivery: Delivery): void {
    const { clock, config } = this.parts;
    const seconds = Math.max(delivery.job.timeout ?? config.timeout, config.gather_job_timeout);
    this.#absences.begin(delivery, clock.steady() + seconds * 1000);
  }

  #lose(delivery: Delivery): void {
    if (delivery.deadline === Number.POSITIVE_INFINITY) delivery.deadline = this.#deadlineOf(delivery.job, 'lost');
    if (delivery.job.rollout && !delivery.transmitted) this.#settle(delivery, 'not_delivered');
    // Its plan is shown without it, which a late return must not change.
    else if (delivery.job.plan) this.#settle(delivery, 'lost');
    else this.#update(delivery, 'lost');
  }

  /**
   * Compares our deliveries with the jobs that the minion listed at its sign-in. That list is complete: no job is in
   * transit.
   */
  #reconcile(session: MinionSession): void {
    const { id } = session.who;
    const held = new Map(session.openJobs?.map((job) => [job.jid, job]));
    for (const [jid, delivery] of this.#deliveries.get(id) ?? []) {
      this.#absences.noteComeback(delivery, this.parts.clock.steady());
      // A session that ends before its first heartbeat is no loss, and must not leave the job open for ever.
      if (!this.parts.presence.isPresent(id)) this.#await(delivery);
      const open = held.get(jid);
      if (open) this.acknowledge(id, open);
      // Its journal is gone, and the job may have run.
      else if (delivery.acknowledged) this.#settle(delivery, 'lost');
      else if (delivery.job.held || delivery.job.condition) this.#transmitIfStillMatched(session, delivery);
      else this.#transmit(session, delivery, this.#messageFor(delivery.job));
    }
  }

  /** Grains and pillar may have changed, or become known, since the job was published. */
  #transmitIfStillMatched(session: MinionSession, delivery: Delivery): void {
    const { fleet, sessions, log } = this.parts;
    const [{ id }, { job }] = [session.who, delivery];
    const decide = async (): Promise<void> => {
      await sessions.requestsReceived(session);
      const verdict = await fleet.verdictOn(id, job);
      if (session.isEnded || this.#deliveries.get(id)?.get(job.jid) !== delivery) return;
      if (verdict) this.#transmit(session, delivery, this.#messageFor(job));
      else this.#settle(delivery, verdict === false ? 'not_matched' : 'undecided');
    };
    decide().catch((err) => log.error({ err, minion: id, jid: job.jid }, 'A job could not be matched again'));
  }

  #transmit(session: MinionSession, delivery: Delivery, message: Buffer): void {
    if (this.parts.clock.steady() > delivery.deadline) {
      this.#missed(delivery);
      return;
    }
    if ((delivery.job.plan || delivery.job.applies_plan) && !session.who.checks_plans) {
      this.#refusePlan(delivery);
      return;
    }
    if (delivery.outcome !== 'sent') this.#update(delivery, 'sent');
    delivery.transmitted = true;
    if (delivery.job.ret && !session.who.runs_returners) this.parts.onReturnersUnheeded(delivery.id, delivery.job);
    session.publish(delivery.job, message);
  }

  /** Such a minion would apply the states without a look at the plan. */
  #refusePlan({ id, job: { jid } }: Delivery): void {
    const why = 'Nothing ran, since this minion cannot check a plan. It runs Salt, or an earlier release of Muster.';
    const result = { return: [why], retcode: 1, success: false };
    this.takeReturn(id, { jid, result, interrupted: false }, () => {}).catch(() => this.giveUp(id, jid));
  }

  #update(delivery: Delivery, outcome: Outcome, settled = false): void {
    delivery.outcome = outcome;
    const { id, job, acknowledged, pid } = delivery;
    this.parts.store.record([{ op: 'progress', jid: job.jid, id, outcome, acknowledged, settled, pid }]);
  }

  #settle(delivery: Delivery, outcome: Outcome): void {
    this.statistics.ended(outcome);
    this.#update(delivery, outcome, true);
    this.#remove(delivery.id, delivery.job.jid);
  }

  #add(delivery: Delivery): void {
    const { id } = delivery;
    this.#remove(id, delivery.job.jid);
    this.#deliveries.set(id, (this.#deliveries.get(id) ?? new Map<string, Delivery>()).set(delivery.job.jid, delivery));
  }

  #remove(id: string, jid: string): void {
    const deliveries = this.#deliveries.get(id);
    const delivery = deliveries?.get(jid);
    if (delivery) this.#absences.end(delivery);
    deliveries?.delete(jid);
    if (deliveries?.size === 0) this.#deliveries.delete(id);
  }
}
