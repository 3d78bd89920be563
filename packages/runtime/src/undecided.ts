import { errorsOf } from '@muster/targeting';
import { repr, type Value } from '@muster/values';
import type { MinionRuntime } from './context.ts';

/** Why a minion's own data cannot tell whether a target selects it. */
export function whyUndecided({ grains, pillar }: Pick<MinionRuntime, 'grains' | 'pillar'>, target: Value): string {
  const errors = [grains, pillar].flatMap(errorsOf);
  return `the target ${repr(target)} depends on grains or pillar that are not known: ${errors.join('; ')}`;
}
