import { type Dict, dict, float, isTruthy, type Value } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';

/** What came of one state. */
export interface Outcome {
  /** None when a dry run expects changes, or the configuration keeps the state from running. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes?: Value | undefined;
  readonly warnings?: readonly string[] | undefined;
  /** The name after its slot was filled. */
  readonly name?: Value | undefined;
  readonly skippedBy?: 'condition' | 'requisite' | 'configuration' | undefined;
}

export function failure(comment: string): Outcome {
  return { result: false, comment };
}

export function hasChanges({ changes }: Outcome): boolean {
  return isTruthy(changes ?? null);
}

export interface Timing {
  readonly number: number;
  readonly startedAt: Date;
  readonly milliseconds: number;
}

function timeOfDay(date: Date): string {
  const clock = [date.getHours(), date.getMinutes(), date.getSeconds()].map((part) => String(part).padStart(2, '0'));
  return `${clock.join(':')}.${String(date.getMilliseconds()).padStart(3, '0')}000`;
}

/** In Salt's shape. */
export function resultOf(chunk: Chunk, outcome: Outcome, { number, startedAt, milliseconds }: Timing): Dict {
  return dict({
    name: outcome.name ?? chunk.name,
    changes: outcome.changes ?? {},
    result: outcome.result,
    comment: outcome.comment,
    warnings: outcome.warnings?.length ? [...outcome.warnings] : undefined,
    skip_watch: outcome.skippedBy === 'condition' || undefined,
    __state_ran__: outcome.skippedBy === 'requisite' ? false : undefined,
    __sls__: chunk.sls ?? null,
    __run_num__: number,
    start_time: timeOfDay(startedAt),
    duration: float(Math.round(milliseconds * 1000) / 1000),
    __id__: chunk.id,
  });
}
