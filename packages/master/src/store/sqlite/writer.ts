import { encode, encodeOnce } from '@muster/protocol';
import { HISTORY_PER_MINION, mayReturn, reportsMark, startMark } from '../sql-store.ts';
import type {
  AuditRow,
  Commit,
  DriftRow,
  DriftUpdate,
  JobRecord,
  KeyChange,
  NewEvent,
  PresenceRecord,
  Progress,
  Write,
} from '../store.ts';
import { toStored } from '../text.ts';
import type { Database } from './database.ts';

/** Small events share a statement, which costs less than one for each. A statement keeps a copy of what it was given. */
const EVENT_BATCH = { count: 50, eachBytes: 4096 };
const INSERT_EVENTS = 'INSERT INTO events (at, tag, data) VALUES ';
const INSERT_EVENT = `${INSERT_EVENTS}(?, ?, ?)`;
const INSERT_EVENT_BATCH = INSERT_EVENTS + Array(EVENT_BATCH.count).fill('(?1, ?, ?)').join();
const MAY_RETURN = mayReturn('outcome');

function beginAlike(a: Progress, b: Progress | undefined): boolean {
  return a.outcome === b?.outcome && a.acknowledged === b.acknowledged && a.settled === b.settled;
}

/** Turns writes into statements, one transaction at a time. */
export class SqliteWriter {
  /** Each change of an outcome takes the next number, so a reader can ask for what is new. */
  #outcomeSeq: number;
  #hasEvents = false;
  #jids = new Set<string>();
  /** The jobs that this transaction has found in the store. */
  readonly #knownJobs = new Set<string>();
  /** Those of this transaction that have not been inserted yet. */
  #events: [tag: string, data: Uint8Array][] = [];
  #now = 0;

  constructor(private readonly database: Database) {
    this.#outcomeSeq = database.value<number>('SELECT max(seq) FROM outcomes') ?? 0;
  }

  commit(writes: readonly Write[], now: number): Commit {
    this.#now = now;
    try {
      this.database.transaction(() => {
        for (const write of writes) this.#apply(write);
        this.#insertEvents();
      });
      const keys = writes.filter((write) => write.op === 'keys');
      return { hasEvents: this.#hasEvents, jids: this.#jids, keys };
    } finally {
      this.#hasEvents = false;
      this.#jids = new Set();
      this.#knownJobs.clear();
      this.#events = [];
    }
  }

  #apply(write: Write): void {
    const { database } = this;
    switch (write.op) {
      case 'event':
        this.#event(write);
        break;
      case 'keys':
        this.#keys(write);
        break;
      case 'minion':
        database.run('REPLACE INTO minions VALUES (?, ?, ?)', write.id, write.address, encode(write.grains));
        break;
      case 'pillar':
        database.run('REPLACE INTO pillars VALUES (?, ?)', write.id, write.pillar);
        break;
      case 'forgetMinion':
        database.run('DELETE FROM pillars WHERE minion = ?', write.id);
        for (const table of write.keepsMine ? [] : ['mine', 'drift'])
          database.run(`DELETE FROM ${table} WHERE minion = ?`, write.id);
        database.run('DELETE FROM minions WHERE minion = ?', write.id);
        for (const mark of [startMark, reportsMark])
          this.#apply({ op: 'mark', name: mark(write.id), value: undefined });
        break;
      case 'start':
        this.#start(write);
        break;
      case 'presence':
        for (const change of write.changes) this.#presence(change);
        for (const event of write.announce(write.changes)) this.#event(event);
        break;
      case 'job':
        this.#job(write);
        break;
      case 'audit':
        this.#audit(write);
        break;
      case 'drift':
        this.#drift(write);
        break;
      case 'mine':
        database.run('REPLACE INTO mine VALUES (?, ?, ?)', write.entry.name, write.id, encode(write.entry));
        break;
      case 'forgetMine':
        database.run('DELETE FROM mine WHERE minion = ? AND name = coalesce(?, name)', write.id, write.name ?? null);
        break;
      case 'mark':
        if (write.value === undefined) database.run('DELETE FROM meta WHERE name = ?', `mark:${write.name}`);
        else database.run('REPLACE INTO meta VALUES (?, ?)', `mark:${write.name}`, write.value);
        break;
      case 'token':
        if (!write.login) database.run('DELETE FROM tokens WHERE hash = ?', write.hash);
        else database.run('REPLACE INTO tokens VALUES (?, ?, ?)', write.hash, write.login.expire, encode(write.login));
        break;
      case 'progress':
        this.#progress(write);
        break;
      case 'turn':
        this.#turn(write);
        break;
      case 'result':
        this.#result(write);
        break;
    }
  }

  #event({ tag, data }: NewEvent): void {
    const bytes = encodeOnce(data);
    this.#hasEvents = true;
    this.#events.push([tag, bytes]);
    if (bytes.length > EVENT_BATCH.eachBytes) this.#insertEvents();
    else if (this.#events.length === EVENT_BATCH.count)
      this.database.run(INSERT_EVENT_BATCH, this.#now, ...this.#events.splice(0).flat());
  }

  #insertEvents(): void {
    for (const event of this.#events.splice(0)) this.database.run(INSERT_EVENT, this.#now, ...event);
  }

  #keys({ id, after: { own, denied } }: KeyChange): void {
    this.database.run('DELETE FROM keys WHERE minion = ?', id);
    for (const key of [own, denied]) {
      if (key) this.database.run('INSERT INTO keys VALUES (?, ?, ?, ?)', id, +(key === denied), key.state, key.pem);
    }
  }

  #start({ id, instance, events }: Write & { op: 'start' }): void {
    const name = startMark(id);
    if (this.database.value('SELECT 1 FROM meta WHERE name = ? AND value = ?', `mark:${name}`, instance)) return;
    this.#apply({ op: 'mark', name, value: instance });
    for (const event of events) this.#event(event);
  }

  #presence({ id, change, reason, at }: PresenceRecord): void {
    const { database } = this;
    database.run(change === 'new' ? 'REPLACE INTO present VALUES (?)' : 'DELETE FROM present WHERE minion = ?', id);
    database.run('INSERT INTO history (minion, change, reason, at) VALUES (?, ?, ?, ?)', id, change, reason, at);
    database.run(
      `DELETE FROM history WHERE seq IN
         (SELECT seq FROM history WHERE minion = ? ORDER BY seq DESC LIMIT -1 OFFSET ${HISTORY_PER_MINION})`,
      id,
    );
  }

  #insertJob({ createdAt, deliverWithinMs, ...order }: JobRecord, origin: string | null): void {
    const row = [order.jid, createdAt, deliverWithinMs, encode(order), origin];
    this.database.run('INSERT INTO jobs VALUES (?, ?, ?, ?, ?)', ...row);
  }

  #audit({ pool, kind, actor, entry }: AuditRow): void {
    this.database.run('INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?)', this.#now, pool, kind, actor, entry);
  }

  #drift({ id, revise }: DriftUpdate): void {
    const { database } = this;
    const revision = revise(database.rows<DriftRow>('SELECT head, marks, states FROM drift WHERE minion = ?', id)[0]);
    if (!revision) return;
    const { head, contents, events } = revision;
    if (contents) database.run('REPLACE INTO drift VALUES (?, ?, ?, ?)', id, head, contents.marks, contents.states);
    else database.run('UPDATE drift SET head = ? WHERE minion = ?', head, id);
    for (const event of events) this.#event(event);
  }

  #job({ job, targeted, origin, audit }: Write & { op: 'job' }): void {
    const { database } = this;
    if (origin !== undefined && database.value('SELECT 1 FROM jobs WHERE origin = ?', origin)) return;
    this.#insertJob(job, origin ?? null);
    if (audit) this.#audit(audit);
    // Apart from the jobs, so that ids keep rising after all of them have expired.
    database.run(
      `INSERT INTO meta VALUES ('last_jid', ?) ON CONFLICT DO UPDATE SET value = max(value, excluded.value)`,
      job.jid,
    );
    // One statement for each run of minions that begin alike, which is usually all of them.
    const ids: string[] = [];
    for (const [index, progress] of targeted.entries()) {
      ids.push(progress.id);
      if (beginAlike(progress, targeted[index + 1])) continue;
      const { outcome, acknowledged, settled } = progress;
      database.run(
        'INSERT INTO outcomes SELECT ? + key, ?, value, ?, ?, ?, NULL, ?, NULL FROM json_each(?)',
        ...[this.#outcomeSeq + 1, job.jid, outcome, +acknowledged, +settled, this.#now, JSON.stringify(toStored(ids))],
      );
      this.#outcomeSeq += ids.splice(0).length;
    }
  }

  #progress({ jid, id, outcome, acknowledged, settled, pid }: Progress): void {
    this.database.run(
      `UPDATE outcomes SET seq = ?, outcome = ?, acknowledged = ?, settled = ?, pid = ?, at = ?
       WHERE jid = ? AND minion = ? AND result IS NULL`,
      ...[++this.#outcomeSeq, outcome, +acknowledged, +settled, pid ?? null, this.#now, jid, id],
    );
    this.#jids.add(jid);
  }

  #turn({ jid, ids, outcome }: Write & { op: 'turn' }): void {
    for (const id of ids) {
      this.database.run(
        `UPDATE outcomes SET seq = ?, outcome = ?, settled = ?, at = ? WHERE jid = ? AND minion = ? AND outcome = 'waiting'`,
        ...[++this.#outcomeSeq, outcome, +(outcome !== 'sent'), this.#now, jid, id],
      );
    }
    this.#jids.add(jid);
  }

  #result({ jid, id, outcome, result, event, job, drift }: Write & { op: 'result' }): void {
    const { changes } = this.database.run(
      `UPDATE outcomes SET seq = ?, outcome = ?, acknowledged = 1, settled = 1, at = ?, result = ?
       WHERE jid = ? AND minion = ? AND result IS NULL AND ${MAY_RETURN}`,
      ...[++this.#outcomeSeq, outcome, this.#now, encodeOnce(result), jid, id],
    );
    if (changes === 0) return;
    if (job && !this.#knownJobs.has(jid)) {
      if (!this.database.value('SELECT 1 FROM jobs WHERE jid = ?', jid)) this.#insertJob(job, null);
      this.#knownJobs.add(jid);
    }
    this.#jids.add(jid);
    this.#event(event);
    if (drift) this.#drift(drift);
  }
}
