import { setImmediate as yieldToLoop } from 'node:timers/promises';
import {
  decode,
  jobResult,
  type KeyEntry,
  type Login,
  login,
  OPEN_OUTCOMES,
  type Outcome,
  REFUSALS,
  storedJob,
} from '@muster/protocol';
import { MusterError, t } from '@muster/values';
import { auditTable } from './audit-table.ts';
import { driftTable } from './drift-table.ts';
import { type Parameter, padded, type Rows } from './rows.ts';
import type {
  AuditTable,
  ClaimedJob,
  DriftTable,
  EncodedOutcome,
  JobFilter,
  JobRecord,
  PresenceRecord,
  Progress,
  Store,
  StoredOutcome,
} from './store.ts';

export const HISTORY_PER_MINION = 200;
const PAGE_ROWS = 1000;
const FIRST_HEADS = 50;
export const PAGE_BYTES = 4 * 1024 * 1024;
/** Smaller, since each caller that stops reading holds one. */
const RESULT_PAGE_BYTES = 1024 * 1024;

/** The SQL condition for a row of `outcomes` that a caller still waits for. */
export const IS_OPEN = `outcome IN (${OPEN_OUTCOMES.map((outcome) => `'${outcome}'`).join(', ')})`;

/** The SQL condition for an outcome of a minion that may have run the job. For NOT IN, SQLite would build a table at each run. */
export function mayReturn(column: string): string {
  const untouched: Outcome[] = ['waiting', 'not_started', 'not_connected', ...REFUSALS];
  return untouched.map((outcome) => `${column} <> '${outcome}'`).join(' AND ');
}

/** Holds the instance of the minion's latest start. */
export const startMark = (id: string): string => `start ${id}`;
/** Holds the minion's own ids of the latest jobs that it has reported. */
export const reportsMark = (id: string): string => `reports ${id}`;

export type { Parameter, Rows };

export interface Tables {
  readonly storeId: string;
  /** An expression for the number of the latest event, which may have expired. */
  readonly latestEvent: string;
  readonly rows: Rows;
  /** No commit shows between the queries of `read`. */
  atOneMoment<T>(read: (rows: Rows) => Promise<T>): Promise<T>;
}

interface JobRow {
  created_at: number;
  deliver_within: number;
  job: Uint8Array;
}

const claim = t.record({ requestDigest: t.string });

function jobOf({ created_at, deliver_within, job }: JobRow): JobRecord {
  return { ...storedJob.read(decode(job)), createdAt: created_at, deliverWithinMs: deliver_within };
}

/** How many rows make a page: up to the one that would take it past the limit, but at least one that has a size. */
function pageLength(sizes: readonly number[], pageBytes: number): number {
  let bytes = 0;
  const end = sizes.findIndex((size) => {
    bytes += size;
    return bytes > pageBytes && bytes > size;
  });
  return end === -1 ? sizes.length : end;
}

export function decodedOutcome({ id, outcome, result }: EncodedOutcome): StoredOutcome {
  const stored = result ? t.dict.read(decode(result)) : undefined;
  return { id, outcome, result: stored && jobResult.read(stored), masked: stored?.get('masked') ?? undefined };
}

/** The number of the last change in a page of outcomes. Small results all fit, and are not measured one by one. */
async function endOfOutcomes(rows: Rows, jid: string, after: number, maxBytes: number) {
  const pageBytes = Math.min(maxBytes, RESULT_PAGE_BYTES);
  const sql = `SELECT seq, coalesce(length(result), 0) AS size FROM outcomes WHERE jid = ? AND seq > ? ORDER BY seq LIMIT ${PAGE_ROWS}`;
  const [all] = await rows<{ last: number | null; count: number; bytes: number }>(
    `SELECT max(seq) AS last, count(*) AS count, coalesce(sum(size), 0) AS bytes FROM (${sql}) AS heads`,
    ...[jid, after],
  );
  if (all && all.bytes <= pageBytes) return { last: all.last ?? after, more: all.count === PAGE_ROWS };
  const heads = await rows<{ seq: number; size: number }>(sql, jid, after);
  const sizes = heads.map(({ size }) => size);
  const page = heads.slice(0, pageLength(sizes, pageBytes));
  const last = page.some(({ size }) => size > maxBytes) ? after : (page.at(-1)?.seq ?? after);
  return { last, more: heads.length === PAGE_ROWS || last < (heads.at(-1)?.seq ?? 0) };
}

/** The tags of a page of events. It looks at a few first, since large events fill a page long before its last row. */
async function eventHeads(rows: Rows, after: number, wanted: (tag: string) => boolean, pageBytes: number) {
  const heads: { seq: number; tag: string; size: number; isWanted: boolean }[] = [];
  for (let limit = FIRST_HEADS; ; limit = Math.min(4 * limit, PAGE_ROWS - heads.length)) {
    const sql = 'SELECT seq, tag, length(data) AS size FROM events WHERE seq > ? ORDER BY seq LIMIT ?';
    const next = await rows<{ seq: number; tag: string; size: number }>(sql, heads.at(-1)?.seq ?? after, limit);
    heads.push(...next.map((head) => ({ ...head, isWanted: wanted(head.tag) })));
    // Data is read from the first wanted event on.
    const first = heads.findIndex(({ isWanted }) => isWanted);
    const sizes = heads.map(({ size }, index) => (first !== -1 && index >= first ? size : 0));
    const page = heads.slice(0, pageLength(sizes, pageBytes));
    const more = page.length < heads.length || heads.length === PAGE_ROWS;
    if (more || next.length < limit) return { page, more };
  }
}

/** The reads that are the same in SQLite and PostgreSQL, whose tables have the same shape. */
export abstract class SqlStore {
  readonly audit: AuditTable;
  readonly drift: DriftTable;

  constructor(private readonly tables: Tables) {
    this.audit = auditTable(tables.rows);
    this.drift = driftTable(tables.rows);
  }

  get id(): string {
    return this.tables.storeId;
  }

  async keys(): Promise<KeyEntry[]> {
    return (await this.tables.rows<KeyEntry>('SELECT minion AS id, state, pem FROM keys')).map((row) => ({ ...row }));
  }

  async minions(): ReturnType<Store['minions']> {
    const rows = await this.tables.rows<{ minion: string; address: string; grains: Uint8Array }>(
      'SELECT * FROM minions',
    );
    return rows.map(({ minion, address, grains }) => ({ id: minion, address, encodedGrains: grains }));
  }

  async pillars(maxBytes = 0): ReturnType<Store['pillars']> {
    // Both databases know the length of a blob without reading it.
    const rows = await this.tables.rows<{ minion: string; size: number; bytes: Uint8Array | null }>(
      'SELECT minion, length(pillar) AS size, CASE WHEN length(pillar) <= ? THEN pillar END AS bytes FROM pillars',
      maxBytes,
    );
    return new Map(rows.map(({ minion, size, bytes }) => [minion, { size, bytes: bytes ?? undefined }]));
  }

  pillarsOf(ids: readonly string[]): Promise<Map<string, Uint8Array>> {
    return this.#byMinion('pillar', 'pillars WHERE true', ids);
  }

  present(): Promise<string[]> {
    return this.#column('SELECT minion AS value FROM present');
  }

  latestHistory(limit: number): Promise<PresenceRecord[]> {
    const sql = 'SELECT minion AS id, change, reason, at FROM history ORDER BY seq DESC LIMIT ?';
    return this.tables.rows(sql, Math.max(0, limit));
  }

  idsWithHistory(): Promise<string[]> {
    return this.#column('SELECT DISTINCT minion AS value FROM history');
  }

  mine(name: string, ids: readonly string[]): Promise<Map<string, Uint8Array>> {
    return this.#byMinion('entry', 'mine WHERE name = ?', ids, name);
  }

  mineSizes(name: string, ids?: readonly string[]): Promise<Map<string, number>> {
    return this.#byMinion('length(entry)', 'mine WHERE name = ?', ids, name);
  }

  mineNames(id: string): Promise<string[]> {
    return this.#column('SELECT name AS value FROM mine WHERE minion = ?', id);
  }

  mark(name: string): Promise<string | undefined> {
    return this.#meta(`mark:${name}`);
  }

  async marks(word: string): Promise<Map<string, string>> {
    const sql = 'SELECT name, value FROM meta WHERE name >= ? AND name < ? ORDER BY name';
    const rows = await this.tables.rows<{ name: string; value: string }>(sql, `mark:${word} `, `mark:${word}!`);
    return new Map(rows.map(({ name, value }) => [name.slice('mark:'.length), value]));
  }

  async login(tokenHash: string): Promise<Login | undefined> {
    const [stored] = await this.#column<Uint8Array>('SELECT login AS value FROM tokens WHERE hash = ?', tokenHash);
    return stored && login.read(decode(stored));
  }

  lastJid(): Promise<string | undefined> {
    return this.#meta('last_jid');
  }

  async job(jid: string): Promise<JobRecord | undefined> {
    return (await this.tables.rows<JobRow>('SELECT * FROM jobs WHERE jid = ?', jid)).map(jobOf)[0];
  }

  async jidOf(origin: string): Promise<string | undefined> {
    return (await this.#column('SELECT jid AS value FROM jobs WHERE origin = ?', origin))[0];
  }

  async claimedJobs(prefix: string, limit = Number.MAX_SAFE_INTEGER): Promise<ClaimedJob[]> {
    const rows = await this.tables.rows<{ jid: string; origin: string; job: Uint8Array }>(
      'SELECT jid, origin, job FROM jobs WHERE origin >= ? AND origin < ? ORDER BY origin LIMIT ?',
      ...[prefix, `${prefix}~`, limit],
    );
    return rows.map(({ jid, origin, job }) => ({ jid, origin, ...claim.read(decode(job)) }));
  }

  async *jobs({ from = '', to = '~' }: JobFilter): AsyncIterable<JobRecord> {
    const sql = 'SELECT * FROM jobs WHERE jid >= ? AND jid <= ? ORDER BY jid LIMIT 200';
    for (let start = from; ; await yieldToLoop()) {
      const page = (await this.tables.rows<JobRow>(sql, start, to)).map(jobOf);
      const last = page.at(-1);
      if (!last) return;
      yield* page;
      start = `${last.jid}+`;
    }
  }

  async jobsBefore(jid: string | undefined, limit: number): Promise<JobRecord[]> {
    const sql = 'SELECT * FROM jobs WHERE jid < ? ORDER BY jid DESC LIMIT ?';
    return (await this.tables.rows<JobRow>(sql, jid ?? '~', limit)).map(jobOf);
  }

  async outcomeCounts(jid: string, id?: string): Promise<Map<Outcome, number>> {
    const [condition, parameters] = id === undefined ? ['', [jid]] : ['AND minion = ?', [jid, id]];
    const sql = `SELECT outcome, count(*) AS count FROM outcomes WHERE jid = ? ${condition} GROUP BY outcome`;
    const rows = await this.tables.rows<{ outcome: Outcome; count: number }>(sql, ...parameters);
    return new Map(rows.map(({ outcome, count }) => [outcome, count]));
  }

  outcomesOfMinion(id: string, before = '~'): ReturnType<Store['outcomesOfMinion']> {
    return this.tables.rows(
      `SELECT page.jid, outcome FROM (SELECT jid FROM jobs WHERE jid < ? ORDER BY jid DESC LIMIT ${PAGE_ROWS}) AS page
       LEFT JOIN outcomes ON outcomes.jid = page.jid AND minion = ? ORDER BY page.jid DESC`,
      ...[before, id],
    );
  }

  async outcomeOn(jid: string, id: string): Promise<StoredOutcome | undefined> {
    const sql = 'SELECT minion AS id, outcome, result FROM outcomes WHERE jid = ? AND minion = ?';
    return (await this.tables.rows<EncodedOutcome>(sql, jid, id)).map(decodedOutcome)[0];
  }

  async unsettled(): Promise<Progress[]> {
    type Row = { jid: string; id: string; outcome: Outcome; acknowledged: number; pid: number | null };
    const rows = await this.tables.rows<Row>(
      'SELECT jid, minion AS id, outcome, acknowledged, pid FROM outcomes WHERE settled = 0 ORDER BY jid',
    );
    return rows.map((row) => ({
      ...row,
      acknowledged: row.acknowledged === 1,
      settled: false,
      pid: row.pid ?? undefined,
    }));
  }

  async outcomes(jid: string): Promise<Map<string, Outcome>> {
    const sql = 'SELECT minion, outcome FROM outcomes WHERE jid = ? ORDER BY minion';
    const rows = await this.tables.rows<{ minion: string; outcome: Outcome }>(sql, jid);
    return new Map(rows.map(({ minion, outcome }) => [minion, outcome]));
  }

  async outcomesAfter(jid: string, cursor?: string, maxBytes?: number): ReturnType<Store['outcomesAfter']> {
    const page = await this.encodedOutcomesAfter(jid, cursor, maxBytes);
    return { ...page, outcomes: page.outcomes.map(decodedOutcome) };
  }

  encodedOutcomesAfter(
    jid: string,
    cursor = '0',
    maxBytes = Number.POSITIVE_INFINITY,
  ): ReturnType<Store['encodedOutcomesAfter']> {
    const after = /^\d{1,15}$/.test(cursor) ? Number(cursor) : 0;
    return this.tables.atOneMoment(async (rows) => {
      const { last, more } = await endOfOutcomes(rows, jid, after, maxBytes);
      const outcomes = await rows<EncodedOutcome>(
        'SELECT minion AS id, outcome, result FROM outcomes WHERE jid = ? AND seq > ? AND seq <= ? ORDER BY seq',
        ...[jid, after, last],
      );
      const anyOpen = `SELECT 1 FROM outcomes WHERE jid = ? AND settled = 0 AND ${IS_OPEN} LIMIT 1`;
      const open = (await rows(anyOpen, jid)).length > 0;
      return { outcomes, cursor: String(last), more, open };
    });
  }

  async latestCursor(): Promise<string> {
    const [latest = 0] = await this.#column<number>(`SELECT ${this.tables.latestEvent} AS value`);
    return this.cursorOf(latest);
  }

  async eventsAfter(cursor: string, wanted: (tag: string) => boolean): ReturnType<Store['eventsAfter']> {
    const { after, events, more } = await this.storedEventsAfter(cursor, wanted, PAGE_BYTES);
    const decoded = events.flatMap(({ data, ...event }) =>
      data ? [{ ...event, data: t.dict.read(decode(data)) }] : [],
    );
    return { events: decoded, cursor: events.at(-1)?.cursor ?? after, more };
  }

  storedEventsAfter(
    cursor: string,
    wanted: (tag: string) => boolean,
    pageBytes: number,
  ): ReturnType<Store['storedEventsAfter']> {
    return this.tables.atOneMoment(async (rows) => {
      const after = await this.#seqOf(cursor, rows);
      const { page, more } = await eventHeads(rows, after, wanted, pageBytes);
      const chosen = page.filter(({ isWanted }) => isWanted).map(({ seq }) => seq);
      const sql = 'SELECT seq, data FROM events WHERE seq >= ? AND seq <= ?';
      type Row = { seq: number; data: Uint8Array };
      const span = chosen.length > 0 ? await rows<Row>(sql, Math.min(...chosen), Math.max(...chosen)) : [];
      const dataOf = new Map(span.map(({ seq, data }) => [seq, data]));
      const events = page.map(({ seq, tag, isWanted }) => ({
        cursor: this.cursorOf(seq),
        tag,
        data: isWanted ? dataOf.get(seq) : undefined,
      }));
      return { after: this.cursorOf(after), events, more };
    });
  }

  /** The letter keeps a command line from reading a cursor as a number. */
  private cursorOf(seq: number): string {
    return `c${this.tables.storeId}-${seq}`;
  }

  async #column<T = string>(sql: string, ...parameters: Parameter[]): Promise<T[]> {
    return (await this.tables.rows<{ value: T }>(sql, ...parameters)).map(({ value }) => value);
  }

  /** One value for each minion in `source`, which ends in a WHERE clause, or for each of `ids` in it. */
  async #byMinion<T>(
    value: string,
    source: string,
    ids: readonly string[] | undefined,
    ...parameters: Parameter[]
  ): Promise<Map<string, T>> {
    if (ids?.length === 0) return new Map();
    const among = ids ? padded(ids) : [];
    const sql = `SELECT minion, ${value} AS value FROM ${source} ${ids ? `AND minion IN (${among.map(() => '?')})` : ''}`;
    const rows = await this.tables.rows<{ minion: string; value: T }>(sql, ...parameters, ...among);
    return new Map(rows.map((row) => [row.minion, row.value]));
  }

  async #meta(name: string): Promise<string | undefined> {
    return (await this.#column('SELECT value FROM meta WHERE name = ?', name))[0];
  }

  async #seqOf(cursor: string, rows: Rows): Promise<number> {
    const [bounds] = await rows<{ latest: number; oldest: number | null }>(
      `SELECT ${this.tables.latestEvent} AS latest, (SELECT min(seq) FROM events) AS oldest`,
    );
    const latest = bounds?.latest ?? 0;
    const forgotten = (bounds?.oldest ?? latest + 1) - 1;
    if (cursor === 'oldest') return forgotten;
    const [, id, digits] = /^c([0-9a-f]+)-(\d{1,15})$/.exec(cursor) ?? [];
    if (digits === undefined)
      throw new MusterError('INVALID_VALUE', `${JSON.stringify(cursor)} is not an event cursor`);
    const seq = Number(digits);
    const resume = 'Resume with since=oldest.';
    if (id !== this.tables.storeId || seq > latest) {
      throw new MusterError('EVENT_GAP', `The cursor ${cursor} is not from this master's store. ${resume}`);
    }
    if (seq >= forgotten) return seq;
    throw new MusterError(
      'EVENT_GAP',
      `There is a gap: ${forgotten - seq} events after ${cursor} have expired. ${resume}`,
    );
  }
}
