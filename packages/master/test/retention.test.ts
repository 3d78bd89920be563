import { randomBytes } from 'node:crypto';
import { silentLogger } from '@muster/config';
import { dict } from '@muster/values';
import { expect, onTestFinished, test } from 'vitest';
import { Housekeeping } from '../src/store/housekeeping.ts';
import { eventReturnMark, keepingMark, readersMark } from '../src/store/retention/needs.ts';
import { forEachStore, helpersFor, openSqlite } from './stores.ts';
import { temporaryFolder } from './support.ts';

const KB = 1000;
const MINUTE = 60_000;

function withJobs(opened) {
  const { store, time, addJob, resultWrite } = opened;
  const finish = (jid, bytes, id) =>
    store.write([{ ...resultWrite(jid, randomBytes(bytes), id), event: { tag: jid, data: dict() } }]);
  return {
    ...opened,
    finish,
    /** The minion `a` returns. With `other`, that is the outcome of a second minion, which has not settled. */
    async jobOf(bytes, other) {
      const jid = await addJob('sent', other ? ['a', 'b'] : ['a']);
      await finish(jid, bytes);
      if (other)
        await store.write([{ op: 'progress', jid, id: 'b', outcome: other, acknowledged: true, settled: false }]);
      return jid;
    },
    async fire(tag, bytes) {
      time.now++;
      await store.write([{ op: 'event', tag, data: dict({ padding: randomBytes(bytes) }) }]);
      return store.latestCursor();
    },
    kept: async () => (await store.jobsBefore(undefined, 10_000)).map(({ jid }) => jid).reverse(),
  };
}

forEachStore((openStore) => {
  const open = async () => withJobs(await openStore());

  test('what cannot be evicted does not count towards the size', async () => {
    const { store, time, jobOf, finish, kept, prune } = await open();
    const large = randomBytes(600 * KB);
    await store.write([
      { op: 'pillar', id: 'a', pillar: large },
      { op: 'minion', id: 'a', address: '', grains: dict({ large }) },
      { op: 'mine', id: 'a', entry: { name: 'large', value: large, allow_tgt_type: 'glob' } },
    ]);
    const [running, small] = [await jobOf(600 * KB, 'running'), await jobOf(KB)];
    time.now += MINUTE;
    expect(await prune({ maxBytes: 500 * KB })).toEqual([]);

    await finish(running, KB, 'b');
    time.now += MINUTE;
    expect(await prune({ maxBytes: 500 * KB })).toMatchObject([{ cause: 'size', jobs: 1 }]);
    expect(await kept()).toEqual([small]);
  });

  test('the job of a plan or a rollout stays past its age and the size, until its note lapses', async () => {
    const { store, time, jobOf, kept, prune } = await open();
    const [plan, rollout] = [await jobOf(300 * KB), await jobOf(300 * KB), await jobOf(KB)];
    await store.write([
      keepingMark('plan', plan, time.now + 2 * MINUTE),
      keepingMark('rollout', rollout, Number.POSITIVE_INFINITY),
    ]);
    const keptAMinuteLater = async () => {
      time.now += MINUTE;
      await prune({ jobsBefore: time.now, maxBytes: KB, spareBytes: 1000 * KB });
      return kept();
    };
    expect(await keptAMinuteLater()).toEqual([plan, rollout]);
    expect(await keptAMinuteLater()).toEqual([rollout]);
    expect([...(await store.marks('readers')).keys()]).toEqual([`readers rollout ${rollout}`]);
  });

  test('jobs that are still needed have room of their own, then push others out, and go last', async () => {
    const { store, time, jobOf, kept, prune } = await open();
    const [lost, read] = [await jobOf(300 * KB, 'lost'), await jobOf(300 * KB)];
    await jobOf(100 * KB);
    const newer = await jobOf(100 * KB);
    await store.write([readersMark(7, time.now + 2 * MINUTE, [read])]);
    time.now += MINUTE;
    await prune({ maxBytes: 150 * KB, spareBytes: 1000 * KB });
    expect(await kept()).toEqual([lost, read, newer]);
    await prune({ maxBytes: 150 * KB, spareBytes: 500 * KB });
    expect(await kept()).toEqual([lost, read]);
    expect(await prune({ maxBytes: 150 * KB, spareBytes: 200 * KB })).toContainEqual({
      cause: 'overflow',
      jobs: 1,
      events: 0,
    });
    expect(await kept()).toEqual([read]);

    // The reader's master has died, and its note has lapsed.
    time.now += 2 * MINUTE;
    await prune({ maxBytes: 150 * KB, spareBytes: 1000 * KB });
    expect(await kept()).toEqual([]);
  });

  test('a burst of new results stays, and costs nothing that is needed', async () => {
    const { time, jobOf, kept, prune } = await open();
    const lost = await jobOf(KB, 'lost');
    time.now += MINUTE;
    const burst = await jobOf(900 * KB);
    await prune({ maxBytes: 100 * KB });
    expect(await kept()).toEqual([lost, burst]);
  });

  test('a job that has just changed stays, also if the clock has gone back since its other changes', async () => {
    const { time, jobOf, finish, kept, prune } = await open();
    time.now += 60 * MINUTE;
    const jid = await jobOf(900 * KB, 'running');
    time.now -= 60 * MINUTE;
    await finish(jid, KB, 'b');
    await prune({ maxBytes: 100 * KB });
    expect(await kept()).toEqual([jid]);
    time.now += MINUTE;
    await prune({ maxBytes: 100 * KB });
    expect(await kept()).toEqual([]);
  });

  test('events ahead of the reactor outlast their age and the size, until they alone overflow', async () => {
    const { store, time, fire, tags, prune } = await open();
    const cursors = [];
    for (const tag of '1234') cursors.push(await fire(tag, 200 * KB));
    const reactTo = (cursor) => store.write([{ op: 'mark', name: 'reactor', value: `${cursor} more words` }]);
    await reactTo(cursors[0]);
    time.now += MINUTE;
    await prune({ eventsBefore: time.now, maxBytes: 100 * KB, spareBytes: 600 * KB });
    expect(await tags()).toEqual(['2', '3', '4']);
    expect(await prune({ maxBytes: 100 * KB, spareBytes: 400 * KB })).toEqual([
      { cause: 'overflow', jobs: 0, events: 1 },
    ]);
    await reactTo(cursors[2]);
    expect(await prune({ maxBytes: 100 * KB, spareBytes: 400 * KB })).toEqual([{ cause: 'size', jobs: 0, events: 1 }]);
    expect(await tags()).toEqual(['4']);
  });

  test('events outlast their age until the slowest returner has had them', async () => {
    const { store, time, fire, tags, prune } = await open();
    const cursors = [];
    for (const tag of '123') cursors.push(await fire(tag, KB));
    await store.write([eventReturnMark(new Map(Object.entries({ quick: cursors[2], slow: cursors[0] })))]);
    time.now += MINUTE;
    await prune({ eventsBefore: time.now });
    expect(await tags()).toEqual(['2', '3']);
    await store.write([eventReturnMark(new Map())]);
    await prune({ eventsBefore: time.now });
    expect(await tags()).toEqual([]);
  });

  test('the size stays right as thousands of jobs come, change and go', async () => {
    const { store, time, jobWrite, finish, kept, prune } = await open();
    const late = jobWrite();
    const addMany = () => store.write(Array.from({ length: 2000 }, () => jobWrite('not_connected')));
    await store.write([late, { op: 'pillar', id: 'a', pillar: randomBytes(900 * KB) }]);
    const counts = [];
    for (let round = 0; round < 3; round++) {
      await addMany();
      time.now += MINUTE;
      await prune({ maxBytes: 500 * KB });
      counts.push((await kept()).length);
    }
    expect(counts[0]).toBeGreaterThan(900);
    expect(counts).toEqual([counts[0], counts[0], counts[0]]);

    await finish(late.job.jid, 250 * KB);
    await prune({ maxBytes: 500 * KB });
    expect((await kept()).length / counts[0]).toBeCloseTo(0.5, 1);
  });

  test('a large job goes in several steps, and is never seen without some of its minions', async () => {
    const { store, time, addJob, finish, kept } = await open();
    const jid = await addJob('sent', ['a', 'b']);
    await Promise.all(['a', 'b'].map((id) => finish(jid, 9000 * KB, id)));
    time.now += MINUTE;
    const seen = new Set();
    for await (const _step of store.prune({ jobsBefore: time.now, eventsBefore: 0, historyBefore: 0 })) {
      const [first] = (await store.outcomesAfter(jid)).outcomes;
      seen.add(`${(await store.outcomes(jid)).size} ${first?.result.success}`);
    }
    expect([...seen]).toEqual(['2 true', '2 false', '0 undefined']);
    expect(await kept()).toEqual([]);
  });

  test('a job that gets a return while it is being pruned stays', async () => {
    const { store, time, jobOf, finish, kept } = await open();
    const jid = await jobOf(KB, 'lost');
    time.now += MINUTE;
    for await (const _step of store.prune({ jobsBefore: time.now, eventsBefore: 0, historyBefore: 0 }))
      await finish(jid, KB, 'b');
    expect(await kept()).toEqual([jid]);
  });
});

test('housekeeping spares a job while it is read, and logs and counts what it evicts', async () => {
  const time = { now: 1_000_000 };
  const store = openSqlite(`${temporaryFolder()}/store`, time);
  const { jobOf, kept } = withJobs({ store, time, ...helpersFor(store, time) });
  const warnings = [];
  const housekeeping = new Housekeeping({
    store,
    config: { keep_jobs_seconds: 0, keep_events_seconds: 0, job_store_max_mb: 0.1, loop_interval: 0.02 },
    clock: { wall: () => time.now, steady: () => performance.now() },
    log: { ...silentLogger, warn: (message) => warnings.push(message) },
  });
  const [stopping, connection] = [new AbortController(), new AbortController()];
  const running = housekeeping.run(async () => {}, stopping.signal);
  onTestFinished(() => stopping.abort());
  const [read] = [await jobOf(200 * KB), await jobOf(200 * KB), await jobOf(200 * KB)];
  await housekeeping.readers.reading(read, connection.signal, Promise.resolve({ done: false }));
  await expect.poll(() => store.mark('readers 0')).toContain(read);
  time.now += MINUTE;
  await expect.poll(kept).toEqual([read]);
  connection.abort();
  await expect.poll(kept).toEqual([]);

  expect(warnings).toEqual([expect.stringMatching(/job_store_max_mb \(0.1\): \d jobs and \d events were evicted/)]);
  expect(housekeeping.metric().samples[0]).toEqual({ labels: dict({ kind: 'jobs', needed: 'false' }), value: 3 });
  stopping.abort();
  await running;
  expect(warnings).toHaveLength(2);
});
