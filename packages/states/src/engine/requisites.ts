import type { Chunk } from '../compiler/chunks.ts';
import type { OrderingRequisite } from '../keywords.ts';
import { failure, hasChanges, type Outcome } from './outcome.ts';
import type { Step } from './schedule.ts';

/** How the states of one group ended. */
export interface Tally {
  readonly size: number;
  readonly failed: readonly Chunk[];
  /** Changed, and did not fail. */
  readonly changed: readonly Chunk[];
  /** Did not fail, and was not held back by a requisite of its own. */
  readonly succeeded: number;
  /** Would change, in a dry run. */
  readonly pending: number;
  /** Whether one of `changed` has a reason beyond routine. */
  readonly hasOwnChange: boolean;
  /** The same for those that failed or are pending. */
  readonly hasOwnDoubt: boolean;
}

export function tallyOf(ended: readonly (readonly [Chunk, Outcome])[]): Tally {
  const where = (test: (outcome: Outcome) => boolean): Chunk[] =>
    ended.filter(([, outcome]) => test(outcome)).map(([chunk]) => chunk);
  return {
    size: ended.length,
    failed: where(({ result }) => result === false),
    changed: where((outcome) => outcome.result !== false && hasChanges(outcome)),
    succeeded: where(({ result, skippedBy }) => result !== false && skippedBy !== 'requisite').length,
    pending: where(({ result, skippedBy }) => result === null && !skippedBy).length,
    hasOwnChange: ended.some(([, outcome]) => !outcome.isRoutine && outcome.result !== false && hasChanges(outcome)),
    hasOwnDoubt: ended.some(([, { isRoutine, result }]) => !isRoutine && result !== true),
  };
}

export type Tallies = ReadonlyMap<OrderingRequisite, readonly Tally[]>;

const FAILURES_SHOWN = 10;

const hasSuccess = ({ succeeded }: Tally): boolean => succeeded > 0;
const hasChange = ({ changed }: Tally): boolean => changed.length > 0;
/** A dry run cannot know that a change will succeed, so it shows the recovery too. */
const doubtful = ({ failed, pending }: Tally): number => failed.length + pending;

function failures(tallies: Tallies): Chunk[] {
  return [...tallies].flatMap(([kind, groups]) => {
    // To onchanges, a state that failed is one that did not change.
    const isForgiven = /^on(fail|changes)/.test(kind) || (kind.endsWith('_any') && groups.some(hasSuccess));
    return isForgiven ? [] : groups.flatMap(({ failed }) => failed.slice(0, FAILURES_SHOWN + 1));
  });
}

function reasonToSkip(tallies: Tallies): string | undefined {
  const of = (...kinds: OrderingRequisite[]): Tally[] =>
    kinds.flatMap((kind) => tallies.get(kind) ?? []).filter(({ size }) => size > 0);
  const prereqs = of('prereq');
  if (prereqs.length > 0)
    return prereqs.some(({ pending }) => pending > 0) ? undefined : 'none of its prereq states is going to change';
  const onchanges = of('onchanges', 'onchanges_any');
  const lacksFailure = (groups: Tally[]): boolean =>
    groups.length > 0 && groups.every((tally) => doubtful(tally) === 0);
  if (lacksFailure(of('onfail')) || lacksFailure(of('onfail_any'))) return 'none of its onfail states failed';
  if (of('onfail_all').some((tally) => doubtful(tally) < tally.size)) return 'not all of its onfail_all states failed';
  return onchanges.length > 0 && !onchanges.some(hasChange) ? 'none of its onchanges states changed' : undefined;
}

/** The outcome of a state whose requisites keep it from running. */
export function heldBack({ dangling }: Step, tallies: Tallies): Outcome | undefined {
  if (dangling.length > 0) return failure(['These requisites name no state of this run:', ...dangling].join('\n    '));
  const names = [...new Set(failures(tallies).map(({ sls, id }) => (sls ? `${sls}.${id}` : id)))];
  if (names.length > 0) {
    const more = names.length > FAILURES_SHOWN ? ' and more' : '';
    // Scripts and dashboards tell a cause from its consequences by these first words.
    return failure(`One or more requisite failed: ${names.slice(0, FAILURES_SHOWN).join(', ')}${more}`);
  }
  const reason = reasonToSkip(tallies);
  if (reason === undefined) return undefined;
  return {
    result: true,
    comment: `Not run, because ${reason}`,
    skippedBy: tallies.has('prereq') ? undefined : 'requisite',
  };
}

/** The watched states that changed, a list for each reference. */
export function watchedChanges(tallies: Tallies): (readonly Chunk[])[] {
  return [...(tallies.get('watch') ?? []), ...(tallies.get('watch_any') ?? [])]
    .filter(hasChange)
    .map(({ changed }) => changed);
}
