import { useEffect, useState } from 'preact/hooks';
import { type Ending, endingFinder, OUTCOMES } from '../model/outcomes.ts';
import type { JobDetails, MinionOutcome, OutcomePage } from '../server/answers.ts';
import type { ApiError } from '../server/api.ts';
import { useServer } from './server.ts';

const WHILE_RUNNING_MS = 100;
const WHILE_WAITING_MS = 2000;

export interface Progress {
  readonly job?: JobDetails;
  /** By minion. */
  readonly endings: ReadonlyMap<string, Ending>;
  /** How many stored outcomes are not among them yet. A large job has many pages. */
  readonly unread: number;
  /** No minion is waited for, and all results have been read. */
  readonly isDone: boolean;
  readonly error?: ApiError;
}

/** Follows a job until no outcome can change. */
export function useJob(jid: string): Progress {
  const { api } = useServer();
  const [progress, setProgress] = useState<Progress>({ endings: new Map(), unread: 0, isDone: false });
  useEffect(() => {
    const ended = new AbortController();
    const byMinion = new Map<string, Ending>();
    const answered = new Set<string>();
    const endingOf = endingFinder();
    const path = `muster/jobs/${encodeURIComponent(jid)}`;
    /** Gives how many are unread. */
    const take = (job: JobDetails, outcomes: readonly MinionOutcome[]): number => {
      for (const each of outcomes) {
        byMinion.set(each.id, endingOf(job, each));
        if (each.result) answered.add(each.id);
      }
      const { returned = 0, failed = 0 } = job.counts;
      const total = Object.values(job.counts).reduce((sum, count) => sum + count, 0);
      return Math.max(0, total - byMinion.size, returned + failed - answered.size);
    };
    let cursor: string | undefined;
    let timer: number | undefined;
    const readAfter = (ms: number) => {
      // A waiting request holds one of the browser's six connections, so a hidden tab makes none.
      timer = setTimeout(() => (document.hidden ? readAfter(WHILE_WAITING_MS) : read()), ms);
    };
    const read = async () => {
      try {
        const { job, done, ...page } = await api.get<OutcomePage>(path, { cursor }, ended.signal);
        let unread = take(job, page.outcomes);
        // They may be on the last page, and are what the user is looking for.
        if (cursor === undefined && unread > 0 && job.counts.failed)
          unread = take(job, (await api.get<OutcomePage>(`${path}/failures`, {}, ended.signal)).outcomes);
        cursor = page.cursor;
        setProgress({ job, endings: new Map(byMinion), unread: done ? 0 : unread, isDone: done });
        if (!done) readAfter(unread > 0 ? 0 : WHILE_RUNNING_MS);
        else if ([...byMinion.values()].some(({ outcome }) => OUTCOMES[outcome].canChange)) readAfter(WHILE_WAITING_MS);
      } catch (caught) {
        if (ended.signal.aborted) return;
        const error = caught as ApiError;
        setProgress((before) => ({ ...before, error }));
        if (error.isPassing) readAfter(WHILE_WAITING_MS);
      }
    };
    void read();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [api, jid]);
  return progress;
}
