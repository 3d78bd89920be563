import { writeFileSync } from 'node:fs';
import { silentLogger } from '@muster/config';
import { nextJid } from '@muster/protocol';
import { dict } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { GroupCommit } from '../src/store/group-commit.ts';
import { Database } from '../src/store/sqlite-database.ts';
import { SqliteStore } from '../src/store/sqlite-store.ts';
import { temporaryFolder } from './support.ts';

const KEEP_ALL = { jobsBefore: 0, eventsBefore: 0, historyBefore: 0, maxBytes: Number.POSITIVE_INFINITY };

function open() {
  const time = { now: 1_000_000 };
  const path = `${temporaryFolder()}/store`;
  const store = new SqliteStore(Database.open(path, false), { wall: () => time.now }, silentLogger);
  onTestFinished(() => store.close());
  const addJob = async (outcome = 'sent') => {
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
    await store.write([{ op: 'job', job, targeted: [{ jid, id: 'a', outcome, acknowledged: false, settled: false }] }]);
    return jid;
  };
  const finish = (jid, value, id = 'a') => {
    const result = { return: value, retcode: 0, success: true };
    return store.write([
      { op: 'result', jid, id, outcome: 'returned', result, event: { tag: jid, data: dict({ value }) } },
    ]);
  };
  const prune = async (retention) => {
    while (await store.prune({ ...KEEP_ALL, ...retention }));
  };
  const tags = async (since = 'oldest') => (await store.eventsAfter(since, () => true)).events.map(({ tag }) => tag);
  return { store, path, time, addJob, finish, prune, tags };
}

test('a return is stored and announced once, and later news does not replace it', async () => {
  const { store, addJob, finish, tags } = open();
  const jid = await addJob();
  await Promise.all([finish(jid, 'first'), finish(jid, 'again')]);
  await store.write([{ op: 'progress', jid, id: 'a', outcome: 'lost', acknowledged: true, settled: false }]);
  expect((await store.outcomesAfter(jid)).outcomes).toMatchObject([
    { outcome: 'returned', result: { return: 'first' } },
  ]);
  expect(await tags()).toEqual([jid]);
});

test('a minion that was not sent a job cannot return for it', async () => {
  const { store, addJob, finish, tags } = open();
  const [sent, absent] = [await addJob(), await addJob('not_connected')];
  await Promise.all([finish(sent, 'forged', 'b'), finish(absent, 'forged')]);
  expect([...(await store.outcomes(sent)), ...(await store.outcomes(absent))]).toEqual([
    ['a', 'sent'],
    ['a', 'not_connected'],
  ]);
  expect(await tags()).toEqual([]);
});

test("a job's age counts from its last news, and one that runs never expires", async () => {
  const { store, time, addJob, finish, prune } = open();
  const [old, slow, running] = [await addJob(), await addJob(), await addJob('running')];
  await finish(old, 1);
  time.now += 10_000;
  await finish(slow, 1);
  await prune({ jobsBefore: time.now - 5000 });
  const kept = await Promise.all([old, slow, running].map(async (jid) => (await store.job(jid)) !== undefined));
  expect(kept).toEqual([false, true, true]);
  expect(await store.lastJid()).toBe(running);
});

test('past its size the store drops the oldest jobs and events, and no more than it must', async () => {
  const { store, time, addJob, finish, prune } = open();
  const jids = [];
  for (let count = 0; count < 30; count++) {
    jids.push(await addJob());
    await finish(jids.at(-1), 'x'.repeat(100_000));
  }
  time.now += 60_000;
  await prune({ maxBytes: 2_200_000 });
  const kept = [];
  for await (const { jid } of store.jobs({})) kept.push(jid);
  expect(kept).toEqual(jids.slice(-kept.length));
  expect(kept.length).toBeGreaterThanOrEqual(8);
  expect(kept.length).toBeLessThanOrEqual(11);
});

test('a cursor resumes exactly, or reports a gap', async () => {
  const { store, time, prune, tags } = open();
  const fire = (tag) => store.write([{ op: 'event', tag, data: dict() }]).then(() => store.latestCursor());
  const [first, second] = [await fire('1'), await fire('2')];
  time.now += 10;
  const third = await fire('3');
  expect(await tags(first)).toEqual(['2', '3']);
  await prune({ eventsBefore: time.now });
  expect(await tags(second)).toEqual(['3']);
  await expect(tags(first)).rejects.toMatchObject({ code: 'EVENT_GAP' });
  await expect(tags('c00-1')).rejects.toMatchObject({ code: 'EVENT_GAP' });
  await prune({ eventsBefore: time.now + 1 });
  expect(await tags(third)).toEqual([]);
  await expect(tags(second)).rejects.toMatchObject({ code: 'EVENT_GAP' });
});

test.each([
  ['missing', () => {}, /no such file/],
  ['empty', (path) => writeFileSync(path, ''), /it is empty/],
  ['not a database', (path) => writeFileSync(path, 'x'.repeat(9000)), /not a database/],
  [
    'from a later release',
    (path) => {
      const database = Database.open(path, false);
      database.run('PRAGMA user_version = 999');
      database.close();
    },
    /later release/,
  ],
])('a store that is %s is refused', (_name, prepare, message) => {
  const path = `${temporaryFolder()}/store`;
  prepare(path);
  expect(() => Database.open(path, true)).toThrow(message);
});

test('while the disk refuses, a waiting writer is told and recorded facts are kept in order', async () => {
  const committed = [];
  let isFull = true;
  const commits = new GroupCommit((writes) => {
    if (isFull) throw new Error('disk is full');
    committed.push(...writes);
  }, silentLogger);
  commits.record(['first']);
  await expect(commits.write(['refused'])).rejects.toThrow('disk is full');
  commits.record(['second']);
  isFull = false;
  await expect.poll(() => committed).toEqual(['first', 'second']);
});
