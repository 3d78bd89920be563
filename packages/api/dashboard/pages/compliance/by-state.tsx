import { useState } from 'preact/hooks';
import { Ago } from '../../components/ago.tsx';
import type { DriftActions } from '../../components/drift-actions.tsx';
import { Limited } from '../../components/limited.tsx';
import { Status } from '../../components/marks.tsx';
import { MinionChips } from '../../components/minion-chips.tsx';
import { Empty, Loaded } from '../../components/notices.tsx';
import { State } from '../../components/state.tsx';
import { Output } from '../../components/text.tsx';
import { Changes } from '../../components/value.tsx';
import { type Resource, useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { changesDrift, DRIFT_KINDS, DRIFT_STATUSES } from '../../model/drift.ts';
import type { Search } from '../../model/targets.ts';
import { countOf } from '../../model/words.ts';
import type { DriftByState, DriftingState } from '../../server/answers.ts';

const FIRST_STATES = 25;
const FIRST_REASONS = 5;
const FIRST_REASON_LINES = 8;
const FIRST_VARIANTS = 10;
/** The states that begin open. */
const OPEN_STATES = 3;

interface Props extends Pick<DriftActions, 'repairButton'> {
  target: Search;
}

/** With a `key`, it has that state alone, with more of its variants. */
function useReport(target: Search, key?: string): Resource<DriftByState> {
  const { api } = useServer();
  const query = { ...target, key };
  return useResource(
    JSON.stringify(query),
    (signal) => api.get<DriftByState>('muster/drift/states', query, signal),
    changesDrift,
  );
}

export function ByState(props: Props) {
  return (
    <Loaded from={useReport(props.target)}>
      {({ states, reasons, omitted }) => {
        if (states.length + reasons.length === 0) return <Empty title="No state differs on these minions" />;
        const reasonsOf = (status: string) => <Reasons reasons={reasons.filter((each) => each.status === status)} />;
        return (
          <div class="padded states">
            {reasonsOf('failed')}
            <Limited items={states} first={FIRST_STATES}>
              {(state) => (
                <DriftingStateFold
                  key={`${state.kind} ${state.key}`}
                  state={state}
                  isOpen={state.kind !== 'always' && states.indexOf(state) < OPEN_STATES}
                  {...props}
                />
              )}
            </Limited>
            {omitted > 0 && <small>{countOf(omitted, 'rarer state')} left out. Narrow the target to see them.</small>}
            {reasonsOf('unknown')}
          </div>
        );
      }}
    </Loaded>
  );
}

/** Why no states are known for some minions. */
function Reasons({ reasons }: Pick<DriftByState, 'reasons'>) {
  return (
    <Limited items={reasons} first={FIRST_REASONS}>
      {({ status, reason, minions }) => (
        <div key={reason} class={`state padded stack tight ${DRIFT_STATUSES[status].tone}`}>
          <div class="row">
            <Status of={DRIFT_STATUSES[status]} />
            <MinionChips ids={minions} />
          </div>
          <Output text={reason} first={FIRST_REASON_LINES} />
        </div>
      )}
    </Limited>
  );
}

function DriftingStateFold({ state, isOpen, target, repairButton }: Props & { state: DriftingState; isOpen: boolean }) {
  const { kind, count, minions, since, sls, variants, variant_count } = state;
  const [wantsMore, setWantsMore] = useState(false);
  const note = (
    <>
      {countOf(count, 'minion')}
      {since && ', since '}
      {since && <Ago time={since} />}
    </>
  );
  return (
    <State state={{ ...state, fun: state.function }} mark={DRIFT_KINDS[kind]} note={note} isOpen={isOpen}>
      {() => (
        <>
          {variants.length === 0 && (
            <div class="row">
              <MinionChips ids={minions} />
            </div>
          )}
          {wantsMore ? <MoreVariants target={target} state={state} /> : <Variants state={state} />}
          <div class="row">
            {kind !== 'always' && minions.length === count && repairButton(minions)}
            {!wantsMore && variant_count > variants.length && (
              <button type="button" onClick={() => setWantsMore(true)}>
                Show more of its {countOf(variant_count, 'variant')}
              </button>
            )}
            {sls && <small>Declared in {sls}.</small>}
          </div>
        </>
      )}
    </State>
  );
}

function MoreVariants({ target, state }: { target: Search; state: DriftingState }) {
  return (
    <Loaded from={useReport(target, state.key)}>
      {({ states }) => {
        const whole = states.find(({ kind }) => kind === state.kind) ?? state;
        const left = whole.variant_count - whole.variants.length;
        return (
          <>
            <Variants state={whole} />
            {left > 0 && <small>{countOf(left, 'rarer variant')} left out. Narrow the target to see them.</small>}
          </>
        );
      }}
    </Loaded>
  );
}

function Variants({ state }: { state: DriftingState }) {
  return (
    <Limited items={state.variants} first={FIRST_VARIANTS}>
      {({ count, minions, comment, changes }) => (
        <div class="stack tight">
          <div class="row">
            <MinionChips ids={minions} />
            {count > minions.length && <small>and {countOf(count - minions.length, 'other')}</small>}
          </div>
          <Changes comment={comment} changes={changes} />
        </div>
      )}
    </Limited>
  );
}
