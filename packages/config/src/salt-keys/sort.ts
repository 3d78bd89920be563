import { once } from '@muster/values';
import { MASTER_OPTIONS } from '../master-options.ts';
import { MINION_OPTIONS } from '../minion-options.ts';
import type { Role } from '../settings.ts';
import { HARMLESS } from './harmless.ts';
import { type RefusedKeys, refusedKeys } from './refused.ts';

/** What becomes of one of Salt's options. `elsewhere` is for one that in Salt, too, only the other role reads. */
export type Verdict =
  | { readonly kind: 'obeyed' | 'elsewhere' }
  | { readonly kind: 'harmless'; readonly reason: string }
  | ({ readonly kind: 'refused' } & RefusedKeys);

export function namesIn(list: string): string[] {
  return list.trim().split(/\s+/);
}

/** Later entries replace earlier ones, so a refusal wins over harmlessness. */
function sorted(role: Role): ReadonlyMap<string, Verdict> {
  const [own, other] = role === 'master' ? [MASTER_OPTIONS, MINION_OPTIONS] : [MINION_OPTIONS, MASTER_OPTIONS];
  const foreignScopes = role === 'master' ? ['minion'] : ['master', 'salt_minions'];
  const isForeign = ({ scope = '' }: { scope?: string }): boolean => foreignScopes.includes(scope);
  const refused = refusedKeys();
  const verdicts = new Map<string, Verdict>();
  const give = (keys: readonly string[], verdict: Verdict): void => {
    for (const key of keys) verdicts.set(key, verdict);
  };
  give([...Object.keys(other), ...refused.filter(isForeign).flatMap(({ keys }) => namesIn(keys))], {
    kind: 'elsewhere',
  });
  for (const { keys, reason, role: only = role } of HARMLESS) {
    if (only === role) give(namesIn(keys), { kind: 'harmless', reason });
  }
  for (const row of refused) if (!isForeign(row)) give(namesIn(row.keys), { kind: 'refused', ...row });
  give(Object.keys(own), { kind: 'obeyed' });
  return verdicts;
}

/** By role, the verdict on each option that Salt or Muster has. */
export const VERDICTS: Readonly<Record<Role, () => ReadonlyMap<string, Verdict>>> = {
  master: /* @__PURE__ */ once(() => sorted('master')),
  minion: /* @__PURE__ */ once(() => sorted('minion')),
};
