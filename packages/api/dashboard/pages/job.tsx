import { useMemo, useState } from 'preact/hooks';
import { Ago } from '../components/ago.tsx';
import { FactList } from '../components/fact-list.tsx';
import { TextField } from '../components/fields.tsx';
import { Limited } from '../components/limited.tsx';
import { Empty, Failure, Loading } from '../components/notices.tsx';
import { OutcomeBadges, OutcomeBar } from '../components/outcome-counts.tsx';
import { Result } from '../components/result.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import { useJob } from '../hooks/job.ts';
import { jobLink, minionLink, runLink, useQueryInAddress } from '../hooks/place.ts';
import { functionOf, ranOnMaster, targetOf } from '../model/commands.ts';
import { countOutcomes, type Group, groupOutcomes, OUTCOMES } from '../model/outcomes.ts';
import { timeOfJid } from '../model/time.ts';
import { contains, countOf } from '../model/words.ts';
import { withQuery } from '../server/api.ts';

const FIRST_GROUPS = 25;
const FIRST_IDS = 12;

export function JobPage({ jid, query }: { jid: string; query: URLSearchParams }) {
  const { job, outcomes, error } = useJob(jid);
  const [search, setSearch] = useState(query.get('minion') ?? '');
  useQueryInAddress(jobLink(jid), { minion: useDebounced(search) });
  const groups = useMemo(() => groupOutcomes(outcomes.filter(({ id }) => contains(id, search))), [outcomes, search]);
  if (!job) return error ? <Failure error={error} /> : <Loading />;

  const counts = countOutcomes(outcomes);
  const target = targetOf(job);
  const facts = {
    [`Target (${job.tgt_type})`]: <code title={target}>{target}</code>,
    User: job.user,
    Started: <Ago time={timeOfJid(job.jid)} />,
    'Job id': <code>{job.jid}</code>,
  };
  return (
    <>
      <header class="heading">
        <h1>
          <a href="#/jobs">Jobs</a> {functionOf(job)}
        </h1>
        {job.rerun ? (
          <a class="button" href={runLink({ job: job.jid })}>
            Edit and run again
          </a>
        ) : (
          <small>It cannot be run again from here. {job.no_rerun}</small>
        )}
      </header>
      <Failure error={error?.isPassing ? undefined : error} />
      <section class="card padded stack" aria-label="Summary">
        {job.args && <pre class="arguments">{job.args}</pre>}
        <FactList facts={facts} />
        <OutcomeBar counts={counts} />
        <div class="row apart">
          <div role="status">
            <OutcomeBadges counts={counts} />
          </div>
          <TextField label="Filter by minion" value={search} onChange={setSearch} />
        </div>
      </section>
      {groups.length === 0 && <Empty title="No minion matches" />}
      <Limited items={groups} first={FIRST_GROUPS}>
        {(group) => <OutcomeGroup key={group.key} group={group} isMaster={ranOnMaster(job)} />}
      </Limited>
    </>
  );
}

function OutcomeGroup({ group: { outcome, result, ids }, isMaster }: { group: Group; isMaster: boolean }) {
  const { label, tone, explanation } = OUTCOMES[outcome];
  const title = `${isMaster ? 'The master' : countOf(ids.length, 'minion')} ${label}`;
  return (
    <section class="card" aria-label={title}>
      <header>
        <div class="row">
          <h2 class={`status ${tone}`}>{title}</h2>
          <Limited items={isMaster ? [] : ids} first={FIRST_IDS}>
            {(id) => (
              <a key={id} class="chip" href={outcome === 'no_key' ? withQuery('#/keys', { find: id }) : minionLink(id)}>
                {id}
              </a>
            )}
          </Limited>
        </div>
        {result && result.retcode !== 0 && <small>return code {result.retcode}</small>}
      </header>
      <div class="padded">{result ? <Result value={result.return} /> : <p class="muted">{explanation}</p>}</div>
    </section>
  );
}
