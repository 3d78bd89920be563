import type { JobOrder, JobReturn, OpenJob } from '@muster/protocol';
import type { Journal } from './journal.ts';

/** A copy of a job can only be on its way within the session, so the latest few ids are enough. */
const REMEMBERED_JOBS = 1000;

/** A job that the minion has taken, and whose return the master has not yet stored. */
export interface HeldJob {
  phase: 'waiting' | 'started' | 'withdrawn' | 'finished';
  /** Absent once it can be read from the journal. */
  order?: JobOrder | undefined;
  pid?: number | undefined;
  /** Present once the journal may have a file of the job. */
  journalling?: Promise<void>;
  /** It was taken before the present session, so the master may have forgotten it since. */
  isCarriedOver?: boolean;
  /** For a job that the minion started itself. `onEnd` is absent if an earlier daemon did. */
  readonly own?: { readonly job: JobOrder; readonly onEnd?: (jobReturn: JobReturn) => void } | undefined;
  /** The job, if it names returners that have not been given its return. */
  forReturners?: JobOrder | undefined;
  /** Frees the turn of a job whose return waits in memory. */
  onStored?: () => void;
}

function openJobOf(jid: string, { phase, pid }: HeldJob): OpenJob {
  return { jid, pid, queued: phase === 'waiting' || undefined };
}

/** The jobs in hand, by id. It also remembers the latest that were released, so that a late copy is not run. */
export class HeldJobs {
  readonly #held = new Map<string, HeldJob>();
  readonly #released = new Set<string>();

  constructor(
    private readonly journal: Pick<Journal, 'recordJob' | 'forget'>,
    private readonly tellMaster: (job: OpenJob) => void,
  ) {}

  get size(): number {
    return this.#held.size;
  }

  get(jid: string): HeldJob | undefined {
    return this.#held.get(jid);
  }

  entries(): [jid: string, held: HeldJob][] {
    return [...this.#held];
  }

  add(jid: string, held: HeldJob): void {
    this.#held.set(jid, held);
  }

  hasSeen(jid: string): boolean {
    return this.#held.has(jid) || this.#released.has(jid);
  }

  /** Those that came from the master, as a sign-in lists them. */
  openJobs(): OpenJob[] {
    return this.entries().flatMap(([jid, held]) => (held.own ? [] : [openJobOf(jid, held)]));
  }

  /** Resolves once the job is synced to disk. It is written once, however often this is called. */
  async writeToJournal(held: HeldJob): Promise<void> {
    if (held.order) held.journalling ??= this.journal.recordJob(held.order);
    await held.journalling;
  }

  /** Tells the master that its job is queued, or that it runs and must never be sent again. */
  acknowledge(jid: string, held: HeldJob): void {
    if (!held.own) this.tellMaster(openJobOf(jid, held));
  }

  /** Forgets a job whose return nobody is waiting for any more. */
  release(jid: string): void {
    const held = this.#held.get(jid);
    if (held?.journalling) this.journal.forget(jid);
    held?.onStored?.();
    this.#held.delete(jid);
    this.#released.add(jid);
    const [oldest] = this.#released;
    if (oldest && this.#released.size > REMEMBERED_JOBS) this.#released.delete(oldest);
  }
}
