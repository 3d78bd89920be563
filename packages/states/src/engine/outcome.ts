import { type Dict, dict, float, isDict, isList, isSwitchedOn, isTruthy, type Value } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import type { Change } from '../definition.ts';

/** What came of one state. */
export interface Outcome {
  /** None when a dry run expects changes, or the configuration keeps the state from running. */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes?: Value | undefined;
  /** `changes` is a preview that the result gives as `pchanges`. */
  readonly isPreviewAside?: boolean | undefined;
  readonly warnings?: readonly string[] | undefined;
  /** The name after its slot was filled. */
  readonly name?: Value | undefined;
  /** It comes from a reaction to `watch`, which followed the state's ordinary work. */
  readonly isReaction?: boolean;
  /** As its plan gave it. */
  readonly cause?: Change<unknown>['cause'];
  /** In a dry run, its report comes from `rehearse`. */
  readonly isRehearsed?: boolean;
  /** It would come out like this on a machine that is as it should be, and so is no sign of drift. */
  readonly isRoutine?: boolean;
  /** It failed without running, since `state.disable` names it. */
  readonly isDisabled?: boolean;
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

/** What `no_log` leaves of a value: its shape. */
function blanked(value: Value): Value {
  if (isDict(value)) return new Map([...value].map(([key, member]) => [key, blanked(member)]));
  if (isList(value)) return value.map(blanked);
  return value === null || value === '' || typeof value === 'boolean' ? value : '**********';
}

/** In Salt's shape. */
export function resultOf(chunk: Chunk, outcome: Outcome, { number, startedAt, milliseconds }: Timing): Dict {
  const shown = isSwitchedOn(chunk.args.get('no_log')) ? blanked : (value: Value): Value => value;
  const changes = shown(outcome.changes ?? dict());
  return dict({
    name: shown(outcome.name ?? chunk.name),
    changes: outcome.isPreviewAside ? dict() : changes,
    pchanges: outcome.isPreviewAside && hasChanges(outcome) ? changes : undefined,
    result: outcome.result,
    comment: shown(outcome.comment),
    warnings: outcome.warnings?.length ? [...outcome.warnings] : undefined,
    skip_watch: outcome.skippedBy === 'condition' || undefined,
    __state_ran__: outcome.skippedBy === 'requisite' ? false : undefined,
    __parallel__: isSwitchedOn(chunk.args.get('parallel')) || undefined,
    __sls__: chunk.sls ?? null,
    __run_num__: number,
    start_time: timeOfDay(startedAt),
    duration: float(Math.round(milliseconds * 1000) / 1000),
    __id__: chunk.id,
  });
}
