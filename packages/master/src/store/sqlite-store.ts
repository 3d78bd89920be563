import { setImmediate as yieldToLoop } from 'node:timers/promises';
import type { Logger } from '@muster/config';
import {
  type BusEvent,
  decode,
  jobOrder,
  jobResult,
  type KeyEntry,
  type Login,
  login,
  type MineEntry,
  type MinionOutcome,
  mineEntry,
  type Outcome,
} from '@muster/protocol';
import { MusterError, t } from '@muster/values';
import type { Clock } from '../clock.ts';
import { GroupCommit } from './group-commit.ts';
import type { Database } from './sqlite-database.ts';
import { pruneBatch, usedBytes } from './sqlite-retention.ts';
import { SqliteWriter } from './sqlite-writer.ts';
import type {
  Commit,
  JobFilter,
  JobRecord,
  MinionRecord,
  PresenceRecord,
  Progress,
  Retention,
  Store,
  Write,
} from './store.ts';

const PAGE_ROWS = 1000;
const PAGE_BYTES = 4 * 1024 * 1024;

interface JobRow {
  created_at: number;
  deliver_within: number;
  job: Uint8Array;
}

function jobOf({ created_at, deliver_within, job }: JobRow): JobRecord {
  return { ...jobOrder.read(decode(job)), createdAt: created_at, deliverWithinMs: deliver_within };
}

/** Where a page ends: at the row limit, or before the row that would take it past the byte limit. */
function pageEnd(sizes: { seq: number; size: number | null }[], after: number): { last: number; more: boolean } {
  let bytes = 0;
  let last = after;
  for (const { seq, size } of sizes) {
    bytes += size ?? 0;
    if (bytes > PAGE_BYTES && last !== after) return { last, more: true };
    last = seq;
  }
  return { last, more: sizes.length === PAGE_ROWS };
}

export class SqliteStore implements Store {
  readonly #id: string;
  readonly #commits: GroupCommit;
  readonly #listeners: ((commit: Commit) => void)[] = [];

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
    log: Logger,
  ) {
    this.#id = database.value<string>(`SELECT value FROM meta WHERE name = 'store_id'`) ?? '';
    const writer = new SqliteWriter(database, (seq) => this.#cursorOf(seq));
    this.#commits = new GroupCommit((writes) => {
      const commit = writer.commit(writes, clock.wall());
      // A listener's failure must not pass for a failure to write.
      for (const listener of this.#listeners) queueMicrotask(() => listener(commit));
    }, log);
  }

  write(writes: readonly Write[]): Promise<void> {
    return this.#commits.write(writes);
  }

  record(writes: readonly Write[]): void {
    this.#commits.record(writes);
  }

  onCommit(listener: (commit: Commit) => void): void {
    this.#listeners.push(listener);
  }

  async keys(): Promise<KeyEntry[]> {
    return this.database.rows<KeyEntry>('SELECT minion AS id, state, pem FROM keys').map((row) => ({ ...row }));
  }

  async minions(): Promise<MinionRecord[]> {
    return this.database
      .rows<{ minion: string; address: string; grains: Uint8Array }>('SELECT * FROM minions')
      .map(({ minion, address, grains }) => ({ id: minion, address, grains: t.dict.read(decode(grains)) }));
  }

  async pillars(): Promise<Map<string, Uint8Array>> {
    const rows = this.database.rows<{ minion: string; pillar: Uint8Array }>('SELECT * FROM pillars');
    return new Map(rows.map(({ minion, pillar }) => [minion, pillar]));
  }

  async present(): Promise<string[]> {
    return this.database.rows<{ minion: string }>('SELECT minion FROM present').map(({ minion }) => minion);
  }

  async history(ids: readonly string[], limit: number): Promise<PresenceRecord[]> {
    const sql = 'SELECT minion AS id, change, reason, at FROM history WHERE minion = ? ORDER BY seq DESC LIMIT ?';
    return ids.flatMap((id) => this.database.rows<PresenceRecord>(sql, id, Math.max(0, limit)).reverse());
  }

  async latestHistory(limit: number): Promise<PresenceRecord[]> {
    return this.database.rows('SELECT minion AS id, change, reason, at FROM history ORDER BY seq DESC LIMIT ?', limit);
  }

  async idsWithHistory(): Promise<string[]> {
    return this.database.rows<{ minion: string }>('SELECT DISTINCT minion FROM history').map(({ minion }) => minion);
  }

  async mine(name: string): Promise<Map<string, MineEntry>> {
    const rows = this.database.rows<{ minion: string; entry: Uint8Array }>(
      'SELECT minion, entry FROM mine WHERE name = ? ORDER BY minion',
      name,
    );
    return new Map(rows.map(({ minion, entry }) => [minion, mineEntry.read(decode(entry))]));
  }

  async mineNames(id: string): Promise<string[]> {
    return this.database.rows<{ name: string }>('SELECT name FROM mine WHERE minion = ?', id).map(({ name }) => name);
  }

  async mark(name: string): Promise<string | undefined> {
    return this.database.value<string>('SELECT value FROM meta WHERE name = ?', `mark:${name}`);
  }

  async login(tokenHash: string): Promise<Login | undefined> {
    const stored = this.database.value<Uint8Array>('SELECT login FROM tokens WHERE hash = ?', tokenHash);
    return stored && login.read(decode(stored));
  }

  async usage(): ReturnType<Store['usage']> {
    return { bytes: usedBytes(this.database), waitingWrites: this.#commits.waiting };
  }

  async lastJid(): Promise<string | undefined> {
    return this.database.value<string>(`SELECT value FROM meta WHERE name = 'last_jid'`);
  }

  async job(jid: string): Promise<JobRecord | undefined> {
    return this.database.rows<JobRow>('SELECT * FROM jobs WHERE jid = ?', jid).map(jobOf)[0];
  }

  async *jobs({ from = '', to = '~' }: JobFilter): AsyncIterable<JobRecord> {
    const sql = 'SELECT * FROM jobs WHERE jid >= ? AND jid <= ? ORDER BY jid LIMIT 200';
    for (let start = from; ; await yieldToLoop()) {
      const page = this.database.rows<JobRow>(sql, start, to).map(jobOf);
      const last = page.at(-1);
      if (!last) return;
      yield* page;
      start = `${last.jid}+`;
    }
  }

  async jobsBefore(jid: string | undefined, limit: number): Promise<JobRecord[]> {
    return this.database
      .rows<JobRow>('SELECT * FROM jobs WHERE jid < ? ORDER BY jid DESC LIMIT ?', jid ?? '~', limit)
      .map(jobOf);
  }

  async outcomeCounts(jid: string, id?: string): Promise<Map<Outcome, number>> {
    const [condition, parameters] = id === undefined ? ['', [jid]] : ['AND minion = ?', [jid, id]];
    const sql = `SELECT outcome, count(*) AS count FROM outcomes WHERE jid = ? ${condition} GROUP BY outcome`;
    const rows = this.database.rows<{ outcome: Outcome; count: number }>(sql, ...parameters);
    return new Map(rows.map(({ outcome, count }) => [outcome, count]));
  }

  async unsettled(): Promise<Progress[]> {
    return this.database
      .rows<{ jid: string; id: string; outcome: Outcome; acknowledged: number; pid: number | null }>(
        'SELECT jid, minion AS id, outcome, acknowledged, pid FROM outcomes WHERE settled = 0 ORDER BY jid',
      )
      .map((row) => ({ ...row, acknowledged: row.acknowledged === 1, settled: false, pid: row.pid ?? undefined }));
  }

  async outcomes(jid: string): Promise<Map<string, Outcome>> {
    const sql = 'SELECT minion, outcome FROM outcomes WHERE jid = ? ORDER BY minion';
    return new Map(
      this.database.rows<{ minion: string; outcome: Outcome }>(sql, jid).map((row) => [row.minion, row.outcome]),
    );
  }

  async outcomesAfter(jid: string, cursor = '0'): ReturnType<Store['outcomesAfter']> {
    const { database } = this;
    const after = Number(cursor) || 0;
    const sizes = `SELECT seq, length(result) AS size FROM outcomes WHERE jid = ? AND seq > ? ORDER BY seq LIMIT ${PAGE_ROWS}`;
    const { last, more } = pageEnd(database.rows(sizes, jid, after), after);
    const outcomes: MinionOutcome[] = database
      .rows<{ id: string; outcome: Outcome; result: Uint8Array | null }>(
        'SELECT minion AS id, outcome, result FROM outcomes WHERE jid = ? AND seq > ? AND seq <= ? ORDER BY seq',
        ...[jid, after, last],
      )
      .map(({ id, outcome, result }) => ({ id, outcome, result: result ? jobResult.read(decode(result)) : undefined }));
    const anyOpen = `SELECT 1 FROM outcomes WHERE jid = ? AND settled = 0 AND outcome IN ('sent', 'running') LIMIT 1`;
    return { outcomes, cursor: String(last), more, open: database.value(anyOpen, jid) !== undefined };
  }

  async latestCursor(): Promise<string> {
    return this.#cursorOf(this.#latestSeq());
  }

  async eventsAfter(cursor: string, wanted: (tag: string) => boolean): ReturnType<Store['eventsAfter']> {
    const after = this.#seqOf(cursor);
    const heads = this.database.rows<{ seq: number; tag: string; size: number }>(
      `SELECT seq, tag, length(data) AS size FROM events WHERE seq > ? ORDER BY seq LIMIT ${PAGE_ROWS}`,
      after,
    );
    const { last, more } = pageEnd(heads, after);
    const events = heads
      .filter(({ seq, tag }) => seq <= last && wanted(tag))
      .map(({ seq, tag }): BusEvent => {
        const data = this.database.value<Uint8Array>('SELECT data FROM events WHERE seq = ?', seq);
        return { cursor: this.#cursorOf(seq), tag, data: t.dict.read(data && decode(data)) };
      });
    return { events, cursor: this.#cursorOf(last), more };
  }

  async prune(retention: Retention): Promise<boolean> {
    return pruneBatch(this.database, retention, this.clock.wall());
  }

  async copyTo(path: string): Promise<void> {
    await this.write([]);
    await this.database.copyTo(path);
  }

  async close(): Promise<void> {
    this.#commits.close();
    this.database.close();
  }

  #latestSeq(): number {
    return this.database.value<number>(`SELECT seq FROM sqlite_sequence WHERE name = 'events'`) ?? 0;
  }

  /** The letter keeps a command line from reading a cursor as a number. */
  #cursorOf(seq: number): string {
    return `c${this.#id}-${seq}`;
  }

  #seqOf(cursor: string): number {
    const latest = this.#latestSeq();
    const forgotten = (this.database.value<number>('SELECT min(seq) FROM events') ?? latest + 1) - 1;
    if (cursor === 'oldest') return forgotten;
    const [, id, digits] = /^c([0-9a-f]+)-(\d{1,15})$/.exec(cursor) ?? [];
    if (digits === undefined)
      throw new MusterError('INVALID_VALUE', `${JSON.stringify(cursor)} is not an event cursor`);
    const seq = Number(digits);
    const resume = 'Resume with since=oldest.';
    if (id !== this.#id || seq > latest) {
      throw new MusterError('EVENT_GAP', `The cursor ${cursor} is not from this master's store. ${resume}`);
    }
    if (seq >= forgotten) return seq;
    throw new MusterError(
      'EVENT_GAP',
      `There is a gap: ${forgotten - seq} events after ${cursor} have expired. ${resume}`,
    );
  }
}
