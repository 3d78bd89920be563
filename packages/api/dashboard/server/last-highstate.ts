import { isHighstate } from '../model/commands.ts';
import type { JobList, MinionOutcome, OutcomePage } from './answers.ts';
import type { Api } from './api.ts';

/** Bounds the search for a minion that has never had a highstate. */
const MAX_PAGES = 5;

export interface Highstate extends MinionOutcome {
  readonly jid: string;
}

async function outcomeOf(api: Api, jid: string, minion: string, signal: AbortSignal): Promise<Highstate | null> {
  for (let cursor: string | undefined; ; ) {
    const page = await api.get<OutcomePage>(`muster/jobs/${jid}`, { minion, cursor }, signal);
    const outcome = page.outcomes.find(({ result }) => result);
    if (outcome) return { ...outcome, jid };
    if (page.done) return null;
    cursor = page.cursor;
  }
}

/** The newest one with a result. A dry run does not count. */
export async function findLastHighstate(api: Api, minion: string, signal: AbortSignal): Promise<Highstate | null> {
  let before: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const { jobs, next } = await api.get<JobList>('muster/jobs', { minion, fun: 'state.*', before }, signal);
    const job = jobs.find((each) => isHighstate(each) && (each.counts.returned || each.counts.failed));
    if (job) return outcomeOf(api, job.jid, minion, signal);
    if (!next) break;
    before = next;
  }
  return null;
}
