export { compileTarget, TARGET_TYPES, type TargetOptions } from './compile.ts';
export { type DataMatchOptions, matchesData } from './data.ts';
export type { Minion, Target } from './target.ts';
export { withinTime } from './time-limit.ts';
