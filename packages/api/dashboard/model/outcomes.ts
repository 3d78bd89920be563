import type { Counts, Job, JobResult, MinionOutcome, Outcome } from '../server/answers.ts';
import { returnOf } from './commands.ts';
import { bySize, likenessOf } from './likeness.ts';
import { groupBy } from './lists.ts';
import { isEmpty, verdictsIn, withoutUnchanged } from './states.ts';
import { compareText } from './words.ts';

/** A dry run that went well has changed nothing, so it never reads as "succeeded". */
export type ShownOutcome = Outcome | 'would_change' | 'no_change' | 'previewed';

interface Meaning {
  readonly label: string;
  readonly tone: string;
  /** Stands in for a result. */
  readonly explanation?: string;
  readonly canChange?: boolean;
}

/** In the order in which they are shown: what went wrong comes first. */
export const OUTCOMES: Record<ShownOutcome, Meaning> = {
  failed: { label: 'failed', tone: 'bad' },
  interrupted: { label: 'interrupted', tone: 'bad' },
  lost: {
    label: 'lost',
    tone: 'bad',
    explanation: 'Went away during the job, which may have run. A late result will show here.',
    canChange: true,
  },
  no_key: {
    label: 'without a key',
    tone: 'bad',
    explanation: 'The target names an id that has no accepted key. Check its spelling. Nothing was sent.',
  },
  undecided: {
    label: 'undecided',
    tone: 'bad',
    explanation: 'Its grains or pillar are unknown, so nobody can tell whether the target holds. The job did not run.',
  },
  would_change: { label: 'would change', tone: 'warn' },
  no_change: { label: 'with nothing to change', tone: 'idle', explanation: 'Every state is as it should be.' },
  previewed: { label: 'previewed', tone: 'idle' },
  returned: { label: 'succeeded', tone: 'good' },
  running: { label: 'running', tone: 'busy', explanation: 'The job is running.', canChange: true },
  queued: { label: 'queued', tone: 'busy', explanation: 'Waits for its turn on the minion.', canChange: true },
  sent: { label: 'sent', tone: 'busy', explanation: 'Sent, and not yet acknowledged.', canChange: true },
  waiting: { label: 'waiting', tone: 'busy', explanation: 'Waits for its turn in a rollout.', canChange: true },
  not_started: {
    label: 'not started',
    tone: 'warn',
    explanation: 'The rollout halted before its turn. The job did not run.',
  },
  held: { label: 'held', tone: 'warn', explanation: 'Absent. The job is held for its return.', canChange: true },
  not_connected: { label: 'not connected', tone: 'warn', explanation: 'Not present, so nothing was sent.' },
  not_delivered: { label: 'not delivered', tone: 'warn', explanation: 'Never took the job. It did not run.' },
  expired: { label: 'expired', tone: 'warn', explanation: 'Did not come back in time. The job did not run.' },
  not_matched: {
    label: 'not matched',
    tone: 'warn',
    explanation: "On delivery, or by the minion's own data, the target did not hold. The job did not run.",
  },
};
const ORDER = Object.keys(OUTCOMES);

/** Whether the job may still run on such a minion. */
export const isOpen = (outcome: ShownOutcome): boolean => outcome !== 'lost' && OUTCOMES[outcome].canChange === true;

export const onlyPretends = ({ dry_run, mock }: Job): boolean => Boolean(dry_run || mock);

/** For a list of jobs, which has no results to tell what a dry run found. */
export function shownCounts(job: Job & { counts: Counts }): Partial<Record<ShownOutcome, number>> {
  const { returned, ...others } = job.counts;
  return onlyPretends(job) ? { ...others, previewed: returned } : job.counts;
}

function shownOutcome(job: Job, { outcome, result }: MinionOutcome): ShownOutcome {
  if (outcome !== 'returned' || !result) return outcome;
  const verdicts = verdictsIn(returnOf(job, result));
  // A minion's own `test: True` makes a dry run of a job that did not ask for one.
  if (verdicts.includes('would_change') && !verdicts.includes('changed')) return 'would_change';
  if (!onlyPretends(job)) return outcome;
  if (job.mock || verdicts.length === 0) return 'previewed';
  return verdicts.every((verdict) => verdict === 'unchanged') ? 'no_change' : 'would_change';
}

/** How a job went, on any number of minions alike. */
export interface Ending {
  readonly key: number;
  readonly outcome: ShownOutcome;
  readonly result?: JobResult;
}

/** Gives one object for all outcomes that are alike, so that 5,000 equal results are kept once. */
export function endingFinder(): (job: Job, outcome: MinionOutcome) => Ending {
  const known = new Map<string, Ending>();
  return (job, each) => {
    const { outcome, result } = each;
    const whole = result && returnOf(job, result);
    // As in `salt --plan`, minions that would change alike belong together, whatever other states they have.
    const value = job.plan && whole ? withoutUnchanged(whole) : (whole ?? null);
    const likeness = `${outcome} ${result?.retcode} ${likenessOf(value)}`;
    const ending = known.get(likeness) ?? {
      key: known.size,
      outcome: shownOutcome(job, each),
      result:
        result && !(job.plan && outcome === 'returned' && isEmpty(value)) ? { ...result, return: value } : undefined,
    };
    known.set(likeness, ending);
    return ending;
  };
}

export interface Group extends Ending {
  readonly ids: string[];
}

export function groupEndings(endings: Iterable<readonly [string, Ending]>): Group[] {
  const groups = [...groupBy(endings, ([, ending]) => ending)].map(([ending, members]) => ({
    ...ending,
    ids: members.map(([id]) => id).sort(compareText),
  }));
  return groups.sort((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome) || bySize(a, b));
}
