import { useState } from 'preact/hooks';
import { Ago } from '../components/ago.tsx';
import { Card } from '../components/card.tsx';
import { FactList } from '../components/fact-list.tsx';
import { TextField } from '../components/fields.tsx';
import { JobTable } from '../components/job-table.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { Result } from '../components/result.tsx';
import { Timeline } from '../components/timeline.tsx';
import { Value } from '../components/value.tsx';
import { useJobList } from '../hooks/job-list.ts';
import { jobLink, runLink } from '../hooks/place.ts';
import { usePresence } from '../hooks/presence.ts';
import { useResource } from '../hooks/resource.ts';
import { useServer } from '../hooks/server.ts';
import { STANDINGS, standingOf } from '../model/presence.ts';
import { timeOfJid } from '../model/time.ts';
import { contains } from '../model/words.ts';
import type { JsonObject } from '../server/answers.ts';
import { withQuery } from '../server/api.ts';
import { findLastHighstate } from '../server/last-highstate.ts';

const RECENT_JOBS = 8;

/** A list target is split at commas, and an id may hold one. */
function targetOnly(id: string): { tgt: string; tgt_type: string } {
  return { tgt: id.replace(/[*?[]/g, '[$&]'), tgt_type: 'glob' };
}

export function MinionPage({ id }: { id: string }) {
  const { api } = useServer();
  const target = targetOnly(id);
  const minion = usePresence(target.tgt, target.tgt_type).value?.[0];
  const standing = minion && STANDINGS[standingOf(minion)];
  const details = useResource(
    id,
    (signal) => api.get<{ grains: JsonObject | null }>(`muster/minions/${encodeURIComponent(id)}`, {}, signal),
    ({ tag, data }) => tag === `salt/minion/${id}/start` || (tag === 'salt/key' && data.id === id),
  );
  return (
    <>
      <header class="heading">
        <h1>
          <a href="#/fleet">Fleet</a> {id}
        </h1>
        {standing && <span class={`badge ${standing.tone}`}>{standing.label}</span>}
        {minion?.since && <Ago time={minion.since} />}
        <a class="button" href={runLink(target)}>
          Run on this minion
        </a>
      </header>
      <Loaded from={details}>
        {({ grains }) => (
          <div class="columns">
            <div class="stack">
              {grains?.os && <Facts grains={grains} />}
              <LastHighstate id={id} />
              <RecentJobs id={id} />
              <Grains grains={grains} />
            </div>
            <Timeline minion={id} />
          </div>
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

function LastHighstate({ id }: { id: string }) {
  const { api } = useServer();
  const highstate = useResource(
    id,
    (signal) => findLastHighstate(api, id, signal),
    ({ data }) => data.id === id && String(data.fun).startsWith('state.'),
  );
  const jid = highstate.value?.jid;
  const link = jid && (
    <a href={jobLink(jid)}>
      <Ago time={timeOfJid(jid)} />
    </a>
  );
  return (
    <Card title="Last highstate" aside={link}>
      <Loaded from={highstate}>
        {(found) =>
          found?.result ? (
            <div class="padded">
              <Result value={found.result.return} />
            </div>
          ) : (
            <Empty title="No highstate among the recent jobs">
              <a href={runLink({ ...targetOnly(id), fun: 'state.apply' })}>Apply its states</a>
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}

function RecentJobs({ id }: { id: string }) {
  return (
    <Card title="Recent jobs" aside={<a href={withQuery('#/jobs', { minion: id })}>All its jobs</a>}>
      <Loaded from={useJobList({ minion: id, limit: RECENT_JOBS })}>
        {({ jobs }) => (jobs.length > 0 ? <JobTable jobs={jobs} /> : <Empty title="No jobs yet" />)}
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
