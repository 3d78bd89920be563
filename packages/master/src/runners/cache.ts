import { decode, MESSAGE_LIMITS, mineEntry } from '@muster/protocol';
import { type Dict, dict, MusterError, t, type Value } from '@muster/values';
import type { Fleet } from '../fleet.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Store, Write } from '../store/store.ts';
import { type Runner, type RunnerCall, runnerDefiner, targetParams } from './context.ts';

export interface CacheParts {
  readonly fleet: Pick<Fleet, 'resolve' | 'turns' | 'grainsOf' | 'clearGrains' | 'hasClearedGrains'>;
  readonly pillars: Pick<Pillars, 'copies'>;
  readonly store: Pick<Store, 'mine' | 'mineNames' | 'write'>;
}

type Context = CacheParts & RunnerCall;

const defineRunner = runnerDefiner<CacheParts>();

const clearParams = { ...targetParams, tgt: t.any.optional().about('The minions whose data is to be forgotten.') };

async function minesOf(ids: readonly string[], { store, fleet }: Context): Promise<Dict> {
  const [mines, takeTurn]: [Dict, ReturnType<Fleet['turns']>] = [new Map(), fleet.turns()];
  let bytes = 0;
  for (const id of ids) {
    const values = dict();
    for (const name of await takeTurn(() => store.mineNames(id))) {
      const stored = (await store.mine(name, [id])).get(id);
      if (!stored) continue;
      bytes += stored.length;
      if (bytes > MESSAGE_LIMITS.bytes)
        throw new MusterError('LIMIT_EXCEEDED', `These mines are over ${MESSAGE_LIMITS.bytes} bytes. Ask for fewer`);
      values.set(name, await takeTurn(() => mineEntry.read(decode(stored)).value));
    }
    mines.set(id, values);
  }
  return mines;
}

type Part = 'grains' | 'pillar' | 'mine';

async function clear(
  parts: readonly Part[],
  { tgt, tgt_type, name }: { tgt: Value | undefined; tgt_type: string; name?: string },
  { fleet, pillars, store, setRetcode }: Context,
): Promise<Value> {
  if (tgt === undefined) {
    setRetcode(1);
    return false;
  }
  const { minions, undecided } = await fleet.resolve({ tgt, tgt_type });
  for (const id of minions) {
    if (parts.includes('grains')) fleet.clearGrains(id);
    if (parts.includes('pillar')) pillars.copies.clear(id);
  }
  if (parts.includes('mine')) await store.write(minions.map((id): Write => ({ op: 'forgetMine', id, name })));
  if (undecided.length === 0) return true;
  setRetcode(1);
  return `Cleared for ${minions.length} minions. The target is undecided for ${undecided.join(', ')}`;
}

function clearer(name: string, what: string, parts: readonly Part[]): Runner<CacheParts> {
  return defineRunner({
    name: `cache.clear_${name}`,
    summary: `Forget minions' ${what}, until they are next sent or compiled.`,
    example: 'web1',
    params: clearParams,
    run: (target, context) => clear(parts, target, context),
  });
}

/** What the master remembers of its minions. */
export const cacheRunners: Runner<CacheParts>[] = [
  defineRunner({
    name: 'cache.grains',
    summary: 'Give the grains that each minion last reported, whether or not it is present.',
    example: "'web*'",
    params: targetParams,
    async run(target, { fleet }) {
      const { minions } = await fleet.resolve(target);
      return new Map(minions.map((id) => [id, (!fleet.hasClearedGrains(id) && fleet.grainsOf(id)) || dict()]));
    },
  }),
  defineRunner({
    name: 'cache.pillar',
    hasSecretReturn: true,
    summary: 'Give the last good pillar that was compiled for each minion, with decrypted values hidden.',
    example: "'web*'",
    params: targetParams,
    run: async (target, { fleet, pillars }) =>
      pillars.copies.read((await fleet.resolve(target)).minions, fleet.turns()),
  }),
  defineRunner({
    name: 'cache.mine',
    hasSecretReturn: true,
    summary: 'Give all that each minion has in the mine.',
    example: "'web*'",
    params: targetParams,
    run: async (target, context) => minesOf((await context.fleet.resolve(target)).minions, context),
  }),
  clearer('grains', 'grains', ['grains']),
  clearer('pillar', 'pillars', ['pillar']),
  clearer('mine', 'entries in the mine', ['mine']),
  clearer('all', 'grains, pillars and entries in the mine', ['grains', 'pillar', 'mine']),
  defineRunner({
    name: 'cache.clear_mine_func',
    summary: "Forget one of minions' entries in the mine.",
    example: "'web*' clear_mine_func_flag=network.ip_addrs",
    params: { ...clearParams, clear_mine_func_flag: t.text.about("The entry's name.") },
    run: ({ clear_mine_func_flag: name, ...target }, context) => clear(['mine'], { ...target, name }, context),
  }),
  defineRunner({
    name: 'match.compound_matches',
    summary: "Give a minion's id under `res` if a compound target selects it, and otherwise False.",
    example: "'G@role:db and not web*' db1",
    params: {
      expr: t.any.about('Text, or a list of its words. Values of the pillar match only as they are, not by a pattern.'),
      minion_id: t.text,
    },
    async run({ expr, minion_id: id }, { fleet, setRetcode }) {
      const within = [{ tgt: expr, tgt_type: 'compound' }];
      const { minions, undecided } = await fleet.resolve({
        tgt: [id],
        tgt_type: 'list',
        within,
        isExactOnPillar: true,
      });
      if (undecided.length === 0) return { res: minions.includes(id) && id };
      setRetcode(1);
      return { res: false, comment: `Undecided: the grains or pillar of ${id} that the target needs are unknown` };
    },
  }),
];
