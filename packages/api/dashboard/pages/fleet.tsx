import { useMemo, useState } from 'preact/hooks';
import { Ago } from '../components/ago.tsx';
import { Card } from '../components/card.tsx';
import { TargetField } from '../components/fields.tsx';
import { Heading } from '../components/heading.tsx';
import { Status } from '../components/marks.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { type Column, Table } from '../components/table.tsx';
import { Tiles } from '../components/tiles.tsx';
import { Timeline } from '../components/timeline.tsx';
import { minionLink, runLink, useQueryInAddress } from '../hooks/place.ts';
import { usePresence, usePresenceHistory } from '../hooks/presence.ts';
import { useTargetSearch } from '../hooks/search.ts';
import { describeReason, STANDINGS, standingOf } from '../model/presence.ts';
import { targetFor } from '../model/targets.ts';
import type { Minion } from '../server/answers.ts';

const FILTERS = Object.entries({ all: { label: 'Minions', tone: 'busy' }, ...STANDINGS });
const FIRST_CHANGES = 13;

const COLUMNS: Column<Minion>[] = [
  { name: 'Minion', cell: ({ id }) => <a href={minionLink(id)}>{id}</a> },
  {
    name: 'Status',
    width: 160,
    cell: (minion) => (
      <span class="badges">
        <Status of={STANDINGS[standingOf(minion)]} />
        {!minion.present && <small>{describeReason(minion.reason)}</small>}
      </span>
    ),
  },
  { name: 'Since', width: 95, cell: ({ since }) => since && <Ago time={since} /> },
  { name: 'Address', width: 135, cell: ({ address }) => <code class="muted">{address}</code> },
];

export function FleetPage({ query }: { query: URLSearchParams }) {
  const search = useTargetSearch(query);
  const [filter, setFilter] = useState(query.get('show') ?? 'all');
  const presence = usePresence(search.target.tgt, search.target.tgt_type);
  const history = usePresenceHistory();
  const groups = useMemo<Partial<Record<string, Minion[]>> | undefined>(
    () => presence.value && { all: presence.value, ...Object.groupBy(presence.value, standingOf) },
    [presence.value],
  );
  useQueryInAddress('#/fleet', { ...search.query, show: filter === 'all' ? '' : filter });
  const tiles = FILTERS.map(([name, tile]) => ({ name, ...tile, count: groups && (groups[name]?.length ?? 0) }));
  const rows = groups?.[filter] ?? [];
  const found = search.isTyping || presence.isStale || presence.error ? undefined : presence.value;
  const runLabel = `Run on ${search.field.text.trim() ? 'this target' : 'all minions'}`;
  return (
    <>
      <Heading title="Fleet">
        {found?.length ? (
          <a class="button" href={runLink(targetFor(search.text, search.field.type, found))}>
            {runLabel}
          </a>
        ) : (
          <button type="button" disabled>
            {runLabel}
          </button>
        )}
      </Heading>
      <Tiles tiles={tiles} chosen={filter} onChoose={setFilter} />
      <div class="columns fill">
        <section class="card">
          <header>
            <TargetField {...search.field} />
          </header>
          <Loaded from={presence}>
            {(all) => {
              if (rows.length > 0)
                return (
                  <Table
                    key={`${search.text} ${filter}`}
                    label="Minions"
                    columns={COLUMNS}
                    rows={rows}
                    keyOf={({ id }) => id}
                  />
                );
              if (all.length > 0 || search.text)
                return <Empty title="No minion matches">Change the target or the filter.</Empty>;
              return (
                <Empty title="No minions yet">
                  Start salt-minion on a machine, then <a href="#/keys">accept its key</a>.
                </Empty>
              );
            }}
          </Loaded>
        </section>
        <Card title="Arrivals and losses">
          <div class="scroll">
            <Loaded from={history}>
              {(changes) => <Timeline changes={changes} first={FIRST_CHANGES} namesMinions />}
            </Loaded>
          </div>
        </Card>
      </div>
    </>
  );
}
