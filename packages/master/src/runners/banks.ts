// Salt's cache as a place for values of one's own. A bank is a path, and the set of its entries names its keys, and
// with a final slash the banks below it. Each value is a mark.
import { decode, encode } from '@muster/protocol';
import { unsupported } from '@muster/runtime';
import { dict, MusterError, t } from '@muster/values';
import type { Store } from '../store/store.ts';
import type { StoredSets } from '../store/stored-set.ts';
import { type Runner, runnerDefiner } from './context.ts';

export interface BankParts {
  readonly sets: StoredSets;
  readonly store: Pick<Store, 'mark'>;
}

const defineRunner = runnerDefiner<BankParts>();

const MAX_VALUE_BYTES = 8 * 1024 * 1024;
/** Where Salt keeps its own data. An empty answer for one of these would be taken for the truth. */
const SALTS_BANKS = ['minions', 'grains', 'pillar', 'mine', 'keys', 'denied_keys', 'tokens', 'jobs'];

const key = t.text.refined('a name of up to 200 characters, without a slash', (name) =>
  /^[^/]{1,200}$/.test(name) ? name : undefined,
);
const bank = t.text.refined('a path of up to 200 characters', (path) => {
  const steps = path.split('/').filter(Boolean);
  if (SALTS_BANKS.includes(steps[0] ?? ''))
    throw new MusterError(
      'NOT_SUPPORTED',
      `The bank ${steps[0]} is Salt's own. See cache.grains, cache.pillar and cache.mine`,
    );
  return steps.length > 0 && path.length <= 200 ? steps : undefined;
});
const cachedir = unsupported();

const markOf = (steps: readonly string[], name: string): string => `bank ${JSON.stringify([...steps, name])}`;

/** Says whether there was anything to remove. */
async function flush(sets: StoredSets, steps: readonly string[], only?: string): Promise<boolean> {
  return sets.use(['bank', ...steps], async (set) => {
    let found = false;
    for (const entry of only === undefined ? await set.first() : [only]) {
      if (!(await set.delete(entry))) continue;
      found = true;
      if (entry.endsWith('/')) await flush(sets, [...steps, entry.slice(0, -1)]);
      else set.writes.push({ op: 'mark', name: markOf(steps, entry), value: undefined });
    }
    return found;
  });
}

export const bankRunners: Runner<BankParts>[] = [
  defineRunner({
    name: 'cache.store',
    summary: "Keep a value in the master's store, under a key of a bank.",
    example: "deploys/shop release '{number: 7}'",
    params: { bank, key, data: t.any.unlisted(), cachedir },
    async run({ bank: steps, key, data }, { sets }) {
      const bytes = encode(data);
      if (bytes.length > MAX_VALUE_BYTES)
        throw new MusterError('LIMIT_EXCEEDED', `The value is over ${MAX_VALUE_BYTES} bytes`);
      for (const [depth, step] of steps.entries())
        await sets.use(['bank', ...steps.slice(0, depth)], (set) => set.add(`${step}/`));
      await sets.use(['bank', ...steps], async (set) => {
        await set.add(key);
        set.writes.push({ op: 'mark', name: markOf(steps, key), value: bytes.toString('base64') });
      });
      return null;
    },
  }),
  defineRunner({
    name: 'cache.fetch',
    hasSecretReturn: true,
    summary: 'Give a value that cache.store has kept, or an empty dictionary.',
    example: 'deploys/shop release',
    params: { bank, key, cachedir },
    async run({ bank: steps, key }, { store }) {
      const stored = await store.mark(markOf(steps, key));
      return stored === undefined ? dict() : decode(Buffer.from(stored, 'base64'));
    },
  }),
  defineRunner({
    name: 'cache.list',
    summary: 'List the keys of a bank, and the banks below it.',
    params: { bank, cachedir },
    async run({ bank: steps }, { sets }) {
      const entries = await sets.use(['bank', ...steps], (set) => set.first());
      return entries.map((entry) => entry.replace(/\/$/, '')).sort();
    },
  }),
  defineRunner({
    name: 'cache.flush',
    summary: 'Remove a key of a bank, or the whole bank. Say whether it was there.',
    params: { bank, key: key.optional(), cachedir },
    run: ({ bank: steps, key }, { sets }) =>
      key === undefined ? flush(sets, steps.slice(0, -1), `${steps.at(-1)}/`) : flush(sets, steps, key),
  }),
];
