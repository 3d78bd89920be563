import { randomBytes } from 'node:crypto';
import { decode } from '@muster/protocol';
import { dict } from '@muster/values';
import { expect, test } from 'vitest';
import { forEachStore, helpersFor, keyWrite, openSqlite, presenceWrite } from './stores.ts';
import { temporaryFolder } from './support.ts';

forEachStore(contract);

function contract(open) {
  test('a return is stored and announced once, and later news does not replace it', async () => {
    const { store, addJob, finish, tags } = await open();
    const jid = await addJob();
    await Promise.all([finish(jid, 'first'), finish(jid, 'again')]);
    await store.write([{ op: 'progress', jid, id: 'a', outcome: 'lost', acknowledged: true, settled: false }]);
    expect((await store.outcomesAfter(jid)).outcomes).toMatchObject([
      { outcome: 'returned', result: { return: 'first' } },
    ]);
    expect(await tags()).toEqual([jid]);
  });

  test('a minion that was not sent a job cannot return for it', async () => {
    const { store, addJob, finish, tags } = await open();
    const [sent, absent] = [await addJob(), await addJob('not_connected')];
    await Promise.all([finish(sent, 'forged', 'b'), finish(absent, 'forged')]);
    expect([...(await store.outcomes(sent)), ...(await store.outcomes(absent))]).toEqual([
      ['a', 'sent'],
      ['a', 'not_connected'],
    ]);
    expect(await tags()).toEqual([]);
  });

  test('a return that is owed outlives its job and brings it back, for as long as the minion has a key', async () => {
    const { store, time, addJob, resultWrite, prune, tags } = await open();
    const key = keyWrite('a', 'pem');
    await store.write([key]);
    const [owed, abandoned] = [await addJob('lost'), await addJob('lost')];
    const job = await store.job(owed);
    time.now += 3_600_000;
    await prune({ jobsBefore: time.now });
    expect([await store.job(owed), await store.outcomes(owed)]).toEqual([undefined, new Map([['a', 'lost']])]);
    const late = { ...resultWrite(owed, 1), job };
    await store.write([late]);
    await store.write([late]);
    expect([await store.job(owed), await tags()]).toEqual([job, [owed]]);
    await store.write([{ ...key, before: key.after, after: {} }]);
    await prune({});
    expect((await store.outcomes(abandoned)).size).toBe(0);
  });

  test("a job's age counts from its last news, and one that runs never expires", async () => {
    const { store, time, addJob, finish, prune } = await open();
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
    const { store, time, addJob, finish, prune } = await open();
    const jids = [];
    for (let count = 0; count < 30; count++) {
      jids.push(await addJob());
      await finish(jids.at(-1), randomBytes(100_000));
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
    const { store, time, prune, tags } = await open();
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

  test('a list of writes is stored whole or not at all', async () => {
    const { store, jobWrite, tags } = await open();
    const job = jobWrite();
    await store.write([job]);
    const repeated = store.write([{ op: 'event', tag: 'beside', data: dict() }, job]);
    await expect(repeated).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
    await store.write([{ op: 'event', tag: 'later', data: dict() }]);
    expect(await tags()).toEqual(['later']);
  });

  test('a job that is reported again is stored once', async () => {
    const { store, jobWrite, resultWrite, tags } = await open();
    const report = () => {
      const write = { ...jobWrite('running'), origin: 'own id' };
      return store.write([write, resultWrite(write.job.jid, 1)]);
    };
    await Promise.all([report(), report()]);
    await report();
    const jobs = await store.jobsBefore(undefined, 10);
    expect(jobs).toHaveLength(1);
    expect(await tags()).toEqual([jobs[0].jid]);
  });

  test('a start that is reported again is announced once', async () => {
    const { store, tags } = await open();
    const start = (id, instance) => ({
      op: 'start',
      id,
      instance,
      events: [{ tag: `${id} ${instance}`, data: dict() }],
    });
    await Promise.all([store.write([start('a', 'first')]), store.write([start('a', 'first'), start('b', 'first')])]);
    await store.write([start('a', 'first')]);
    await store.write([start('a', 'second'), start('a', 'second')]);
    expect(await tags()).toEqual(['a first', 'b first', 'a second']);

    await store.write([{ op: 'forgetMinion', id: 'b' }]);
    await store.write([start('b', 'first'), { op: 'forgetMinion', id: 'a' }, start('a', 'second')]);
    expect((await tags()).slice(3)).toEqual(['b first', 'a second']);
  });

  test('outcomes are read in the order of their changes, and a job is open until all have ended', async () => {
    const { store, addJob, finish } = await open();
    const jid = await addJob('sent', ['a', 'b']);
    await store.write([
      { op: 'progress', jid, id: 'a', outcome: 'running', acknowledged: true, settled: false, pid: 7 },
    ]);
    const first = await store.outcomesAfter(jid);
    expect(first).toMatchObject({ outcomes: [{ id: 'b' }, { id: 'a', outcome: 'running' }], open: true, more: false });
    expect(await store.unsettled()).toContainEqual({
      jid,
      id: 'a',
      outcome: 'running',
      acknowledged: true,
      settled: false,
      pid: 7,
    });
    await Promise.all([finish(jid, '', 'b'), finish(jid, 2, 'a')]);
    expect(await store.outcomesAfter(jid, first.cursor)).toMatchObject({
      outcomes: [
        { id: 'b', result: { return: '' } },
        { id: 'a', result: { return: 2 } },
      ],
      open: false,
    });
    expect(await store.outcomeCounts(jid)).toEqual(new Map([['returned', 2]]));
    expect(await store.unsettled()).toEqual([]);
  });

  test('the minions of a job keep their ids, their order and how each of them begins', async () => {
    const { store, jobWrite } = await open();
    const write = jobWrite('sent', ['z', '1', 'null', 'größe "😀"', 'a\0\x01b', '1e3']);
    Object.assign(write.targeted[2], { outcome: 'not_connected', settled: true });
    Object.assign(write.targeted[5], { acknowledged: true });
    await store.write([write]);
    const { outcomes } = await store.outcomesAfter(write.job.jid);
    expect(outcomes).toEqual(write.targeted.map(({ id, outcome }) => ({ id, outcome })));
    expect(new Set(await store.unsettled())).toEqual(new Set(write.targeted.filter(({ settled }) => !settled)));
  });

  test("a fleet's returns in one commit are each read and announced once, in order", async () => {
    const { store, addJob, resultWrite } = await open();
    const ids = Array.from({ length: 1120 }, (_, n) => `m${n}`);
    const returnOf = (id) => (id.endsWith('77') ? id.repeat(2000) : id);
    const jid = await addJob('sent', ids);
    await store.write([...ids, ...ids].map((id) => resultWrite(jid, returnOf(id), id)));
    const first = await store.outcomesAfter(jid);
    const second = await store.outcomesAfter(jid, first.cursor);
    expect([first.more, second.more, second.open]).toEqual([true, false, false]);
    expect([...first.outcomes, ...second.outcomes].map(({ result }) => result.return)).toEqual(ids.map(returnOf));
    const { events, cursor } = await store.eventsAfter('oldest', () => true);
    events.push(...(await store.eventsAfter(cursor, () => true)).events);
    expect(events.map(({ data }) => data.get('value'))).toEqual(ids.map(returnOf));
  });

  test('large returns come a page at a time', async () => {
    const { store, addJob, finish } = await open();
    const ids = ['a', 'b', 'c'];
    const jid = await addJob('sent', ids);
    await Promise.all(ids.map((id) => finish(jid, id.repeat(9_000_000), id)));
    expect(await store.outcomesAfter(jid, undefined, 1000)).toMatchObject({ outcomes: [], cursor: '0', more: true });
    let cursor: string | undefined;
    for (const id of ids) {
      const page = await store.outcomesAfter(jid, cursor);
      expect(page.outcomes.map(({ result }) => result.return === id.repeat(9_000_000))).toEqual([true]);
      expect(page.more).toBe(id !== 'c');
      cursor = page.cursor;
    }
  });

  test('listeners hear of a write before its writer does', async () => {
    const { store } = await open();
    const commits = [];
    store.onCommit((commit) => commits.push(commit));
    await store.write([keyWrite('a', 'pem'), { op: 'event', tag: 'one', data: dict({ n: 1 }) }]);
    expect(commits).toMatchObject([{ hasEvents: true, keys: [{ id: 'a', after: { own: { pem: 'pem' } } }] }]);
    expect((await store.eventsAfter('oldest', () => true)).events).toEqual([
      { cursor: await store.latestCursor(), tag: 'one', data: dict({ n: 1 }) },
    ]);
    expect(await store.keys()).toEqual([{ id: 'a', state: 'accepted', pem: 'pem' }]);
  });

  test('presence keeps the set, and the latest 200 changes of each minion', async () => {
    const { store, tags } = await open();
    await store.write([presenceWrite(0, 'new', 'a', 'b')]);
    expect(await tags()).toEqual(['new a', 'new b']);
    await store.write(
      Array.from({ length: 205 }, (_, index) => presenceWrite(index + 1, index % 2 ? 'new' : 'lost', 'a')),
    );
    expect(await store.present()).toEqual(['b']);
    expect((await store.history(['b', 'a'], 2)).map(({ id, at }) => [id, at])).toEqual([
      ['b', 0],
      ['a', 204],
      ['a', 205],
    ]);
    expect(await store.history(['a'], 1000)).toHaveLength(200);
    expect(await store.latestHistory(1)).toMatchObject([{ id: 'a', change: 'lost', at: 205 }]);
  });

  test('writes to one name take effect in order, also within one commit', async () => {
    const { store } = await open();
    const mine = (id, name, value) => ({ op: 'mine', id, entry: { name, value, allow_tgt_type: 'glob' } });
    const minion = (id) => ({ op: 'minion', id, address: '::1', grains: dict({ id }) });
    await store.write([
      mine('a', 'old', 0),
      mine('b', 'old', 0),
      minion('a'),
      { op: 'pillar', id: 'a', pillar: Uint8Array.of(1) },
    ]);
    await store.write([
      ...[mine('a', 'dropped', 1), { op: 'forgetMinion', id: 'a' }, mine('a', 'kept', 1), mine('a', 'kept', 2)],
      ...[mine('b', 'brief', 1), { op: 'forgetMine', id: 'b', name: 'brief' }, minion('b')],
      ...['1', undefined, '3'].map((value) => ({ op: 'mark', name: 'm', value })),
    ]);
    expect([await store.mineNames('a'), await store.mineNames('b')]).toEqual([['kept'], ['old']]);
    expect(decode((await store.mine('kept', ['a'])).get('a')).get('value')).toBe(2);
    const minions = (await store.minions()).map(({ id, address, encodedGrains }) => [
      id,
      address,
      decode(encodedGrains),
    ]);
    expect(minions).toEqual([['b', '::1', dict({ id: 'b' })]]);
    expect((await store.pillars()).size).toBe(0);
    expect(await store.mark('m')).toBe('3');
  });

  test('pillars and the mine are read by minion, and their sizes without their bytes', async () => {
    const { store } = await open();
    const ids = ['a', 'b', 'c', 'd'];
    await store.write(
      ids.flatMap((id, index) => [
        { op: 'pillar', id, pillar: Buffer.alloc(index + 1, id) },
        { op: 'mine', id, entry: { name: 'n', value: id, allow_tgt_type: 'glob' } },
      ]),
    );
    await store.write([{ op: 'forgetMinion', id: 'd', keepsMine: true }]);
    const shown = (found, show) => Object.fromEntries([...found].map(([id, each]) => [id, show(each)]));
    const text = (bytes) => bytes && Buffer.from(bytes).toString();
    expect(shown(await store.pillars(2), ({ size, bytes }) => [size, text(bytes)])).toEqual({
      a: [1, 'a'],
      b: [2, 'bb'],
      c: [3, undefined],
    });
    expect(shown(await store.pillarsOf(['c', 'a', 'd']), text)).toEqual({ a: 'a', c: 'ccc' });
    const entries = await store.mine('n', ['d', 'b', 'x']);
    expect(shown(entries, (bytes) => decode(bytes).get('value'))).toEqual({ b: 'b', d: 'd' });
    expect(shown(await store.mineSizes('n', ['b', 'd']), Number)).toEqual(shown(entries, ({ length }) => length));
    expect([(await store.mineSizes('n')).size, (await store.mineSizes('n', [])).size]).toEqual([4, 0]);
  });

  test.each([
    ['quotes', `'); DROP TABLE mine; -- ? $1 "{,}" \\`],
    ['control characters', 'a\0b\x01\x01\x02\n'],
    ['NULL', 'NULL'],
    ['great length', randomBytes(20_000).toString('hex')],
    ['nothing', ''],
  ])('a name of %s stays text', async (_kind, name) => {
    const { store } = await open();
    await store.write([{ op: 'mine', id: 'a', entry: { name, value: 1, allow_tgt_type: 'glob' } }]);
    expect(await store.mineNames('a')).toEqual([name]);
    expect([...(await store.mineSizes(name)).keys()]).toEqual(['a']);
    expect(await store.job(name)).toBeUndefined();
  });

  test('a copy is a SQLite store in which cursors go on', async () => {
    const { store, time, addJob, finish } = await open();
    const before = await store.latestCursor();
    const jid = await addJob();
    await finish(jid, 'kept');
    const path = `${temporaryFolder()}/copy`;
    await store.copyTo(path);
    const copy = openSqlite(path);
    expect(await helpersFor(copy, time).tags(before)).toEqual([jid]);
    expect(await copy.latestCursor()).toBe(await store.latestCursor());
    expect(await copy.outcomesAfter(jid)).toEqual(await store.outcomesAfter(jid));
  });
}
