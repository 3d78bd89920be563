import { jobLink } from '../hooks/place.ts';
import { functionOf, targetOf } from '../model/commands.ts';
import { timeOfJid } from '../model/time.ts';
import type { JobList } from '../server/answers.ts';
import { Ago } from './ago.tsx';
import { OutcomeBadges } from './outcome-counts.tsx';
import { WindowedTable } from './windowed-table.tsx';

export function JobTable({ jobs }: Pick<JobList, 'jobs'>) {
  const columns = ['Command', 'Target', 'Outcomes', 'User', 'Started'];
  return (
    <WindowedTable label="Jobs" class="jobs" columns={columns} rows={jobs} keyOf={({ jid }) => jid}>
      {(job) => (
        <>
          <td>
            <a href={jobLink(job.jid)}>{functionOf(job)}</a>{' '}
            <code class="muted spaced">{job.args.replaceAll('\n', '↵')}</code>
          </td>
          <td>
            <code>{targetOf(job)}</code>
          </td>
          <td>
            <OutcomeBadges counts={job.counts} />
          </td>
          <td>{job.user}</td>
          <td>
            <Ago time={timeOfJid(job.jid)} />
          </td>
        </>
      )}
    </WindowedTable>
  );
}
