import { useMemo, useState } from 'preact/hooks';
import { isEmpty, type StateResult, statesIn, type Verdict } from '../model/states.ts';
import { describeDuration } from '../model/time.ts';
import type { Json } from '../server/answers.ts';
import { Limited } from './limited.tsx';
import { Value } from './value.tsx';

const FIRST_STATES = 100;

const VERDICTS: Record<Verdict, { label: string; tone: string }> = {
  failed: { label: 'failed', tone: 'bad' },
  would_change: { label: 'would change', tone: 'warn' },
  changed: { label: 'changed', tone: 'busy' },
  unchanged: { label: 'unchanged', tone: 'idle' },
};

function State({ state: { id, fun, name, verdict, comment, changes, durationMs } }: { state: StateResult }) {
  return (
    <details class={`state ${VERDICTS[verdict].tone}`} open={verdict !== 'unchanged'}>
      <summary>
        <strong>{id}</strong>
        <code class="clip muted">
          {fun} {name !== id && name}
        </code>
        <small>{describeDuration(durationMs)}</small>
        <span class="badge">{VERDICTS[verdict].label}</span>
      </summary>
      {comment && <p>{comment}</p>}
      {!isEmpty(changes) && <Value value={changes} />}
    </details>
  );
}

function StateRun({ states }: { states: readonly StateResult[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const notable = states.filter(({ verdict }) => verdict !== 'unchanged');
  return (
    <div class="states">
      <div class="row">
        {Object.entries(VERDICTS).map(([name, { label, tone }]) => {
          const count = states.filter(({ verdict }) => verdict === name).length;
          return count > 0 && <span key={name} class={`status ${tone}`}>{`${count} ${label}`}</span>;
        })}
        {notable.length < states.length && (
          <button type="button" class="more" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Hide' : 'Show'} unchanged
          </button>
        )}
      </div>
      <Limited items={showsAll ? states : notable} first={FIRST_STATES}>
        {(state) => <State key={state.key} state={state} />}
      </Limited>
    </div>
  );
}

/** What a function returned. */
export function Result({ value }: { value: Json }) {
  const states = useMemo(() => statesIn(value), [value]);
  return states ? <StateRun states={states} /> : <Value value={value} />;
}
