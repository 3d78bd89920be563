import { encode } from '@muster/protocol';
import type { Notice } from '../notices.ts';
import { HISTORY_PER_MINION, reportsMark, startMark } from '../sql-store.ts';
import type { PresenceRecord } from '../store.ts';
import { insert, type Row, replace, TABLES, withRows } from './bulk.ts';
import type { Query } from './server.ts';
import type { Counters, SharedWrite } from './writes.ts';

const KEYED = ['keys', 'minions', 'pillars', 'present', 'meta', 'tokens'] as const;

/** Collects one transaction's writes to rows that are kept by name, and stores only the last write to each. */
export class Records {
  readonly notices: Notice[] = [];
  readonly #tables = new Map(KEYED.map((table) => [table, new Map<string, Row[]>()]));
  readonly #history: Row[] = [];
  /** By minion, then by name. */
  readonly #mine = new Map<string, { isCleared: boolean; entries: Map<string, Uint8Array | undefined> }>();

  constructor(private readonly counters: Counters) {}

  add(write: SharedWrite): void {
    switch (write.op) {
      case 'keys': {
        const keys = [write.after.own, write.after.denied].filter((key) => key !== undefined);
        this.#set('keys', write.id, ...keys.map(({ state, pem }) => [+(state === 'denied'), state, pem]));
        break;
      }
      case 'minion':
        this.#set('minions', write.id, [write.address, encode(write.grains)]);
        this.notices.push({ type: 'minion', id: write.id, address: write.address, grains: write.grains });
        break;
      case 'pillar':
        this.#set('pillars', write.id, [write.pillar]);
        this.notices.push({ type: 'pillar', id: write.id, pillar: write.pillar });
        break;
      case 'forgetMinion':
        this.#set('minions', write.id);
        this.#set('pillars', write.id);
        if (!write.keepsMine) this.#setMine(write.id);
        for (const mark of [startMark, reportsMark]) this.add({ op: 'mark', name: mark(write.id), value: undefined });
        this.notices.push({ type: 'forgetMinion', id: write.id });
        break;
      case 'start':
        this.add({ op: 'mark', name: startMark(write.id), value: write.instance });
        break;
      case 'presence':
        for (const change of write.changes) this.#presence(change);
        break;
      case 'mine':
        this.#setMine(write.id, write.entry.name, encode(write.entry));
        break;
      case 'forgetMine':
        this.#setMine(write.id, write.name);
        break;
      case 'mark':
        this.#set('meta', `mark:${write.name}`, ...(write.value === undefined ? [] : [[write.value]]));
        if (write.before) this.notices.push({ type: 'mark', name: write.name });
        break;
      case 'token':
        this.#set('tokens', write.hash, ...(write.login ? [[write.login.expire, encode(write.login)]] : []));
        break;
    }
  }

  async write(query: Query): Promise<void> {
    for (const [table, rows] of this.#tables) await replace(query, table, TABLES[table], rows);
    await this.#writeMine(query);
    await insert(query, 'history', TABLES.history, this.#history);
    await withRows(
      query,
      { id: 'text' },
      [...(this.#tables.get('present')?.keys() ?? [])].map((id) => [id]),
      `DELETE FROM history WHERE seq = ANY(ARRAY(SELECT seq FROM given,
         LATERAL (SELECT seq FROM history WHERE minion = id ORDER BY seq DESC OFFSET ${HISTORY_PER_MINION}) AS old))`,
    );
  }

  #set(table: (typeof KEYED)[number], key: string, ...rows: Row[]): void {
    this.#tables.get(table)?.set(
      key,
      rows.map((row) => [key, ...row]),
    );
  }

  #presence({ id, change, reason, at }: PresenceRecord): void {
    this.#set('present', id, ...(change === 'new' ? [[]] : []));
    this.#history.push([++this.counters.history, id, change, reason, at]);
    this.notices.push({ type: 'presence', id, isPresent: change === 'new' });
  }

  /** Without an entry it removes the name, and without a name all of them. */
  #setMine(id: string, name?: string, entry?: Uint8Array): void {
    const known = name === undefined ? undefined : this.#mine.get(id);
    const mine = known ?? { isCleared: name === undefined, entries: new Map() };
    this.#mine.set(id, mine);
    if (name !== undefined) mine.entries.set(name, entry);
  }

  async #writeMine(query: Query): Promise<void> {
    const removed = [...this.#mine].flatMap(([id, { isCleared, entries }]): Row[] =>
      isCleared ? [[id, null]] : [...entries.keys()].map((name) => [id, name]),
    );
    const sql = 'DELETE FROM mine USING given WHERE minion = id AND (named IS NULL OR name = named)';
    await withRows(query, { id: 'text', named: 'text' }, removed, sql);
    const added = [...this.#mine].flatMap(([id, { entries }]) =>
      [...entries].flatMap(([name, entry]): Row[] => (entry ? [[name, id, entry]] : [])),
    );
    await insert(query, 'mine', TABLES.mine, added);
  }
}
