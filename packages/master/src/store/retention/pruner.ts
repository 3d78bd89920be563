// Retention removes jobs and events when they are too old, or when together they are too large. The pruner walks from
// the oldest onwards in short steps, so that writes go on between them. It never removes a running job, and removes
// last what someone still needs (see `needs.ts`). `sizes.ts` keeps running totals, so that a large store need not be
// measured again for each sweep.
import { encode } from '@muster/protocol';
import type { Commit, Eviction, Retention } from '../store.ts';
import { ALL_EVENTS, type Needs, readNeeds, removeLapsedReaders } from './needs.ts';
import { bytesOf, EventSizes, JobSizes } from './sizes.ts';
import {
  type EventSummary,
  IS_OWED,
  type JobSummary,
  jobsAfter,
  LAST_JID,
  oldestEvents,
  type PrunedTables,
  ROWS_PER_STEP,
} from './tables.ts';

/** What has just arrived may not have been asked for yet, however full the store is. */
export const MIN_AGE_MS = 5000;
/** SQLite reads every page of a row to delete it. */
const BYTES_PER_STEP = 8 * 1024 * 1024;
const REMOVED_RESULT = { return: 'This return has been removed from the job store.', retcode: 1, success: false };

type Steps = AsyncGenerator<Eviction | undefined>;

/** One walk from the oldest jobs and events onwards. */
interface Sweep {
  /** It ends when this much has gone. */
  readonly bytes: number;
  readonly cause: Eviction['cause'];
  takesJob(job: JobSummary): boolean;
  takesEvent(event: EventSummary): boolean;
  /** No job after these would be taken. */
  endsAt?(jobs: readonly JobSummary[]): boolean;
}

function takeWhile<T>(items: readonly T[], holds: (item: T) => boolean): T[] {
  const end = items.findIndex((item) => !holds(item));
  return items.slice(0, end === -1 ? items.length : end);
}

/** How many of each list make the next step, in the order of their age. An empty list is one that has no more. */
function nextStep(jobs: readonly JobSummary[], events: readonly EventSummary[], maxBytes: number) {
  const step = { jobs: 0, events: 0 };
  for (let bytes = 0, rows = 0; bytes < maxBytes && rows < ROWS_PER_STEP; ) {
    const [job, event] = [jobs[step.jobs], events[step.events]];
    // The rows that follow a list may be older than the rest of the other.
    if ((!job && jobs.length > 0) || (!event && events.length > 0)) break;
    if (job && !(event && event.at < job.createdAt)) {
      step.jobs++;
      [bytes, rows] = [bytes + job.bytes, rows + job.rows];
    } else if (event) {
      step.events++;
      [bytes, rows] = [bytes + event.bytes, rows + 1];
    } else break;
  }
  return step;
}

/**
 * Keeps a store within its age and size. Only what can be evicted counts towards the size: events, and jobs that are not
 * running. Some of that is still needed: a job that a lost minion may yet return for or that a caller is reading, and the
 * events ahead of the reactor. Those have `spareBytes` of their own, then push the rest out, and go last.
 *
 * Each statement stands alone, so writes go on between the steps. Only one master prunes a store.
 */
export class Pruner {
  readonly #jobs: JobSizes;
  readonly #events: EventSizes;
  readonly #reactedEvents: EventSizes;
  #needs: Needs = { reactedTo: ALL_EVENTS, beingRead: new Set() };

  constructor(
    private readonly tables: PrunedTables,
    private readonly now: () => number,
  ) {
    this.#jobs = new JobSizes(tables);
    this.#events = new EventSizes(tables);
    this.#reactedEvents = new EventSizes(tables);
  }

  noteCommit({ jids }: Commit): void {
    for (const jid of jids) this.#jobs.noteChange(jid);
  }

  async *prune(retention: Retention): Steps {
    await this.tables.rows('DELETE FROM tokens WHERE expire < ?', this.now() / 1000);
    await this.tables.rows(
      `DELETE FROM outcomes WHERE settled = 0 AND NOT (${IS_OWED})
         AND NOT EXISTS (SELECT 1 FROM jobs WHERE jobs.jid = outcomes.jid)`,
    );
    await removeLapsedReaders(this.tables.rows, this.now());
    yield* this.pruneFront('history', retention.historyBefore);
    yield* this.#sweep(this.#expiry(retention));
    if ((await this.tables.usedBytes()) > retention.maxBytes) yield* this.#evict(retention);
  }

  async *pruneFront(table: 'history' | 'notices', before: number): Steps {
    const { rows } = this.tables;
    for (;;) {
      const front = await rows<{ seq: number; at: number }>(`SELECT seq, at FROM ${table} ORDER BY seq LIMIT 1000`);
      const last = takeWhile(front, ({ at }) => at < before).at(-1);
      if (!last) return;
      await rows(`DELETE FROM ${table} WHERE seq <= ?`, last.seq);
      yield;
    }
  }

  #expiry({ jobsBefore, eventsBefore }: Retention): Sweep {
    return {
      bytes: Number.POSITIVE_INFINITY,
      cause: 'age',
      takesJob: ({ jid, createdAt, changedAt, deliverWithinMs, unsettled }) =>
        Math.max(changedAt, createdAt + (unsettled > 0 ? deliverWithinMs : 0)) < jobsBefore &&
        !this.#needs.beingRead.has(jid),
      takesEvent: ({ seq, at }) => at < eventsBefore && seq <= this.#needs.reactedTo,
      // Jobs from a time when the clock was ahead say nothing of those after them.
      endsAt: (jobs) => jobs.every(({ createdAt }) => createdAt >= jobsBefore && createdAt <= this.now()),
    };
  }

  async *#evict({ maxBytes, spareBytes }: Retention): Steps {
    const isNeeded = ({ jid, unsettled }: JobSummary): boolean => unsettled > 0 || this.#needs.beingRead.has(jid);
    const isFresh = (at: number): boolean => Math.abs(this.now() - at) < MIN_AGE_MS;
    const { reactedTo } = this.#needs;
    yield* this.#jobs.update(isNeeded);
    if (reactedTo !== ALL_EVENTS) yield* this.#reactedEvents.countTo(reactedTo);
    yield* this.#events.countTo(ALL_EVENTS);
    const unreacted = reactedTo === ALL_EVENTS ? 0 : this.#events.bytes - this.#reactedEvents.bytes;
    const needed = this.#jobs.neededBytes + unreacted;
    const counted = this.#jobs.bytes + this.#events.bytes - Math.min(needed, spareBytes);

    yield* this.#sweep({
      bytes: Math.min(counted, await this.tables.usedBytes()) - maxBytes,
      cause: 'size',
      takesJob: (job) => !isFresh(job.changedAt) && !isNeeded(job),
      takesEvent: ({ seq, at }) => !isFresh(at) && seq <= this.#needs.reactedTo,
    });
    // What the reactor has dealt with during that sweep is no longer needed.
    const reactedSince = this.#needs.reactedTo !== reactedTo && reactedTo !== ALL_EVENTS;
    const reactedBytes = this.#reactedEvents.bytes;
    if (reactedSince) yield* this.#reactedEvents.countTo(this.#needs.reactedTo);
    yield* this.#sweep({
      bytes: needed - (this.#reactedEvents.bytes - reactedBytes) - spareBytes - maxBytes,
      cause: 'overflow',
      takesJob: (job) => !isFresh(job.changedAt) && isNeeded(job),
      takesEvent: ({ at }) => !isFresh(at) && this.#needs.reactedTo !== ALL_EVENTS,
    });
  }

  async *#sweep({ bytes, cause, takesJob, takesEvent, endsAt }: Sweep): Steps {
    const mayGo = (job: JobSummary): boolean => job.open === 0 && takesJob(job);
    let waiting: JobSummary[] = [];
    for (let left = bytes, position = ''; left > 0; ) {
      await this.#readNeeds();
      waiting = waiting.filter(mayGo);
      if (waiting.length === 0 && position !== LAST_JID) {
        const { jobs, end } = await jobsAfter(this.tables, position);
        [waiting, position] = [jobs, endsAt?.(jobs) ? LAST_JID : end];
        yield;
        continue;
      }
      // Events go only from the front, so that the oldest one tells where a gap ends.
      const front = takeWhile(await oldestEvents(this.tables), takesEvent);
      const step = nextStep(waiting, front, Math.min(left, BYTES_PER_STEP));
      const [jobs, events] = [waiting.splice(0, step.jobs), front.slice(0, step.events)];
      if (jobs.length + events.length === 0) return;
      await this.#removeEvents(events);
      const removed = yield* this.#removeJobs(jobs);
      left -= bytesOf(removed) + bytesOf(events);
      yield { cause, jobs: removed.length, events: events.length };
    }
  }

  async #readNeeds(): Promise<void> {
    const before = this.#needs.beingRead;
    this.#needs = await readNeeds(this.tables.rows, this.now());
    const { beingRead } = this.#needs;
    for (const jid of [...before, ...beingRead]) if (before.has(jid) !== beingRead.has(jid)) this.#jobs.noteChange(jid);
  }

  async #removeEvents(events: readonly EventSummary[]): Promise<void> {
    const last = events.at(-1);
    if (!last) return;
    const sums = [this.#events, this.#reactedEvents];
    await this.tables.rows('DELETE FROM events WHERE seq <= ?', last.seq).catch((error) => {
      // The removal may or may not have happened, so the totals have to be measured again.
      for (const sum of sums) sum.forget();
      throw error;
    });
    for (const sum of sums) sum.noteRemoval(events);
  }

  async *#removeJobs(jobs: readonly JobSummary[]): AsyncGenerator<undefined, JobSummary[]> {
    if (jobs.length === 0) return [];
    for (const job of jobs) {
      this.#jobs.noteChange(job.jid);
      if (job.bytes > BYTES_PER_STEP) yield* this.#removeResults(job);
    }
    const jids = jobs.map(({ jid }) => jid);
    const removed = new Set(await this.tables.removeJobs(jids, Math.max(...jobs.map(({ lastChange }) => lastChange))));
    return jobs.filter(({ jid }) => removed.has(jid));
  }

  /** A job too large for one step loses its results first. Whoever looks meanwhile finds every minion, and the reason. */
  async *#removeResults({ jid, lastChange }: JobSummary): AsyncGenerator<undefined> {
    const { rows, rowBytes } = this.tables;
    const results = await rows<{ seq: number; bytes: number }>(
      `SELECT seq, ${rowBytes('result')} AS bytes FROM outcomes WHERE jid = ? AND result IS NOT NULL ORDER BY seq`,
      jid,
    );
    let [after, bytes] = [0, 0];
    for (const result of results) {
      bytes += result.bytes;
      if (bytes < BYTES_PER_STEP) continue;
      const changed = await rows('SELECT 1 FROM outcomes WHERE jid = ? AND seq > ? LIMIT 1', jid, lastChange);
      if (changed.length > 0) return;
      await rows(
        'UPDATE outcomes SET result = ? WHERE jid = ? AND seq > ? AND seq <= ? AND result IS NOT NULL',
        ...[encode(REMOVED_RESULT), jid, after, result.seq],
      );
      [after, bytes] = [result.seq, 0];
      yield;
    }
  }
}
