// Some states have something to do in every run, such as a command without a condition, and so have the states that
// they trigger. This file tells those from the states that found the machine other than it should be.
import { isTruthy } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import type { Outcome } from './outcome.ts';
import type { Tallies } from './requisites.ts';

const CONDITIONS = ['onlyif', 'unless', 'creates'];

/** Whether nothing but routine has made the state's requisites of this kind fire. */
function isFiredByRoutine(tallies: Tallies, kinds: RegExp, sign: 'hasOwnChange' | 'hasOwnDoubt'): boolean {
  return [...tallies].every(([kind, groups]) => !kinds.test(kind) || !groups.some((tally) => tally[sign]));
}

/** `outcome` is that of the state's ordinary work, or of the reaction that followed it. A failure is never routine. */
export function isRoutine({ args }: Chunk, { result, cause }: Outcome, tallies: Tallies): boolean {
  if (result === false || cause === undefined) return false;
  const isCalledFor =
    cause === 'watch'
      ? isFiredByRoutine(tallies, /^watch/, 'hasOwnChange')
      : !CONDITIONS.some((name) => isTruthy(args.get(name) ?? null));
  return (
    isCalledFor &&
    isFiredByRoutine(tallies, /^onchanges/, 'hasOwnChange') &&
    isFiredByRoutine(tallies, /^(onfail|prereq$)/, 'hasOwnDoubt')
  );
}
