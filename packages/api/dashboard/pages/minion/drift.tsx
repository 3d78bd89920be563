import { Ago } from '../../components/ago.tsx';
import { Card } from '../../components/card.tsx';
import { useDriftActions } from '../../components/drift-actions.tsx';
import { Limited } from '../../components/limited.tsx';
import { Status } from '../../components/marks.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { State } from '../../components/state.tsx';
import { Output } from '../../components/text.tsx';
import { Changes } from '../../components/value.tsx';
import { jobLink } from '../../hooks/place.ts';
import { useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { changesDrift, DRIFT_KINDS, DRIFT_STATUSES, needsRepair } from '../../model/drift.ts';
import { targetOnly } from '../../model/targets.ts';
import { countOf } from '../../model/words.ts';
import type { DriftKind, MinionDrift } from '../../server/answers.ts';

const FIRST_STATES = 10;
/** The states that begin open. */
const OPEN_STATES = 3;

export function Drift({ id }: { id: string }) {
  const { api } = useServer();
  const { checkButton, repairButton, outcome } = useDriftActions();
  const record = useResource(
    id,
    (signal) => api.get<MinionDrift>(`muster/drift/minions/${encodeURIComponent(id)}`, {}, signal),
    (event) => event.data.id === id && changesDrift(event),
  );
  const aside = record.value && (
    <div class="row">
      {checkButton(targetOnly(id))}
      {needsRepair(record.value) && repairButton([id])}
    </div>
  );
  return (
    <Card title="Compliance" aside={aside}>
      {outcome}
      {record.error?.code === 'NO_SUCH_MINION' ? (
        <Empty title="Your access list does not show this minion's drift" />
      ) : (
        <Loaded from={record}>{(value) => <Findings record={value} />}</Loaded>
      )}
    </Card>
  );
}

function Findings({ record }: { record: MinionDrift }) {
  const { status, since, checked, jid, reason, differences, undecided = [], always, omitted = 0 } = record;
  const ofKind = (kind: DriftKind, states: typeof differences) => states.map((state) => ({ ...state, kind }));
  const states = [
    ...ofKind(
      'failed',
      differences.filter(({ result }) => result === false),
    ),
    ...ofKind(
      'drifted',
      differences.filter(({ result }) => result !== false),
    ),
    ...ofKind('undecided', undecided),
  ];
  return (
    <div class="padded states">
      <div class="row">
        <Status of={DRIFT_STATUSES[status]} />
        {since && (
          <span class="muted">
            since <Ago time={since} />
          </span>
        )}
        {checked && jid && (
          <a href={jobLink(jid)}>
            checked <Ago time={checked} />
          </a>
        )}
      </div>
      {reason && <Output text={reason} />}
      <Limited items={states} first={FIRST_STATES}>
        {(state) => (
          <State
            key={state.key}
            state={{ ...state, fun: state.function }}
            mark={DRIFT_KINDS[state.kind]}
            note={['since ', <Ago key="since" time={state.since} />]}
            isOpen={states.indexOf(state) < OPEN_STATES}
          >
            {() => <Changes comment={state.comment} changes={state.changes} />}
          </State>
        )}
      </Limited>
      {omitted > 0 && <small>The record has no room for {countOf(omitted, 'more state')}.</small>}
      {always.length > 0 && <small>{countOf(always.length, 'state')} would run every time, which is not drift.</small>}
    </div>
  );
}
