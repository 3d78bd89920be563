import { useMemo, useState } from 'preact/hooks';
import { Ago } from '../components/ago.tsx';
import { TargetField } from '../components/fields.tsx';
import { Empty, Loaded } from '../components/notices.tsx';
import { Tiles } from '../components/tiles.tsx';
import { Timeline } from '../components/timeline.tsx';
import { WindowedTable } from '../components/windowed-table.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import { minionLink, runLink, useQueryInAddress } from '../hooks/place.ts';
import { usePresence } from '../hooks/presence.ts';
import { describeReason, STANDINGS, standingOf } from '../model/presence.ts';
import type { Minion } from '../server/answers.ts';

const FILTERS = Object.entries({ all: { label: 'Minions', tone: 'busy' }, ...STANDINGS });

/** A bare word finds the ids that hold it, as one expects of a search. */
function targetFor(text: string, type: string): { tgt: string; tgt_type: string } {
  if (text === '') return { tgt: '*', tgt_type: 'glob' };
  const isWord = type === 'compound' && /^[\w.-]+$/.test(text);
  return isWord ? { tgt: `*${text}*`, tgt_type: 'glob' } : { tgt: text, tgt_type: type };
}

export function FleetPage({ query }: { query: URLSearchParams }) {
  const [text, setText] = useState(query.get('tgt') ?? '');
  const [type, setType] = useState(query.get('tgt_type') ?? 'compound');
  const [filter, setFilter] = useState(query.get('show') ?? 'all');
  const search = useDebounced(text.trim());
  const target = targetFor(search, type);
  const presence = usePresence(target.tgt, target.tgt_type);
  const groups = useMemo<Partial<Record<string, Minion[]>> | undefined>(
    () => presence.value && { all: presence.value, ...Object.groupBy(presence.value, standingOf) },
    [presence.value],
  );
  useQueryInAddress('#/fleet', { tgt: search, tgt_type: search && type, show: filter === 'all' ? '' : filter });
  const tiles = FILTERS.map(([name, tile]) => ({ name, ...tile, count: groups && (groups[name]?.length ?? 0) }));
  const rows = groups?.[filter] ?? [];
  return (
    <>
      <header class="heading">
        <h1>Fleet</h1>
        <a class="button" href={runLink(targetFor(text.trim(), type))}>
          Run on {text.trim() ? 'this target' : 'all minions'}
        </a>
      </header>
      <Tiles tiles={tiles} chosen={filter} onChoose={setFilter} />
      <div class="columns fill">
        <section class="card">
          <header>
            <TargetField text={text} type={type} onText={setText} onType={setType} />
          </header>
          <Loaded from={presence}>
            {(all) => {
              if (rows.length > 0) return <MinionTable key={`${search} ${filter}`} minions={rows} />;
              if (all.length > 0 || search)
                return <Empty title="No minion matches">Change the target or the filter.</Empty>;
              return (
                <Empty title="No minions yet">
                  Start salt-minion on a machine, then <a href="#/keys">accept its key</a>.
                </Empty>
              );
            }}
          </Loaded>
        </section>
        <Timeline />
      </div>
    </>
  );
}

function MinionTable({ minions }: { minions: readonly Minion[] }) {
  const columns = ['Minion', 'Status', 'Since', 'Reason', 'Address'];
  return (
    <WindowedTable label="Minions" class="minions" columns={columns} rows={minions} keyOf={({ id }) => id}>
      {(minion) => {
        const { label, tone } = STANDINGS[standingOf(minion)];
        return (
          <>
            <td title={minion.id}>
              <a href={minionLink(minion.id)}>{minion.id}</a>
            </td>
            <td>
              <span class={`status ${tone}`}>{label}</span>
            </td>
            <td>{minion.since && <Ago time={minion.since} />}</td>
            <td class="muted">{describeReason(minion.reason)}</td>
            <td class="muted">
              <code>{minion.address}</code>
            </td>
          </>
        );
      }}
    </WindowedTable>
  );
}
