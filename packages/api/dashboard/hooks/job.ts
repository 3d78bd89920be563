import { useEffect, useState } from 'preact/hooks';
import { type Ending, endingFinder, OUTCOMES } from '../model/outcomes.ts';
import type { JobDetails, OutcomePage } from '../server/answers.ts';
import type { ApiError } from '../server/api.ts';
import { useServer } from './server.ts';

const WHILE_RUNNING_MS = 100;
const WHILE_WAITING_MS = 2000;

interface Progress {
  readonly job?: JobDetails;
  /** By minion. */
  readonly endings: ReadonlyMap<string, Ending>;
  /** No minion is waited for, and all results have been read. */
  readonly isDone: boolean;
  readonly error?: ApiError;
}

/** Follows a job until no outcome can change. */
export function useJob(jid: string): Progress {
  const { api } = useServer();
  const [progress, setProgress] = useState<Progress>({ endings: new Map(), isDone: false });
  useEffect(() => {
    const ended = new AbortController();
    const byMinion = new Map<string, Ending>();
    const endingOf = endingFinder();
    let cursor: string | undefined;
    let timer: number | undefined;
    const readAfter = (ms: number) => {
      // A waiting request holds one of the browser's six connections, so a hidden tab makes none.
      timer = setTimeout(() => (document.hidden ? readAfter(WHILE_WAITING_MS) : read()), ms);
    };
    const read = async () => {
      try {
        const page = await api.get<OutcomePage>(`muster/jobs/${encodeURIComponent(jid)}`, { cursor }, ended.signal);
        cursor = page.cursor;
        for (const outcome of page.outcomes) byMinion.set(outcome.id, endingOf(page.job, outcome));
        setProgress({ job: page.job, endings: new Map(byMinion), isDone: page.done });
        if (!page.done) readAfter(WHILE_RUNNING_MS);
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
