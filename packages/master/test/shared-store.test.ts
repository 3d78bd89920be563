import { dict } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { hasPostgres, POSTGRES_PASSWORD } from '../../../test/support/postgres.ts';
import { helpersFor, keyWrite, openPostgres, presenceWrite, usePostgres } from './stores.ts';

const postgres = usePostgres();

async function masters(count) {
  const { name, url } = await postgres.newDatabase();
  const stores = await Promise.all(Array.from({ length: count }, () => openPostgres(url)));
  return { name, url, stores, time: { now: Date.now() } };
}

describe.skipIf(!hasPostgres)('a store that masters share (needs PostgreSQL)', () => {
  test('masters that start together make one schema, get a member id each, and have one leader', async () => {
    const { stores } = await masters(6);
    expect(stores.map(({ cluster }) => cluster.memberId).sort()).toEqual([0, 1, 2, 3, 4, 5]);
    expect(stores.filter(({ cluster }) => cluster.isLeader)).toHaveLength(1);
    expect(new Set(await Promise.all(stores.map((store) => store.latestCursor()))).size).toBe(1);
  });

  test('a store from a later release, a wrong password and a missing database are refused by name', async () => {
    const { name, url } = await masters(1);
    const refusal = (message) => ({ code: 'STORE_UNUSABLE', message: expect.stringMatching(message) });
    await expect(openPostgres(`${url}_not`)).rejects.toMatchObject(refusal(/does not exist/));
    await expect(openPostgres(url.replace(encodeURIComponent(POSTGRES_PASSWORD), 'x'))).rejects.toMatchObject(
      refusal(/password/),
    );
    await postgres.sql('UPDATE muster.version SET number = 999', name);
    await expect(openPostgres(url)).rejects.toMatchObject(refusal(/later release/));
  });

  test('all hear the events of all in one order, without a gap', async () => {
    const { stores } = await masters(3);
    const heard = stores.map((store) => {
      const pages = [];
      const readOn = async (last) => store.eventsAfter((await last)?.cursor ?? 'oldest', () => true);
      store.onCommit(({ hasEvents }) => hasEvents && pages.push(readOn(pages.at(-1))));
      return pages;
    });
    const fire = async (store, master) => {
      for (let count = 0; count < 40; count++)
        await store.write([{ op: 'event', tag: `${master} ${count}`, data: dict() }]);
    };
    await Promise.all(stores.map(fire));
    const { events } = await stores[0].eventsAfter('oldest', () => true);
    expect(events.map(({ cursor }) => Number(cursor.split('-')[1]))).toEqual(
      Array.from({ length: 120 }, (_, index) => index + 1),
    );
    for (const [index, store] of stores.entries()) {
      await store.cluster.catchUp();
      expect((await Promise.all(heard[index])).flatMap((page) => page.events)).toEqual(events);
    }
  });

  test('of two masters that decide on one id at once, one is refused with all that it wrote', async () => {
    const { stores, time } = await masters(2);
    const decide = (store, index) =>
      store.write([keyWrite('a', `pem${index}`), { op: 'event', tag: `pem${index}`, data: dict() }]);
    const results = await Promise.allSettled(stores.map(decide));
    expect(results.map(({ reason }) => reason?.code).sort()).toEqual(['STORE_CONFLICT', undefined]);
    const winner = `pem${results.findIndex(({ status }) => status === 'fulfilled')}`;
    expect(await stores[0].keys()).toMatchObject([{ pem: winner }]);
    expect(await helpersFor(stores[0], time).tags()).toEqual([winner]);
  });

  test('what a master says of a minion that has moved on does not count, but a return does', async () => {
    const {
      stores: [old, next],
      time,
    } = await masters(2);
    const { addJob, finish, tags } = helpersFor(old, time);
    await Promise.all(['a', 'b'].map((id) => old.cluster.claim(id, 'process')));
    await old.write([presenceWrite(1, 'new', 'a', 'b')]);
    const jid = await addJob();
    // Decided before the move, and written after the minion has even come back.
    const late = old.cluster.stamped([
      presenceWrite(2, 'lost', 'a', 'b'),
      { op: 'progress', jid, id: 'a', outcome: 'not_delivered', acknowledged: false, settled: true },
    ]);
    await next.cluster.claim('a', 'process');
    expect(next.notices.at(-1)).toMatchObject({ id: 'a', isPresent: true, open: [{ jid, outcome: 'sent' }] });
    await old.cluster.claim('a', 'process');
    await old.cluster.commits.write(late);
    expect(await old.present()).toEqual(['a']);
    expect(await old.outcomes(jid)).toEqual(new Map([['a', 'sent']]));
    await next.cluster.claim('a', 'process');
    await finish(jid, 1);
    expect(await tags()).toEqual(['new a', 'new b', 'lost b', jid]);
  });

  test('a master whose session is gone cannot write, and the next leader adopts its minions and ends its runners', async () => {
    const {
      name,
      url,
      stores: [first],
      time,
    } = await masters(1);
    const second = await openPostgres(url);
    await first.cluster.claim('a', 'process');
    const runner = await helpersFor(first, time).addJob('running', ['host_master']);
    const living = await helpersFor(second, time).addJob('running', ['host_master']);
    await postgres.sql(
      `SELECT pg_terminate_backend(pid) FROM muster.seats WHERE seat = ${first.cluster.memberId}`,
      name,
    );
    await expect(first.write([presenceWrite(1, 'new', 'a')])).rejects.toMatchObject({ code: 'STORE_UNAVAILABLE' });
    await second.cluster.leading;
    await expect.poll(() => second.cluster.holds('a')).toBe(true);
    expect([...(await second.outcomes(runner)).values(), ...(await second.outcomes(living)).values()]).toEqual([
      'lost',
      'running',
    ]);
  });

  test('a minion without a key or open jobs is released', async () => {
    const {
      stores: [store],
      time,
    } = await masters(1);
    await Promise.all(['kept', 'forgotten'].map((id) => store.cluster.claim(id, 'process')));
    await store.write([keyWrite('kept', 'pem')]);
    await helpersFor(store, time).prune({});
    expect(['kept', 'forgotten'].map((id) => store.cluster.holds(id))).toEqual([true, false]);
  });
});
