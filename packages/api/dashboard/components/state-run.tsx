import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { isStage, type StateResult, VERDICTS } from '../model/states.ts';
import { describeDuration } from '../model/time.ts';
import { Limited } from './limited.tsx';
import { Status } from './marks.tsx';
import { State } from './state.tsx';

const FIRST_STATES = 20;
/** With more changes than this, they begin closed, so that the page gives an overview. */
const MAX_OPEN_CHANGES = 10;

interface Props {
  /** In the order in which they ran. */
  states: readonly StateResult[];
  children(state: StateResult): ComponentChildren;
}

/** Failures come first, however late they ran. The stages of an orchestration are numbered, and all shown. */
export function StateRun({ states, children }: Props) {
  const [showsAll, setShowsAll] = useState(false);
  const [isExpanded, setExpanded] = useState<boolean>();
  const { failed = [], changed = [] } = Object.groupBy(states, ({ verdict }) => verdict);
  const isQuiet = (state: StateResult) => state.verdict === 'unchanged' && !isStage(state);
  const shown = [...failed, ...states.filter((state) => state.verdict !== 'failed' && (showsAll || !isQuiet(state)))];
  const stages = states.filter(isStage);
  const beginsOpen = ({ verdict }: StateResult) =>
    isExpanded ?? (verdict === 'changed' ? changed.length <= MAX_OPEN_CHANGES : verdict !== 'unchanged');
  const noteOf = (state: StateResult) =>
    `${isStage(state) ? `stage ${stages.indexOf(state) + 1}, ` : ''}${describeDuration(state.durationMs)}`;
  const areAllOpen = shown.every(beginsOpen);
  return (
    <div class="states">
      <div class="row">
        {Object.entries(VERDICTS).map(([name, { label, tone }]) => {
          const count = states.filter(({ verdict }) => verdict === name).length;
          return count > 0 && <Status key={name} of={{ tone, label: `${count} ${label}` }} />;
        })}
        {states.some(isQuiet) && (
          <button type="button" class="more" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Hide' : 'Show'} unchanged
          </button>
        )}
        {shown.length > 1 && (
          <button type="button" class="more" onClick={() => setExpanded(!areAllOpen)}>
            {areAllOpen ? 'Collapse' : 'Expand'} all
          </button>
        )}
      </div>
      <Limited items={shown} first={FIRST_STATES}>
        {(state) => (
          <State
            key={`${state.key} ${isExpanded}`}
            state={state}
            mark={VERDICTS[state.verdict]}
            note={noteOf(state)}
            isOpen={beginsOpen(state)}
          >
            {() => children(state)}
          </State>
        )}
      </Limited>
    </div>
  );
}
