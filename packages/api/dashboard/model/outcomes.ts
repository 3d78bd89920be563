import type { Counts, Json, MinionOutcome, Outcome } from '../server/answers.ts';
import { isObject } from '../server/json.ts';
import { statesIn } from './states.ts';

interface Meaning {
  readonly label: string;
  readonly tone: string;
  /** Stands in for a result. */
  readonly explanation?: string;
  readonly canChange?: boolean;
}

/** In the order in which they are shown: what went wrong comes first. */
export const OUTCOMES: Record<Outcome, Meaning> = {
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
export const OUTCOME_ORDER = Object.keys(OUTCOMES) as Outcome[];

export interface Group extends Omit<MinionOutcome, 'id'> {
  readonly key: string;
  readonly ids: string[];
}

function withSortedKeys(_key: string, value: Json): Json {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** Two state runs are the same if they differ only in their timing and their process ids. */
function identityOf({ outcome, result }: MinionOutcome): string {
  const states = statesIn(result?.return)?.map(({ key, fun, verdict, comment, changes }) => {
    const lasting = fun.startsWith('cmd.') && isObject(changes) ? { ...changes, pid: null } : changes;
    return [key, verdict, comment, lasting];
  });
  return JSON.stringify([outcome, result?.retcode, states ?? result?.return], withSortedKeys);
}

/** A running job is grouped again with each page, so identities are kept. */
const identities = new WeakMap<MinionOutcome, string>();

export function groupOutcomes(outcomes: readonly MinionOutcome[]): Group[] {
  const groups = new Map<string, Group>();
  for (const each of outcomes) {
    const key = identities.get(each) ?? identityOf(each);
    identities.set(each, key);
    const group = groups.get(key) ?? { key, outcome: each.outcome, result: each.result, ids: [] };
    group.ids.push(each.id);
    groups.set(key, group);
  }
  for (const { ids } of groups.values()) ids.sort();
  const rank = ({ outcome }: Group) => OUTCOME_ORDER.indexOf(outcome);
  return [...groups.values()].sort((a, b) => rank(a) - rank(b) || b.ids.length - a.ids.length);
}

export function countOutcomes(outcomes: readonly MinionOutcome[]): Counts {
  const counts: Counts = {};
  for (const { outcome } of outcomes) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return counts;
}
