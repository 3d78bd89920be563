import { jobLink } from '../hooks/place.ts';
import { useServer } from '../hooks/server.ts';
import { functionOf, ranOnMaster, targetOf } from '../model/commands.ts';
import { OUTCOMES, shownCounts } from '../model/outcomes.ts';
import { ROLLOUT_STATES } from '../model/rollouts.ts';
import { timeOfJid } from '../model/time.ts';
import type { Job, JobList } from '../server/answers.ts';
import { Ago } from './ago.tsx';
import { CountBadges } from './counts.tsx';
import { Badge } from './marks.tsx';
import { Empty } from './notices.tsx';
import { type Column, Table } from './table.tsx';

/** What sets a job apart from a plain run. */
export function JobMarks({ job: { plan, dry_run, mock, applies_plan, gate_of, rollout_state } }: { job: Job }) {
  const pretence = (plan && 'Plan') || (mock && 'Mock run') || (dry_run && 'Dry run');
  const role = (applies_plan && 'Applies a plan') || (gate_of && 'Gate');
  const state = rollout_state && ROLLOUT_STATES[rollout_state];
  return (
    <>
      {pretence && <Badge of={{ label: pretence, tone: 'warn' }} />}
      {role && <Badge of={{ label: role, tone: 'idle' }} />}
      {state && <Badge of={{ ...state, label: `Rollout ${state.label}` }} />}
    </>
  );
}

const COLUMNS: Column<JobList['jobs'][number]>[] = [
  {
    name: 'Command',
    cell: (job) => (
      <>
        <span class="badges">
          <a href={jobLink(job.jid)}>{functionOf(job)}</a> <JobMarks job={job} />
        </span>
        {job.args && <code class="muted brief spaced">{job.args.replaceAll('\n', '↵')}</code>}
      </>
    ),
  },
  {
    name: 'Target',
    isWide: true,
    prefix: 'on',
    cell: (job) => (ranOnMaster(job) ? 'the master' : <code>{targetOf(job)}</code>),
  },
  { name: 'Outcomes', cell: (job) => <CountBadges marks={OUTCOMES} counts={shownCounts(job)} /> },
  { name: 'User', width: 110, prefix: 'by', cell: ({ user }) => user },
  { name: 'Started', width: 105, cell: ({ jid }) => <Ago time={timeOfJid(jid)} /> },
];

export function JobTable({ jobs }: Pick<JobList, 'jobs'>) {
  return <Table label="Jobs" columns={COLUMNS} rows={jobs} keyOf={({ jid }) => jid} />;
}

/** To a user who sees only some jobs, it does not claim that there are none. */
export function NoJobs({ title }: { title: string }) {
  if (useServer().session.sees_all_jobs) return <Empty title={title} />;
  return <Empty title="Nothing that you may see">Your access list shows you only the jobs that you could run.</Empty>;
}
