import type { JobOrder } from '@muster/protocol';
import { OWN_JOB } from './execute.ts';
import type { Lane } from './turns.ts';

const NEEDS_NO_PILLAR = /^(test|grains|key|saltutil)\./;
const ENDS_JOBS = /^saltutil\.(kill|term|signal)_/;

/** The queue in which a job waits. `isQuick` says whether a function may run in the daemon. */
export function laneOf({ calls, tgt_type, tgt, schedule, yields }: JobOrder, isQuick: (fun: string) => boolean): Lane {
  const all = (pattern: RegExp): boolean => calls.every(({ fun }) => pattern.test(fun));
  if (yields) return 'yielding';
  if (tgt_type === OWN_JOB) return schedule === undefined && tgt === null ? 'urgent' : 'process';
  if (calls.every(({ fun }) => isQuick(fun))) return all(NEEDS_NO_PILLAR) ? 'quick' : 'pillar';
  return all(ENDS_JOBS) ? 'urgent' : 'process';
}
