import { Ago } from '../components/ago.tsx';
import { Card } from '../components/card.tsx';
import { CountBadges, CountBar } from '../components/counts.tsx';
import { Heading } from '../components/heading.tsx';
import { JobTable, NoJobs } from '../components/job-table.tsx';
import { Badge } from '../components/marks.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { Pager } from '../components/pager.tsx';
import { usePagedFilters } from '../hooks/filters.ts';
import { useJobList } from '../hooks/job-list.ts';
import { jobLink, runLink } from '../hooks/place.ts';
import { useResource } from '../hooks/resource.ts';
import { useServer } from '../hooks/server.ts';
import { functionOf, targetOf } from '../model/commands.ts';
import { countBy } from '../model/lists.ts';
import { ROLLOUT_STATES, STEPS, stepsOf } from '../model/rollouts.ts';
import { timeOfJid } from '../model/time.ts';
import type { Rollout } from '../server/answers.ts';

export function RolloutsPage({ query }: { query: URLSearchParams }) {
  const { api } = useServer();
  const { paging } = usePagedFilters('#/rollouts', query, []);
  const list = useJobList({ kind: 'plan,rollout' }, paging.before);
  const active = useResource(
    'rollouts',
    (signal) => api.get<{ rollouts: Rollout[] }>('muster/rollouts', {}, signal),
    ({ tag }) => /^salt\/(batch\/|job\/\d+\/(new|ret))/.test(tag),
  );
  return (
    <>
      <Heading title="Plans and rollouts">
        <a class="button" href={runLink({ fun: 'state.apply' })}>
          Start one
        </a>
      </Heading>
      <Card title="Under way">
        <Loaded from={active}>
          {({ rollouts }) =>
            rollouts.length > 0 ? (
              rollouts.map((rollout) => <UnderWay key={rollout.jid} rollout={rollout} />)
            ) : (
              <Empty title="No rollout that you may see is under way" />
            )
          }
        </Loaded>
      </Card>
      <Card title="All plans and rollouts" aside={<Pager paging={paging} of={list} />}>
        <Loaded from={list}>
          {({ jobs, next }) => {
            if (jobs.length > 0) return <JobTable key={paging.before} jobs={jobs} />;
            if (next) return <Empty title="None on this page">There are older jobs to search.</Empty>;
            return <NoJobs title="No plans or rollouts among the stored jobs" />;
          }}
        </Loaded>
      </Card>
    </>
  );
}

function UnderWay({ rollout }: { rollout: Rollout }) {
  const counts = countBy(stepsOf(rollout), ({ step }) => step);
  return (
    <div class="padded stack tight divided">
      <div class="row">
        <a href={jobLink(rollout.jid)}>
          <strong>{functionOf(rollout)}</strong>
        </a>
        <code>{targetOf(rollout)}</code>
        <Badge of={ROLLOUT_STATES[rollout.state]} />
        <small class="ending">
          by {rollout.user}, <Ago time={timeOfJid(rollout.jid)} />
        </small>
      </div>
      <CountBar marks={STEPS} counts={counts} />
      <CountBadges marks={STEPS} counts={counts} />
    </div>
  );
}
