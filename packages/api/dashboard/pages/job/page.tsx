import { useMemo, useState } from 'preact/hooks';
import { Ago } from '../../components/ago.tsx';
import { CountBadges, CountBar } from '../../components/counts.tsx';
import { FactList } from '../../components/fact-list.tsx';
import { TextField } from '../../components/fields.tsx';
import { Heading } from '../../components/heading.tsx';
import { JobMarks } from '../../components/job-table.tsx';
import { Limited } from '../../components/limited.tsx';
import { Empty, Failure, Loading } from '../../components/notices.tsx';
import { Scroller } from '../../components/scroller.tsx';
import { useDebounced } from '../../hooks/debounced.ts';
import { type Progress, useJob } from '../../hooks/job.ts';
import { useLiveOutput } from '../../hooks/live-output.ts';
import { jobLink, runLink, useQueryInAddress } from '../../hooks/place.ts';
import { functionOf, ranOnMaster, targetOf } from '../../model/commands.ts';
import { countBy } from '../../model/lists.ts';
import { groupEndings, isOpen, OUTCOMES, onlyPretends, type ShownOutcome, shownCounts } from '../../model/outcomes.ts';
import { timeOfJid } from '../../model/time.ts';
import { contains, countOf } from '../../model/words.ts';
import type { JobDetails } from '../../server/answers.ts';
import { OutcomeGroup } from './outcome-group.tsx';
import { PlanCard } from './plan.tsx';
import { RolloutCard, useRollout } from './rollout.tsx';
import { useStop } from './stop.tsx';

const FIRST_GROUPS = 25;

export function JobPage({ jid, query }: { jid: string; query: URLSearchParams }) {
  const { job, error, ...progress } = useJob(jid);
  if (!job) return error ? <Failure error={error} /> : <Loading />;
  return <JobView job={job} query={query} error={error?.isPassing ? undefined : error} {...progress} />;
}

interface Props extends Omit<Progress, 'error'> {
  job: JobDetails;
  error: Error | undefined;
  query: URLSearchParams;
}

function JobView({ job, endings, unread, isDone, error, query }: Props) {
  const [search, setSearch] = useState(query.get('minion') ?? '');
  useQueryInAddress(jobLink(job.jid), { minion: useDebounced(search) });
  const groups = useMemo(() => groupEndings([...endings].filter(([id]) => contains(id, search))), [endings, search]);
  const counts = unread > 0 ? shownCounts(job) : countBy(endings.values(), ({ outcome }) => outcome);
  const live = useLiveOutput(job, groups.find(({ outcome }) => outcome === 'running')?.ids ?? []);
  const rollout = useRollout(job);
  const stop = useStop(job, rollout, (Object.keys(counts) as ShownOutcome[]).some(isOpen));
  const isOnMaster = ranOnMaster(job);
  const facts = {
    [`Target (${job.tgt_type})`]: !isOnMaster && <code>{targetOf(job)}</code>,
    User: job.user,
    Started: <Ago time={timeOfJid(job.jid)} />,
    'Job id': <code>{job.jid}</code>,
    'Applies the plan': job.applies_plan && <a href={jobLink(job.applies_plan)}>{job.applies_plan}</a>,
    'Gate of the rollout': job.gate_of && <a href={jobLink(job.gate_of)}>{job.gate_of}</a>,
  };
  return (
    <>
      <Heading
        title={functionOf(job)}
        parent={{ label: 'Jobs', href: '#/jobs' }}
        marks={<JobMarks job={{ ...job, rollout_state: rollout.value?.state ?? job.rollout_state }} />}
      >
        {stop.button}
        {job.rerun && (
          <a class="button" href={runLink({ job: job.jid })}>
            Edit and run again
          </a>
        )}
      </Heading>
      <Failure error={error} />
      {stop.outcome}
      {onlyPretends(job) && !job.plan && (
        <p class="notice warn">
          {job.mock
            ? 'This is a mock run. No state looks at the machine or changes it.'
            : 'This is a dry run. It shows what would change, and applies nothing.'}
          {job.for_real && (
            <a class="button primary" href={runLink({ job: job.jid, real: 'yes' })}>
              Apply for real
            </a>
          )}
        </p>
      )}
      <section class="card padded stack" aria-label="Summary">
        {job.args && (
          <Scroller class="arguments">
            <pre>{job.args}</pre>
          </Scroller>
        )}
        <div class="row apart">
          <FactList facts={facts} />
          {!isOnMaster && <TextField label="Filter by minion" value={search} onChange={setSearch} />}
        </div>
        {!rollout.value && (
          <div class="stack tight" role="status">
            <CountBar marks={OUTCOMES} counts={counts} />
            <CountBadges marks={OUTCOMES} counts={counts} />
          </div>
        )}
        {!job.rerun && <small>It cannot be run again from here. {job.no_rerun}</small>}
      </section>
      {job.plan && <PlanCard job={job} isDone={isDone} />}
      {job.rollout_state && <RolloutCard job={job} rollout={rollout} search={search} />}
      {rollout.value?.options.gate && <h2>What the job itself returned, before the gate</h2>}
      {unread > 0 && (
        <p class="notice busy">What follows is not whole yet, with {countOf(unread, 'more result')} to read.</p>
      )}
      {groups.length === 0 && unread === 0 && <Empty title="No minion matches" />}
      <Limited items={groups} first={FIRST_GROUPS}>
        {(group) => <OutcomeGroup key={group.key} job={job} group={group} live={live} />}
      </Limited>
    </>
  );
}
