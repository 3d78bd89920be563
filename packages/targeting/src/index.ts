// This package decides which minions a target selects. `compileTarget` parses a glob, list, grain, pillar, subnet,
// nodegroup or compound target once, and the result is then matched against each minion. The verdict is true, false, or
// undefined when it depends on grains or pillar that are missing, failed or masked, so that `not` never selects a
// minion by accident. `Judge` matches several targets together under a time limit, since a pattern can be made to run
// for ever.
export { compileTarget, TARGET_TYPES, type TargetOptions } from './compile.ts';
export { type Condition, Judge, type WrittenTarget } from './condition.ts';
export { ERRORS, errorsOf, hasErrors } from './data.ts';
export type { Minion, PillarTerm, Target, Verdict } from './target.ts';
