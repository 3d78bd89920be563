import { silentLogger } from '@muster/config';
import { nextJid } from '@muster/protocol';
import { dict } from '@muster/values';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { hasPostgres, Postgres } from '../../../test/support/postgres.ts';
import { systemClock } from '../src/clock.ts';
import { PostgresStore } from '../src/store/postgres/store.ts';
import { Database } from '../src/store/sqlite/database.ts';
import { SqliteStore } from '../src/store/sqlite/store.ts';
import { temporaryFolder } from './support.ts';

export const KEEP_ALL = {
  jobsBefore: 0,
  eventsBefore: 0,
  historyBefore: 0,
  maxBytes: Number.POSITIVE_INFINITY,
  spareBytes: 0,
};

/** One server for a whole file. */
export function usePostgres() {
  const postgres = new Postgres();
  beforeAll(() => hasPostgres && postgres.create());
  afterAll(() => postgres.close());
  return postgres;
}

export function openSqlite(path, time = { now: 1_000_000 }) {
  const store = new SqliteStore(Database.open(path, false), { wall: () => time.now }, silentLogger);
  let closing: Promise<void> | undefined;
  const close = store.close.bind(store);
  store.close = () => (closing ??= close());
  onTestFinished(() => store.close());
  return store;
}

/** Gives the store with the notices that it is handed. */
export async function openPostgres(url, time = undefined) {
  const store = await PostgresStore.open({ url, silenceMs: 20_000, clock: systemClock, log: silentLogger });
  onTestFinished(() => store.close());
  if (time) store.cluster.clock.wall = () => time.now;
  const notices = [];
  await store.cluster.follow((notice) => void notices.push(notice));
  return Object.assign(store, { notices });
}

/** Describes the same tests for both stores. `open` gives an empty store with its helpers, and the time that it sees. */
export function forEachStore(describeTests) {
  const postgres = usePostgres();
  const stores = {
    SQLite: (time) => openSqlite(`${temporaryFolder()}/store`, time),
    async PostgreSQL(time) {
      const store = await openPostgres((await postgres.newDatabase()).url, time);
      await Promise.all(['a', 'b'].map((id) => store.cluster.claim(id, 'instance')));
      return store;
    },
  };
  for (const [name, openStore] of Object.entries(stores)) {
    const open = async () => {
      const time = { now: 1_000_000 };
      const store = await openStore(time);
      return { store, time, ...helpersFor(store, time) };
    };
    describe.skipIf(name === 'PostgreSQL' && !hasPostgres)(name, () => describeTests(open));
  }
}

export function helpersFor(store, time) {
  const jobWrite = (outcome = 'sent', ids = ['a']) => {
    const jid = nextJid(++time.now);
    const job = {
      jid,
      calls: [],
      multi: false,
      tgt: '*',
      tgt_type: 'glob',
      user: 'u',
      createdAt: time.now,
      deliverWithinMs: 0,
    };
    const settled = outcome === 'not_connected';
    return { op: 'job', job, targeted: ids.map((id) => ({ jid, id, outcome, acknowledged: false, settled })) };
  };
  const resultWrite = (jid, value, id = 'a') => {
    const result = { return: value, retcode: 0, success: true };
    return { op: 'result', jid, id, outcome: 'returned', result, event: { tag: jid, data: dict({ value }) } };
  };
  return {
    jobWrite,
    resultWrite,
    async addJob(outcome, ids) {
      const write = jobWrite(outcome, ids);
      await store.write([write]);
      return write.job.jid;
    },
    finish: (jid, value, id) => store.write([resultWrite(jid, value, id)]),
    /** Gives what each step removed. */
    async prune(retention) {
      const evictions = [];
      for await (const eviction of store.prune({ ...KEEP_ALL, ...retention })) if (eviction) evictions.push(eviction);
      return evictions;
    },
    tags: async (since = 'oldest') => (await store.eventsAfter(since, () => true)).events.map(({ tag }) => tag),
  };
}

export function presenceWrite(at, change, ...ids) {
  const changes = ids.map((id) => ({ id, change, reason: 'test', at }));
  return {
    op: 'presence',
    changes,
    announce: (stored) => stored.map(({ id }) => ({ tag: `${change} ${id}`, data: dict() })),
  };
}

export function keyWrite(id, pem, before = {}) {
  return { op: 'keys', id, before, after: { own: { id, state: 'accepted', pem } } };
}
