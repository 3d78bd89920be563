import { useMemo } from 'preact/hooks';
import { groupReturns } from '../model/likeness.ts';
import { isEmpty, returnsOfStage, type StateResult, statesIn } from '../model/states.ts';
import type { Json, JsonObject } from '../server/answers.ts';
import { Limited } from './limited.tsx';
import { MinionChips } from './minion-chips.tsx';
import { StateRun } from './state-run.tsx';
import { Output, Text } from './text.tsx';

const FIRST_ENTRIES = 200;
const FIRST_GROUPS = 10;
const LONG_LIST = 12;

/** Such as `cpu_flags`, which would fill screens at one word a line. */
const isWordList = (items: readonly Json[]): boolean =>
  items.length > LONG_LIST && items.every((item) => typeof item === 'string' && /^\S{1,24}$/.test(item));

/** These go below their key. Any other value stays beside it if it fits there. */
const isBlock = (value: Json): boolean =>
  typeof value === 'string' ? value.trimEnd().includes('\n') : typeof value === 'object' && !isEmpty(value);

/** Any value from a minion, laid out as Salt's nested outputter does. A state run shows as one at any depth. */
export function Value({ value }: { value: Json }) {
  const states = useMemo(() => statesIn(value), [value]);
  if (states) return <StateRun states={states}>{(state) => <StateOutcome state={state} />}</StateRun>;
  if (typeof value === 'string' && value !== '') return <Text text={value} />;
  if (typeof value !== 'object' || value === null || isEmpty(value))
    return <pre class="constant">{JSON.stringify(value)}</pre>;
  if (Array.isArray(value)) {
    return (
      <div class={isWordList(value) ? 'items words' : 'items'}>
        <Limited items={value} first={FIRST_ENTRIES}>
          {(item) => (
            <div>
              <Value value={item} />
            </div>
          )}
        </Limited>
      </div>
    );
  }
  return (
    <div class="entries">
      <Limited items={Object.entries(value)} first={FIRST_ENTRIES}>
        {([key, item]) => (
          <dl class={isBlock(item) ? 'block' : undefined}>
            <dt>{key}</dt>
            <dd>
              <Value value={item} />
            </dd>
          </dl>
        )}
      </Limited>
    </div>
  );
}

/** What a state said, and what it changed or would change. */
export function Changes({ comment, changes }: { comment: string; changes: Json }) {
  return (
    <>
      {comment && <Output class="prose" text={comment} />}
      {!isEmpty(changes) && <Value value={changes} />}
    </>
  );
}

function StateOutcome({ state }: { state: StateResult }) {
  const returns = returnsOfStage(state);
  return (
    <>
      <Changes comment={state.comment} changes={returns ? null : state.changes} />
      {returns && <StageReturns returns={returns} />}
    </>
  );
}

function StageReturns({ returns }: { returns: JsonObject }) {
  return (
    <Limited items={useMemo(() => groupReturns(returns), [returns])} first={FIRST_GROUPS}>
      {({ ids, value }) => (
        <div key={ids[0]} class="stack tight">
          <div class="row">
            <MinionChips ids={ids} />
          </div>
          <Value value={value} />
        </div>
      )}
    </Limited>
  );
}
