import { MASK, silentLogger } from '@muster/config';
import { decode, encode } from '@muster/protocol';
import { compileTarget } from '@muster/targeting';
import { dict, float, tuple } from '@muster/values';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Fleet } from '../src/fleet.ts';
import { PillarCopies } from '../src/pillar/copies.ts';
import { OUTLINE_BYTES, outlineOf } from '../src/pillar/outline.ts';
import { prepare } from '../src/pillar/prepared.ts';
import { openSqlite } from './stores.ts';
import { temporaryFolder } from './support.ts';

const LARGE = 'x'.repeat(OUTLINE_BYTES);
const filler = (count: number) => Array.from({ length: count }, (_, n) => [`filler${n}`, n] as const);

/** A master that has just started on a store with these copies. */
async function startWith(pillars: Map<string, unknown>, store = openSqlite(`${temporaryFolder()}/store`)) {
  await store.write([...pillars].map(([id, pillar]) => ({ op: 'pillar', id, pillar: encode(pillar) })));
  const keyRing = { onChange() {}, isAccepted: () => true, acceptedIds: () => [...pillars.keys()] };
  const copies = await PillarCopies.load({ store, keyRing, log: silentLogger });
  const fleet = new Fleet(keyRing, store, { copies }, dict(), []);
  const reads = vi.spyOn(store, 'pillarsOf');
  return {
    store,
    fleet,
    select: async (tgt, tgt_type = 'pillar') => (await fleet.resolve({ tgt, tgt_type })).minions,
    compile: (id, pillar) =>
      copies.remember(id, prepare({ pillar: dict(pillar), secrets: [], options: dict() }, true), copies.nextTurn()),
    /** The copies that have been read from the store since the last call. */
    takeReads: () => reads.mock.calls.splice(0).flat(2),
  };
}

test('outlines, shared parts and kept verdicts decide as the whole pillar does', async () => {
  const key = fc.constantFrom('a', 'a', 'b', 'b', 'c', 1, true, MASK, '*', 'a:b', '', '_errors');
  const leaf = fc.constantFrom('a', 'b', 'c', 'a:b', 1, 0, null, float(1), MASK, `a${MASK}`, LARGE, Buffer.from('a'));
  const { map } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, leaf, tie('map'), tie('map'), tie('list'), tie('list').map(tuple)),
    list: fc.array(tie('value'), { maxLength: 2 }),
    map: fc
      .tuple(fc.array(fc.tuple(key, tie('value')), { maxLength: 4 }), fc.constantFrom(0, 0, 0, 0, 0, 500))
      .map(([entries, more]) => new Map([...filler(more), ...entries])),
  }));
  const word = fc.constantFrom('a', 'a', 'a', 'b', 'b', 'c', '1', '0', 'true', '*', 'x*', '', 'a:b', 'filler499');
  const target = fc.record({
    words: fc.array(word, { minLength: 2, maxLength: 4 }),
    delimiter: fc.constantFrom(':', ':', ':', '|', '*'),
    tgt_type: fc.constantFrom('pillar', 'pillar', 'pillar_exact', 'pillar_pcre'),
  });
  const given = fc.sample(map, { seed: 1, numRuns: 40 });
  // Each has a twin, which shares all its large parts.
  const all = [...given, ...given.map((pillar) => new Map(pillar).set('c', 'b'))];
  const pillars = new Map(all.map((pillar, n) => [`m${n}`, decode(encode(pillar))]));
  for (const pillar of all) expect(outlineOf(encode(pillar)).bytes.length).toBeLessThanOrEqual(OUTLINE_BYTES);
  const { fleet } = await startWith(pillars);
  const seen = new Set();
  for (const { words, delimiter, tgt_type } of fc.sample(target, { seed: 2, numRuns: 120 })) {
    const tgt = words.join(delimiter);
    if (tgt_type === 'pillar_pcre' && tgt.includes('*')) continue;
    const whole = compileTarget(tgt, tgt_type, { delimiter });
    const expected = [...pillars].map(([id, pillar]) => whole.matches({ id, pillar, pillarMask: MASK }));
    const { minions, undecided } = await fleet.resolve({ tgt, tgt_type, delimiter });
    const verdicts = [...pillars.keys()].map((id) => (undecided.includes(id) ? undefined : minions.includes(id)));
    expect({ tgt, tgt_type, verdicts }).toEqual({ tgt, tgt_type, verdicts: expected });
    for (const verdict of verdicts) seen.add(verdict);
  }
  expect(seen.size).toBe(3);
});

test('a large pillar is read only where nothing that is known decides', async () => {
  const pillarOf = (role, shell) => ({ role, users: new Map([...filler(1000), ['bob', { shell }]]) });
  const ids = Array.from({ length: 400 }, (_, n) => `m${n}`);
  const master = await startWith(new Map(ids.map((id, n) => [id, pillarOf(n < 2 ? 'web' : 'db', 'sh')])));
  expect([await master.select('m1 and I@role:web', 'compound'), master.takeReads()]).toEqual([['m1'], ['m1']]);
  expect([await master.select('role:web'), master.takeReads().length]).toEqual([['m0', 'm1'], 399]);
  expect([await master.select('role:w.b', 'pillar_pcre'), master.takeReads()]).toEqual([['m0', 'm1'], []]);

  expect(await master.select('users:bob:shell:bash')).toEqual([]);
  expect(master.takeReads().length).toBeLessThan(ids.length);
  master.compile('m7', pillarOf('db', 'bash'));
  master.compile('m8', pillarOf('db', 'sh'));
  await master.store.write([]);
  expect([await master.select('users:bob:shell:bash'), master.takeReads()]).toEqual([['m7'], ['m7']]);
});

test('a pillar that changes while the target is being matched is matched again', async () => {
  const master = await startWith(new Map(['a', 'b'].map((id) => [id, { role: 'web', LARGE }])));
  const selecting = master.select('role:web');
  master.compile('a', { role: 'db', LARGE });
  expect(await selecting).toEqual(['b']);
});

test('a copy that the store has refused is matched all the same, and stored later', async () => {
  const master = await startWith(new Map([['a', { text: `old${LARGE}` }]]));
  await master.select('text:old*');
  vi.spyOn(master.store, 'write').mockRejectedValueOnce(new Error('the disk is full'));
  master.compile('a', { text: `new${LARGE}` });
  expect([await master.select('text:old*'), await master.select('text:new*')]).toEqual([[], ['a']]);
  const stored = async () => decode((await master.store.pillarsOf(['a'])).get('a')).get('text');
  await expect.poll(stored).toBe(`new${LARGE}`);
});

test("another master's copy that is read before its notice comes does not decide for other minions", async () => {
  const master = await startWith(new Map(['a', 'b'].map((id) => [id, { role: 'web', text: `old${LARGE}` }])));
  await master.select('role:web');
  await master.store.write([{ op: 'pillar', id: 'a', pillar: encode({ role: 'web', text: `new${LARGE}` }) }]);
  expect(await master.select('text:new*')).toEqual(['a']);
});
