// Searches the stored jobs as one user sees them. The cheap questions come first: those about the job itself, then those
// that the master answers by counting, and last those that need the outcome of each minion.
import type { Rights } from '@muster/access';
import type { StoredJob } from '@muster/protocol';
import { globMatcher, isList, str } from '@muster/values';
import { argumentsText } from '../commands/command-line.ts';
import type { ApiParts } from '../context.ts';
import { type FoundJob, viewJob } from './visible.ts';

export const JOB_KINDS = ['plan', 'rollout'] as const;
/** The ids of a list target that had no accepted key count as this outcome, as they do in `salt`. */
export const NO_KEY = 'no_key';

/** A page ends after this long, however short it is. */
const SEARCH_MS = 1000;

export interface Search {
  readonly before?: string | undefined;
  readonly limit: number;
  readonly minion?: string | undefined;
  readonly minions?: string | undefined;
  readonly fun: string;
  readonly find?: string | undefined;
  readonly outcome?: readonly string[] | undefined;
  readonly kind?: readonly (typeof JOB_KINDS)[number][] | undefined;
  leavesOut?(job: StoredJob): boolean;
}

export interface ListedJob extends Omit<FoundJob, 'outcomes'> {
  readonly counts: Map<string, number>;
}

function isOfKind({ plan, rollout, applies_plan }: StoredJob, kind: (typeof JOB_KINDS)[number]): boolean {
  return Boolean(kind === 'plan' ? plan : (rollout ?? applies_plan));
}

/** Those of the words that do not occur in the texts. */
function lacking(words: readonly string[], texts: () => string[]): string[] {
  const whole = words.length > 0 ? texts().join('\n').toLowerCase() : '';
  return words.filter((word) => !whole.includes(word));
}

const commandTexts = ({ jid, user, calls, applies_plan = '' }: StoredJob): string[] => [
  jid,
  applies_plan,
  user,
  ...calls.map(({ fun }) => fun),
  argumentsText(calls),
];
const targetTexts = ({ tgt }: StoredJob): string[] => [isList(tgt) ? tgt.map(str).join() : str(tgt)];

export function tallied(outcomes: Iterable<string>, counts = new Map<string, number>()): Map<string, number> {
  for (const outcome of outcomes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  return counts;
}

/** Gives the function that makes a job's entry, if the job matches. */
function matcherOf(
  parts: ApiParts,
  rights: Rights,
  { minion, minions, find = '', outcome }: Search,
): (job: StoredJob, isWhole: boolean) => Promise<ListedJob | undefined> {
  const words = find.toLowerCase().split(/\s+/).filter(Boolean);
  const fitsGlob = minions === undefined ? () => true : globMatcher(minions.toLowerCase());
  const isChosen = (id: string): boolean => (minion ?? id) === id && fitsGlob(id.toLowerCase());
  const keyless = ({ missing = [] }: StoredJob): string[] => missing.filter(isChosen).map(() => NO_KEY);
  const ifWanted = (entry: ListedJob): ListedJob | undefined =>
    (outcome?.some((name) => entry.counts.has(name)) ?? entry.counts.size > 0) ? entry : undefined;
  return async (stored, isWhole) => {
    const forTarget = lacking(words, () => commandTexts(stored));
    if (isWhole && lacking(forTarget, () => targetTexts(stored)).length > 0) return undefined;
    const areCountsEnough = isWhole && minions === undefined;
    if (areCountsEnough || outcome) {
      const { counts, rollout_state } = await parts.master.call('jobs.count', { jid: stored.jid, minion });
      const all = ifWanted({
        job: stored,
        rollout_state,
        counts: tallied(keyless(stored), counts as ListedJob['counts']),
      });
      if (areCountsEnough || !all) return all;
    }
    const view = await viewJob(parts, rights, stored.jid);
    if (!view || lacking(forTarget, () => targetTexts(view.job)).length > 0) return undefined;
    const chosen = [...view.outcomes].filter(([id]) => isChosen(id)).map(([, name]) => name);
    return ifWanted({
      job: view.job,
      rollout_state: view.rollout_state,
      counts: tallied([...chosen, ...keyless(view.job)]),
    });
  };
}

/** Newest first. A page may be short: only the lack of `next` says that there are no more. */
export async function searchJobs(
  parts: ApiParts,
  rights: Rights,
  search: Search,
): Promise<{ jobs: ListedJob[]; next?: string | undefined }> {
  const { limit, minion, fun, kind, leavesOut } = search;
  const entryOf = matcherOf(parts, rights, search);
  const end = performance.now() + SEARCH_MS;
  const jobs: ListedJob[] = [];
  for (let { before } = search; ; ) {
    const page = await parts.master.call('jobs.page', { before, minion, fun });
    for (const job of page.jobs) {
      if (leavesOut?.(job) || kind?.every((each) => !isOfKind(job, each))) continue;
      const reach = await rights.viewOf(job);
      if (minion === undefined ? !reach.isAll && reach.targets.length === 0 : !reach.has(minion)) continue;
      const entry = await entryOf(job, reach.isAll);
      if (entry && jobs.length >= limit) return { jobs, next: jobs.at(-1)?.job.jid };
      if (entry) jobs.push(entry);
      if (performance.now() > end) return { jobs, next: job.jid };
    }
    before = page.next;
    if (before === undefined || jobs.length >= limit || performance.now() > end) return { jobs, next: before };
  }
}
