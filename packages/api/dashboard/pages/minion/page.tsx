import { useState } from 'preact/hooks';
import { Ago } from '../../components/ago.tsx';
import { Card } from '../../components/card.tsx';
import { FactList } from '../../components/fact-list.tsx';
import { TextField } from '../../components/fields.tsx';
import { Heading } from '../../components/heading.tsx';
import { JobTable, NoJobs } from '../../components/job-table.tsx';
import { Badge } from '../../components/marks.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { Value } from '../../components/value.tsx';
import { useJobList } from '../../hooks/job-list.ts';
import { jobsLink, runLink } from '../../hooks/place.ts';
import { usePresence } from '../../hooks/presence.ts';
import { useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { STANDINGS, standingOf } from '../../model/presence.ts';
import { targetOnly } from '../../model/targets.ts';
import { contains } from '../../model/words.ts';
import type { JsonObject } from '../../server/answers.ts';
import { Drift } from './drift.tsx';
import { Highstate } from './highstate.tsx';
import { Presence } from './presence.tsx';

const RECENT_JOBS = 8;

export function MinionPage({ id }: { id: string }) {
  const { api, session } = useServer();
  const target = targetOnly(id);
  const minion = usePresence(target.tgt, target.tgt_type).value?.[0];
  const details = useResource(
    id,
    (signal) => api.get<{ grains: JsonObject | null }>(`muster/minions/${encodeURIComponent(id)}`, {}, signal),
    ({ tag, data }) => tag === `salt/minion/${id}/start` || (tag === 'salt/key' && data.id === id),
  );
  const marks = minion && (
    <>
      <Badge of={STANDINGS[standingOf(minion)]} />
      {minion.since && <Ago time={minion.since} />}
    </>
  );
  return (
    <>
      <Heading title={id} parent={{ label: 'Fleet', href: '#/fleet' }} marks={marks}>
        <a class="button" href={runLink(target)}>
          Run on this minion
        </a>
      </Heading>
      <Loaded from={details}>
        {({ grains }) => (
          <>
            {grains?.os && <Facts grains={grains} />}
            <Presence id={id} />
            {session.sees_some_drift && <Drift id={id} />}
            <Highstate id={id} />
            <RecentJobs id={id} />
            <Grains grains={grains} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Facts({ grains }: { grains: JsonObject }) {
  const joined = (...names: string[]) => names.map((name) => grains[name] ?? '').join(' ');
  const facts = {
    System: joined('os', 'osrelease'),
    Kernel: joined('kernel', 'kernelrelease'),
    Processors: `${joined('num_cpus')} × ${joined('cpuarch')}`,
    Memory: `${(Number(grains.mem_total ?? 0) / 1024).toFixed(1)} GiB`,
  };
  return (
    <div class="card padded">
      <FactList facts={facts} />
    </div>
  );
}

function RecentJobs({ id }: { id: string }) {
  return (
    <Card title="Recent jobs" aside={<a href={jobsLink({ minion: targetOnly(id).tgt })}>All its jobs</a>}>
      <Loaded from={useJobList({ minion: id, limit: RECENT_JOBS })}>
        {({ jobs }) => (jobs.length > 0 ? <JobTable jobs={jobs} /> : <NoJobs title="None among the recent jobs" />)}
      </Loaded>
    </Card>
  );
}

function Grains({ grains }: { grains: JsonObject | null }) {
  const [search, setSearch] = useState('');
  const found = Object.entries(grains ?? {})
    .filter(([name, value]) => contains(`${name} ${JSON.stringify(value)}`, search))
    .sort(([a], [b]) => a.localeCompare(b));
  return (
    <Card title="Grains" aside={grains && <TextField label="Filter grains" value={search} onChange={setSearch} />}>
      {found.length > 0 ? (
        <div class="padded">
          <Value value={Object.fromEntries(found)} />
        </div>
      ) : (
        <Empty title={grains ? 'No grains to show' : 'Your access list does not allow grains.items here'} />
      )}
    </Card>
  );
}
