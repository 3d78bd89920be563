import { expect, test } from 'vitest';
import { Audit } from '../src/audit/audit.ts';
import { auditRow, bodyOf } from '../src/audit/entries.ts';
import { AuditPruner } from '../src/audit/pruner.ts';
import { searchAudit } from '../src/audit/search.ts';
import { forEachStore, openSqlite } from './stores.ts';
import { temporaryFolder } from './support.ts';

const entry = (kind, fields = {}) => ({ op: 'audit', ...auditRow(kind, { user: 'ada' }, fields) });

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

const read = (store, fields = {}) => all(searchAudit(store.audit, { after: 0, fields }));

forEachStore((open) => {
  test("the trail outlives the jobs, goes into a copy, and lists a large fleet's machines whole", async () => {
    const { store, time, prune } = await open();
    const minions = Array.from({ length: 10_000 }, (_, index) => `machine-${index}`);
    await store.write([entry('login'), entry('job', { minions })]);
    time.now += 3_600_000;
    await prune({ jobsBefore: time.now, eventsBefore: time.now, maxBytes: 0 });
    const path = `${temporaryFolder()}/copy`;
    await store.copyTo(path);
    for (const each of [store, openSqlite(path)])
      expect((await read(each, { minions: ['machine-9999'] })).map((found) => found.get('minions'))).toEqual([minions]);
  });

  test('a flood of refusals evicts only refusals, and numbers go on after all has expired', async () => {
    const { store, time } = await open();
    const pruner = new AuditPruner(store.audit);
    await store.write([entry('job'), ...Array.from({ length: 2500 }, () => entry('refusal'))]);
    await all(pruner.prune({ before: 0, maxBytes: 16 * 12_000 }));
    const kept = await read(store);
    expect([kept[0].get('kind'), kept.at(-1).get('id')]).toEqual(['job', 2501]);
    expect(kept.length).toBeGreaterThan(90);
    expect(kept.length).toBeLessThan(120);

    await all(pruner.prune({ before: time.now + 1, maxBytes: Number.POSITIVE_INFINITY }));
    await store.write([entry('login')]);
    expect((await read(store)).map((found) => found.get('id'))).toEqual([2501, 2502]);
  });
});

test('refusals past the limits are counted, and each is masked and short', () => {
  const [rows, time] = [[], { now: 0 }];
  const audit = new Audit({ record: (writes) => rows.push(...writes) }, { steady: () => time.now });
  const calls = [{ fun: 'cmd.run', arg: ['password=hunter22', 'x'.repeat(100_000)] }];
  const refuse = (origin) => audit.record({ kind: 'refusal', user: 'eve', origin, calls });
  for (let count = 0; count < 1000; count++) refuse('api 192.0.2.1');
  expect(rows).toHaveLength(60);
  expect(bodyOf(rows[0].entry).get('arg')).toMatch(/^(?!.*hunter22).{2000,2100}$/);
  for (let count = 0; count < 1000; count++) refuse(`api 2001:db8::${count}`);
  audit.record({ kind: 'login', user: 'ada', origin: 'api 192.0.2.1' });
  expect(rows).toHaveLength(601);

  time.now += 60_000;
  audit.tick();
  const counts = rows.slice(601).map((row) => bodyOf(row.entry).get('count'));
  expect([counts.length, counts[0], counts.reduce((sum, count) => sum + count)]).toEqual([101, 940, 1400]);
});
