import { useEffect, useState } from 'preact/hooks';
import { OUTCOMES } from '../model/outcomes.ts';
import type { MinionOutcome, OutcomePage } from '../server/answers.ts';
import type { ApiError } from '../server/api.ts';
import { useServer } from './server.ts';

const WHILE_RUNNING_MS = 100;
const WHILE_WAITING_MS = 2000;

interface Progress {
  readonly job?: OutcomePage['job'];
  readonly outcomes: readonly MinionOutcome[];
  readonly error?: ApiError;
}

/** Follows a job until no outcome can change. */
export function useJob(jid: string): Progress {
  const { api } = useServer();
  const [progress, setProgress] = useState<Progress>({ outcomes: [] });
  useEffect(() => {
    const ended = new AbortController();
    const byMinion = new Map<string, MinionOutcome>();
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
        for (const outcome of page.outcomes) byMinion.set(outcome.id, outcome);
        const outcomes = [...byMinion.values()];
        setProgress({ job: page.job, outcomes });
        if (!page.done) readAfter(WHILE_RUNNING_MS);
        else if (outcomes.some(({ outcome }) => OUTCOMES[outcome].canChange)) readAfter(WHILE_WAITING_MS);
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
