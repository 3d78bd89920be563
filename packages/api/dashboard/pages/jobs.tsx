import { useState } from 'preact/hooks';
import { TextField } from '../components/fields.tsx';
import { JobTable } from '../components/job-table.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import { useJobList } from '../hooks/job-list.ts';
import { useQueryInAddress } from '../hooks/place.ts';

export function JobsPage({ query }: { query: URLSearchParams }) {
  const [funText, setFunText] = useState(query.get('fun') ?? '');
  const [minionText, setMinionText] = useState(query.get('minion') ?? '');
  /** Where each page after the first began. */
  const [starts, setStarts] = useState<string[]>(query.get('pages')?.split(',') ?? []);
  const fun = useDebounced(funText.trim());
  const minion = useDebounced(minionText.trim());
  const list = useJobList({ fun: fun && `*${fun}*`, minion, before: starts.at(-1) });
  const next = list.isStale ? undefined : list.value?.next;
  const fromNewest = (set: (text: string) => void) => (text: string) => {
    set(text);
    setStarts([]);
  };
  useQueryInAddress('#/jobs', { fun, minion, pages: starts.join(',') });
  return (
    <>
      <header class="heading">
        <h1>Jobs</h1>
        <a class="button" href="#/run">
          Run a job
        </a>
      </header>
      <section class="card fill">
        <header>
          <div class="row">
            <TextField label="Function" value={funText} onChange={fromNewest(setFunText)} />
            <TextField label="Minion id" value={minionText} onChange={fromNewest(setMinionText)} />
          </div>
          <div class="row">
            <button type="button" disabled={starts.length === 0} onClick={() => setStarts(starts.slice(0, -1))}>
              Newer
            </button>
            <button type="button" disabled={!next} onClick={() => next && setStarts([...starts, next])}>
              Older
            </button>
          </div>
        </header>
        <Loaded from={list}>
          {({ jobs }) => {
            if (jobs.length > 0) return <JobTable key={starts.length} jobs={jobs} />;
            if (next) return <Empty title="No job on this page matches">There are older jobs to search.</Empty>;
            if (fun || minion || starts.length > 0) return <Empty title="No job matches" />;
            return <Empty title="No jobs yet">Jobs show here as they start, whoever starts them.</Empty>;
          }}
        </Loaded>
      </section>
    </>
  );
}
