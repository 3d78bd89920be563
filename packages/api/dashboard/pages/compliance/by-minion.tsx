import { Ago } from '../../components/ago.tsx';
import { Status } from '../../components/marks.tsx';
import { Empty } from '../../components/notices.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { minionLink } from '../../hooks/place.ts';
import { DRIFT_STATUSES } from '../../model/drift.ts';
import { countOf } from '../../model/words.ts';
import type { DriftOverview } from '../../server/answers.ts';

type Entry = DriftOverview['minions'][number];

function findingOf({ reason, counts: { failed, drifted } }: Entry): string {
  const parts = [
    failed > 0 && `${countOf(failed, 'state')} failed`,
    drifted > 0 && `${countOf(drifted, 'state')} would change`,
  ];
  return reason ?? parts.filter(Boolean).join(', ');
}

const COLUMNS: Column<Entry>[] = [
  { name: 'Minion', cell: ({ id }) => <a href={minionLink(id)}>{id}</a> },
  { name: 'Status', width: 110, cell: ({ status }) => <Status of={DRIFT_STATUSES[status]} /> },
  { name: 'Since', width: 95, prefix: 'since', cell: ({ since }) => since && <Ago time={since} /> },
  { name: 'Checked', width: 95, prefix: 'checked', cell: ({ checked }) => checked && <Ago time={checked} /> },
  {
    name: 'Found',
    isWide: true,
    cell: (entry) => findingOf(entry) && <span class="muted brief">{findingOf(entry)}</span>,
  },
];

export function ByMinion({ minions }: { minions: readonly Entry[] }) {
  if (minions.length === 0) return <Empty title="No minion matches">Change the target or the filter.</Empty>;
  return <Table label="Minions" columns={COLUMNS} rows={minions} keyOf={({ id }) => id} />;
}
