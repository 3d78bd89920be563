import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '@muster/client';
import { numberOfUser } from './stream.ts';

const LOOK_MS = 250;
/** For the changes that have no event. */
const LOOK_AGAIN_MS = 1000;
/** The outcomes that can still become another. */
const CHANGING = ['sent', 'queued', 'running', 'held', 'lost'];

const isChanging = ({ outcome }) => outcome === undefined || CHANGING.includes(outcome);

/**
 * The stream's jobs as the store has shown them. A store at its cap soon evicts a job, so each is read as soon as its
 * event is seen, and again until its outcomes are final.
 */
export class JobRecord {
  /**
   * By id, each `{ jid, number, outcomes }`. An outcome is `{ id, outcome, result, seenAt, missedAt }`: `seenAt` is when
   * the store last had it, and `missedAt` when it was found to have gone.
   */
  jobs = new Map();
  /** By id, when to read a job next. */
  #due = new Map();
  #looks = new Map();

  constructor(
    private readonly connection,
    private readonly requests,
  ) {}

  see({ tag, data }) {
    const [, jid, what] = /^salt\/job\/(\d+)\/(new|ret)/.exec(tag) ?? [];
    const number = what === 'new' && numberOfUser(data.get('user'));
    if (number) {
      const request = this.requests.get(number);
      const outcomes = data.get('minions').map((id) => ({ id, seenAt: request.publishedAt }));
      this.jobs.set(jid, { jid, number, ...request, outcomes });
    }
    if (this.jobs.has(jid)) this.#due.set(jid, 0);
  }

  async follow(signal) {
    for (; !signal.aborted; await sleep(LOOK_MS))
      for (const [jid, at] of this.#due) if (at <= performance.now()) void this.#look(jid);
  }

  /** Reads every job once more, so that what the store still has counts as it stands now. */
  async finish() {
    await Promise.all(this.#looks.values());
    for (const jid of this.jobs.keys()) while (!(await this.#look(jid))) await sleep(LOOK_MS);
  }

  /** One at a time for each job, so that an old answer cannot follow a newer one. */
  #look(jid) {
    if (!this.#looks.has(jid))
      this.#looks.set(
        jid,
        this.#read(jid).finally(() => this.#looks.delete(jid)),
      );
    return this.#looks.get(jid);
  }

  async #read(jid) {
    const askedAt = performance.now();
    this.#due.delete(jid);
    const page = await this.connection
      .call('jobs.outcomes', { jid })
      .catch((error) => (isOutage(error) ? undefined : Promise.reject(error)));
    const { outcomes } = this.jobs.get(jid);
    for (const each of page ? outcomes : []) {
      const stored = page.outcomes.find(({ id }) => id === each.id);
      if (stored) Object.assign(each, stored, { seenAt: askedAt, missedAt: undefined });
      else each.missedAt ??= performance.now();
    }
    const isUnfinished = !page || outcomes.some((each) => isChanging(each) && !each.missedAt);
    if (isUnfinished && !this.#due.has(jid)) this.#due.set(jid, page ? askedAt + LOOK_AGAIN_MS : 0);
    return page !== undefined;
  }
}

/** The store keeps a job for this long after its last change. */
const KEPT_MS = 5000;
/** A clock that is set takes up to a second to show it. */
const CLOCK_LAG_MS = 2000;

/**
 * An outcome can change and be evicted between two looks, if a fault keeps them apart or makes the time seem longer.
 * Then its event stands for it, or without one it is `evicted`, which is true only of a job that never began.
 */
export function completed(job, { faults, returnEvents }) {
  const outcomes = job.outcomes.map((each) => {
    const { id, seenAt, missedAt } = each;
    const movesClock = ({ role, kind, from }) =>
      role === 'master' && kind === 'clock jump' && seenAt < from + CLOCK_LAG_MS && from < missedAt;
    if (!isChanging(each) || !missedAt || (missedAt - seenAt < KEPT_MS && !faults.some(movesClock))) return each;
    const [event] = returnEvents.get(`salt/job/${job.jid}/ret/${id}`) ?? [];
    if (!event) return each.outcome === 'lost' ? each : { ...each, outcome: 'evicted' };
    const isInterrupted = String(event.return).startsWith('The job was interrupted');
    return {
      ...each,
      outcome: isInterrupted ? 'interrupted' : event.retcode === 0 ? 'returned' : 'failed',
      result: event,
    };
  });
  return { ...job, outcomes };
}
