import { useMemo, useState } from 'preact/hooks';
import { Card } from '../../components/card.tsx';
import { CountBar } from '../../components/counts.tsx';
import { FactList } from '../../components/fact-list.tsx';
import { Status } from '../../components/marks.tsx';
import { ActionFailure, Empty, Loaded } from '../../components/notices.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Output } from '../../components/text.tsx';
import { Tiles } from '../../components/tiles.tsx';
import { useAction } from '../../hooks/action.ts';
import { minionLink } from '../../hooks/place.ts';
import { type Resource, useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { countBy } from '../../model/lists.ts';
import { type MinionStep, STEPS, stepsOf } from '../../model/rollouts.ts';
import { contains } from '../../model/words.ts';
import type { JobDetails, Rollout } from '../../server/answers.ts';

const FIRST_CAUSE_LINES = 6;

const COLUMNS: Column<MinionStep>[] = [
  { name: 'Minion', cell: ({ id }) => <a href={minionLink(id)}>{id}</a> },
  { name: 'Progress', width: 110, cell: ({ step }) => <Status of={STEPS[step]} /> },
  {
    name: 'Why',
    cell: ({ detail }) => detail && <Output class="prose muted" text={detail} first={FIRST_CAUSE_LINES} />,
  },
];

/** Null for a job that is no rollout. */
export function useRollout({ jid, rollout_state }: JobDetails): Resource<Rollout | null> {
  const { api } = useServer();
  return useResource(
    jid,
    async (signal) => (rollout_state ? api.get<Rollout>(`muster/rollouts/${jid}`, {}, signal) : null),
    ({ tag }) => rollout_state !== undefined && tag.includes(`/${jid}/`),
  );
}

interface Props {
  job: JobDetails;
  rollout: Resource<Rollout | null>;
  /** Part of the ids to list. */
  search: string;
}

export function RolloutCard({ job, rollout, search }: Props) {
  const { api } = useServer();
  const steering = useAction();
  const state = rollout.value?.state;
  const action = state === 'paused' ? 'resume' : 'pause';
  const steer = () => steering.run(() => api.post(`muster/rollouts/${job.jid}`, { action }).finally(rollout.reload));
  const button = job.can_steer && (state === 'running' || state === 'paused') && (
    <button type="button" onClick={steer}>
      {action === 'resume' ? 'Resume' : 'Pause'}
    </button>
  );
  return (
    <Card title="Rollout" aside={button}>
      <ActionFailure of={steering} />
      {rollout.error?.code === 'NO_SUCH_JOB' ? (
        <Empty title="You may see only part of this rollout">
          Its progress shows to users who may run its job and its gate on all its minions.
        </Empty>
      ) : (
        <Loaded from={rollout}>{(value) => value && <Progress rollout={value} search={search} />}</Loaded>
      )}
    </Card>
  );
}

function Progress({ rollout, search }: { rollout: Rollout; search: string }) {
  const [filter, setFilter] = useState('all');
  const steps = useMemo(() => stepsOf(rollout), [rollout]);
  const counts = useMemo(() => countBy(steps, ({ step }) => step), [steps]);
  const rows = useMemo(
    () => steps.filter(({ id, step }) => (filter === 'all' || step === filter) && contains(id, search)),
    [steps, filter, search],
  );
  const tiles = Object.entries(STEPS)
    .map(([name, mark]) => ({ name, ...mark, count: counts[name as keyof typeof STEPS] ?? 0 }))
    .filter(
      ({ name, count }) => count > 0 || !['skipped', rollout.state === 'halted' ? 'waiting' : 'spared'].includes(name),
    );
  const { canary, gate, gate_timeout, failhard, max_failures = 'any', one_per } = rollout.options;
  const gateWords = gate && [gate.fun, ...(gate.words ?? gate.arg.map((each) => JSON.stringify(each)))];
  const facts = {
    Canary: canary,
    'At a time': String(rollout.batch_size),
    'Failures allowed': failhard ? '0' : max_failures,
    'One per': one_per,
    [`Gate, within ${gate_timeout} s`]: gateWords && <code>{gateWords.join(' ')}</code>,
  };
  return (
    <>
      <div class="padded stack divided">
        {rollout.state === 'halted' && (
          <div class="notice bad stack tight" role="alert">
            <strong>The rollout has halted{!rollout.ended && ', and waits for the minions in flight'}.</strong>
            <Output class="prose" text={rollout.halted_detail ?? ''} first={FIRST_CAUSE_LINES} />
          </div>
        )}
        {rollout.state === 'paused' && (
          <p class="notice warn">The rollout is paused. Minions in flight go on, and no others start.</p>
        )}
        <FactList facts={facts} />
        <CountBar marks={STEPS} counts={counts} />
        <Tiles
          tiles={[{ name: 'all', label: 'Minions', tone: 'busy', count: steps.length }, ...tiles]}
          chosen={filter}
          onChoose={setFilter}
        />
      </div>
      {rows.length > 0 ? (
        <Table key={filter} label="Progress" columns={COLUMNS} rows={rows} keyOf={({ id }) => id} />
      ) : (
        <Empty title="No minion matches" />
      )}
    </>
  );
}
