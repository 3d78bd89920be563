import { isList, MusterError, str, type Value } from '@muster/values';
import type { Reach, Rights } from './rights.ts';

export interface TargetExpression {
  readonly tgt: Value;
  readonly tgt_type: string;
  readonly delimiter: string;
}

function searchesPillar({ tgt, tgt_type }: TargetExpression): boolean {
  const text = isList(tgt) ? tgt.map(str).join(' ') : str(tgt);
  const hasPattern = /[*?[]/;
  if (tgt_type === 'pillar') return hasPattern.test(text);
  if (tgt_type !== 'compound') return tgt_type === 'pillar_pcre';
  // A term may hold spaces, so all that follows its start counts.
  const term = /(?:^|[\s(])I.?@/su.exec(text);
  return /(?:^|[\s(])J.?@/su.test(text) || (term !== null && hasPattern.test(text.slice(term.index)));
}

/** Patterns could spell out a secret letter by letter, to someone who may not read it. */
export async function checkTarget(rights: Rights, target: TargetExpression): Promise<void> {
  if (searchesPillar(target) && !(await rights.reachOfFunction('pillar.items')).isAll) {
    throw new MusterError('NOT_ALLOWED', 'Only a user who may read every pillar may target pillar with a pattern');
  }
}

/** A job's target can name minions that are out of reach. It then shows as the list of the others. */
export function visibleTarget(
  { tgt, tgt_type }: Omit<TargetExpression, 'delimiter'>,
  minions: readonly string[],
  reach: Reach,
): Omit<TargetExpression, 'delimiter'> {
  const visible = minions.filter(reach.has);
  // A list can also name minions that have no key.
  const isHarmless = reach.isAll || (tgt_type !== 'list' && visible.length === minions.length);
  return isHarmless ? { tgt, tgt_type } : { tgt: visible, tgt_type: 'list' };
}
