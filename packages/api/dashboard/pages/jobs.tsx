import { Select, TextField } from '../components/fields.tsx';
import { Heading } from '../components/heading.tsx';
import { JobTable, NoJobs } from '../components/job-table.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { Pager } from '../components/pager.tsx';
import { usePagedFilters } from '../hooks/filters.ts';
import { useJobList } from '../hooks/job-list.ts';

/** The outcomes that each choice stands for. */
const OUTCOME_CHOICES: Record<string, { label: string; outcomes?: string }> = {
  '': { label: 'Any outcome' },
  failed: { label: 'Failed or interrupted', outcomes: 'failed,interrupted' },
  lost: { label: 'Lost', outcomes: 'lost' },
  missed: {
    label: 'Did not run',
    outcomes: 'not_connected,not_delivered,expired,not_started,undecided,not_matched,no_key',
  },
  open: { label: 'Under way', outcomes: 'waiting,sent,queued,running,held' },
  succeeded: { label: 'Succeeded', outcomes: 'returned' },
};
const OUTCOME_LABELS = Object.fromEntries(Object.entries(OUTCOME_CHOICES).map(([name, { label }]) => [name, label]));

export function JobsPage({ query }: { query: URLSearchParams }) {
  const { filters, isFiltered, paging, field } = usePagedFilters('#/jobs', query, ['find', 'minion', 'outcome']);
  const { find, minion, outcome } = filters;
  const list = useJobList(
    { find, minions: minion, outcome: OUTCOME_CHOICES[outcome]?.outcomes ?? outcome },
    paging.before,
  );
  return (
    <>
      <Heading title="Jobs">
        <a class="button" href="#/run">
          Run a job
        </a>
      </Heading>
      <section class="card fill">
        <header>
          <div class="filters">
            <TextField label="Words of the command, or job id" {...field('find')} />
            <TextField label="Minion" placeholder="Minion: web*" {...field('minion')} />
            <Select label="Outcome" options={OUTCOME_LABELS} {...field('outcome')} />
          </div>
          <Pager paging={paging} of={list} />
        </header>
        <Loaded from={list}>
          {({ jobs, next }) => {
            if (jobs.length > 0) return <JobTable key={paging.before} jobs={jobs} />;
            if (next) return <Empty title="No job on this page matches">There are older jobs to search.</Empty>;
            return <NoJobs title={isFiltered || paging.before ? 'No job matches' : 'No jobs yet'} />;
          }}
        </Loaded>
      </section>
    </>
  );
}
