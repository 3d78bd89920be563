export { type CallerOptions, type LocalCaller, openCaller } from './caller.ts';
export { type Minion, type MinionOptions, startMinion } from './daemon.ts';
export { runJobProcess } from './job-process.ts';
export { minionOwnedPaths } from './keys.ts';
