export { compileTarget, TARGET_TYPES, type TargetOptions } from './compile.ts';
export { type Condition, Judge, type WrittenTarget } from './condition.ts';
export { ERRORS, errorsOf, hasErrors } from './data.ts';
export type { Minion, PillarTerm, Target, Verdict } from './target.ts';
