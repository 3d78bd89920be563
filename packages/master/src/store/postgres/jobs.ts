import { encode, encodeOnce, type Outcome } from '@muster/protocol';
import type { Notice } from '../notices.ts';
import { mayReturn } from '../sql-store.ts';
import type { JobRecord, Write } from '../store.ts';
import { insert, type Row, TABLES, withRows } from './bulk.ts';
import type { Query } from './server.ts';
import type { Counters, SharedWrite } from './writes.ts';

type News = Write & { op: 'progress' | 'result' };

function rowOf({ createdAt, deliverWithinMs, ...order }: JobRecord, origin: string | null): Row {
  return [order.jid, createdAt, deliverWithinMs, encode(order), origin];
}

/** Collects one transaction's writes to jobs and their outcomes, and stores them together. */
export class Jobs {
  readonly notices: Notice[] = [];
  /** Those whose outcomes changed. */
  readonly jids = new Set<string>();
  /** The results that were the first, and so are to be announced. */
  readonly accepted = new Set<Write>();
  readonly #jobs: Row[] = [];
  readonly #outcomes: Row[] = [];
  readonly #turns: Row[] = [];
  /** By job and minion. */
  readonly #news = new Map<string, { write: News; pid: number | undefined }>();

  constructor(
    private readonly counters: Counters,
    private readonly memberId: number,
    private readonly now: number,
  ) {}

  add(write: SharedWrite): void {
    if (write.op === 'job') this.#addJob(write);
    if (write.op === 'turn') this.#addTurn(write);
    if (write.op !== 'progress' && write.op !== 'result') return;
    const key = `${write.jid} ${write.id}`;
    const earlier = this.#news.get(key);
    if (earlier?.write.op === 'result') return;
    this.#news.set(key, { write, pid: write.op === 'progress' ? write.pid : earlier?.pid });
  }

  async write(query: Query): Promise<void> {
    await insert(query, 'jobs', TABLES.jobs, this.#jobs);
    await insert(query, 'outcomes', { ...TABLES.outcomes, run_by: 'bigint' }, this.#outcomes);
    if (this.#jobs.length > 0) {
      // Apart from the jobs, so that ids keep rising after all of them have expired.
      await query(
        `INSERT INTO meta VALUES ('last_jid', $1) ON CONFLICT (name) DO UPDATE SET value = greatest(meta.value, excluded.value)`,
        this.#jobs
          .map(([jid]) => String(jid))
          .sort()
          .at(-1),
      );
    }
    await this.#writeTurns(query);
    await this.#writeNews(query);
    await this.#restoreRemoved(query);
  }

  /** A runner ends with the master that ran it. `isGone` is a condition on `run_by`. */
  async abandonRunners(query: Query, isGone: string): Promise<void> {
    const rows = await query<{ jid: string; id: string }>(
      `SELECT jid, minion AS id FROM outcomes WHERE settled = 0 AND run_by IS NOT NULL AND ${isGone}`,
    );
    for (const row of rows) this.add({ op: 'progress', ...row, outcome: 'lost', acknowledged: true, settled: true });
  }

  #addJob({ job, targeted, origin }: Write & { op: 'job' }): void {
    const { jid } = job;
    this.#jobs.push(rowOf(job, origin ?? null));
    for (const { id, outcome, acknowledged, settled } of targeted) {
      // Only what needs no delivery begins as running.
      const runBy = outcome === 'running' ? this.memberId : null;
      this.#outcomes.push([
        ++this.counters.outcome,
        jid,
        id,
        outcome,
        +acknowledged,
        +settled,
        null,
        this.now,
        null,
        runBy,
      ]);
    }
    const idsThatAre = (wanted: Outcome): string[] =>
      targeted.filter(({ outcome }) => outcome === wanted).map(({ id }) => id);
    const [sent, held] = [idsThatAre('sent'), idsThatAre('held')];
    if (sent.length + held.length > 0) this.notices.push({ type: 'job', jid, sent, held });
  }

  #addTurn({ jid, ids, outcome }: Write & { op: 'turn' }): void {
    for (const id of ids)
      this.#turns.push([++this.counters.outcome, jid, id, outcome, 0, +(outcome !== 'sent'), null, this.now, null]);
  }

  /** The holders are told only of minions that were still waiting, so none is sent a job twice. */
  async #writeTurns(query: Query): Promise<void> {
    const changed = await withRows<{ jid: string; minion: string; outcome: Outcome }>(
      query,
      TABLES.outcomes,
      this.#turns,
      `UPDATE outcomes SET seq = given.seq, outcome = given.outcome, settled = given.settled, at = given.at
       FROM given WHERE outcomes.jid = given.jid AND outcomes.minion = given.minion AND outcomes.outcome = 'waiting'
       RETURNING outcomes.jid, outcomes.minion, outcomes.outcome`,
    );
    for (const jid of new Set(changed.map((row) => row.jid))) {
      this.jids.add(jid);
      const sent = changed.filter((row) => row.jid === jid && row.outcome === 'sent').map(({ minion }) => minion);
      if (sent.length > 0) this.notices.push({ type: 'job', jid, sent, held: [] });
    }
  }

  /** Puts back the jobs of results that have come after their job was removed. */
  async #restoreRemoved(query: Query): Promise<void> {
    const jobs = new Map(
      [...this.accepted].flatMap((write) => (write.op === 'result' && write.job ? [[write.jid, write.job]] : [])),
    );
    if (jobs.size === 0) return;
    const stored = await query<{ jid: string }>('SELECT jid FROM jobs WHERE jid = ANY($1)', [...jobs.keys()]);
    for (const { jid } of stored) jobs.delete(jid);
    await insert(
      query,
      'jobs',
      TABLES.jobs,
      [...jobs.values()].map((job) => rowOf(job, null)),
    );
  }

  async #writeNews(query: Query): Promise<void> {
    const rows = [...this.#news.values()].map(({ write, pid }): Row => {
      const [acknowledged, settled, result] =
        write.op === 'result' ? [1, 1, encodeOnce(write.result)] : [+write.acknowledged, +write.settled, null];
      return [
        ++this.counters.outcome,
        write.jid,
        write.id,
        write.outcome,
        acknowledged,
        settled,
        pid ?? null,
        this.now,
        result,
      ];
    });
    const changed = await withRows<{ jid: string; minion: string }>(
      query,
      TABLES.outcomes,
      rows,
      `UPDATE outcomes SET seq = given.seq, outcome = given.outcome, acknowledged = given.acknowledged,
         settled = given.settled, at = given.at, result = given.result,
         pid = CASE WHEN given.result IS NULL THEN given.pid ELSE coalesce(given.pid, outcomes.pid) END
       FROM given WHERE outcomes.jid = given.jid AND outcomes.minion = given.minion
         AND outcomes.result IS NULL
         AND (given.result IS NULL OR ${mayReturn('outcomes.outcome')})
       RETURNING outcomes.jid, outcomes.minion`,
    );
    for (const { jid, minion } of changed) {
      this.jids.add(jid);
      const { write } = this.#news.get(`${jid} ${minion}`) ?? {};
      if (write?.op === 'result') this.accepted.add(write);
    }
  }
}
