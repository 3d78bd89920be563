import { useMemo, useState } from 'preact/hooks';
import { useDriftActions } from '../../components/drift-actions.tsx';
import { Choice, TargetField } from '../../components/fields.tsx';
import { Heading } from '../../components/heading.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { Tiles } from '../../components/tiles.tsx';
import { useQueryInAddress } from '../../hooks/place.ts';
import { useResource } from '../../hooks/resource.ts';
import { useTargetSearch } from '../../hooks/search.ts';
import { useServer } from '../../hooks/server.ts';
import { changesDrift, DRIFT_ORDER, DRIFT_STATUSES, needsRepair } from '../../model/drift.ts';
import { countBy } from '../../model/lists.ts';
import { compareText } from '../../model/words.ts';
import type { DriftOverview } from '../../server/answers.ts';
import { ByMinion } from './by-minion.tsx';
import { ByState } from './by-state.tsx';
import { History } from './history.tsx';

const VIEWS = { minion: 'By minion', state: 'By state' };

export function CompliancePage({ query }: { query: URLSearchParams }) {
  const { api, session } = useServer();
  const search = useTargetSearch(query);
  const [view, setView] = useState<keyof typeof VIEWS>(query.get('by') === 'state' ? 'state' : 'minion');
  const [filter, setFilter] = useState(query.get('show') ?? 'all');
  const actions = useDriftActions();
  const overview = useResource(
    JSON.stringify(search.target),
    async (signal) => {
      const { minions } = await api.get<DriftOverview>('muster/drift', search.target, signal);
      return minions.sort(
        (a, b) => DRIFT_ORDER.indexOf(a.status) - DRIFT_ORDER.indexOf(b.status) || compareText(a.id, b.id),
      );
    },
    changesDrift,
  );
  const all = overview.value;
  const rows = useMemo(() => all?.filter(({ status }) => filter === 'all' || status === filter) ?? [], [all, filter]);
  const counts = useMemo(() => all && countBy(all, ({ status }) => status), [all]);
  const repairable = useMemo(() => rows.filter(needsRepair).map(({ id }) => id), [rows]);
  useQueryInAddress('#/compliance', {
    ...search.query,
    by: view === 'state' ? view : '',
    show: filter === 'all' ? '' : filter,
  });
  if (!session.sees_some_drift)
    return (
      <Empty title="You may not see drift">
        That takes the right to a dry highstate, or to the runner drift.report.
      </Empty>
    );

  const isCurrent = !search.isTyping && !overview.isStale && !overview.error;
  const tiles = [
    { name: 'all', label: 'Minions', tone: 'busy', count: all?.length },
    ...DRIFT_ORDER.map((name) => ({ name, ...DRIFT_STATUSES[name], count: counts && (counts[name] ?? 0) })),
  ];
  const show = (newView: typeof view, newFilter: string) => {
    setView(newView);
    setFilter(newFilter);
  };
  return (
    <>
      <Heading title="Compliance">
        {actions.checkButton(isCurrent && all?.length ? search.target : undefined)}
        {actions.repairButton(isCurrent ? repairable : [])}
      </Heading>
      {actions.outcome}
      <Tiles tiles={tiles} chosen={filter} onChoose={(name) => show('minion', name)} />
      {session.sees_all_drift && <History />}
      <section class="card" aria-label={VIEWS[view]}>
        <header>
          <Choice options={VIEWS} chosen={view} onChoose={(name) => show(name, 'all')} />
          <TargetField {...search.field} />
        </header>
        <Loaded from={overview}>
          {() =>
            view === 'state' ? (
              <ByState target={search.target} repairButton={actions.repairButton} />
            ) : (
              <ByMinion key={`${search.text} ${filter}`} minions={rows} />
            )
          }
        </Loaded>
      </section>
    </>
  );
}
