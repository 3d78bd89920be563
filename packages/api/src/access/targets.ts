import { isList, MusterError, str, type Value } from '@muster/values';
import type { Rights } from './rights.ts';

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
