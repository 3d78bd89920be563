import { useState } from 'preact/hooks';
import { type Column, Table } from '../../components/table.tsx';
import { identityOf, isRoutine, KEY_ACTIONS, KEY_GROUPS, type KeyAction } from '../../model/keys.ts';
import { formatCount } from '../../model/words.ts';
import type { Key } from '../../server/answers.ts';

const BUTTON_WIDTH = 76;

interface Props {
  state: Key['state'];
  keys: readonly Key[];
  isBusy: boolean;
  onAsk(action: KeyAction, keys: readonly Key[]): void;
}

/** A key that arrives after "Select all" is not selected, and one that a filter hides does not count. */
export function KeyList({ state, keys, isBusy, onAsk }: Props) {
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const selected = keys.filter((key) => ticked.has(identityOf(key)));
  const areAllSelected = selected.length === keys.length;
  const actions = Object.keys(KEY_GROUPS[state].actions) as KeyAction[];
  const toggle = (key: Key) =>
    setTicked((before) => {
      const after = new Set(before);
      if (!after.delete(identityOf(key))) after.add(identityOf(key));
      return after;
    });
  const buttonsFor = (chosen: readonly Key[], name: string) => (
    <div class="row">
      {actions.map((action) => (
        <button
          key={action}
          type="button"
          class={isRoutine(state, action) ? 'small primary' : 'small'}
          aria-label={`${KEY_ACTIONS[action]} ${name}`}
          aria-disabled={isBusy}
          onClick={() => isBusy || onAsk(action, chosen)}
        >
          {KEY_ACTIONS[action]}
        </button>
      ))}
    </div>
  );
  const columns: Column<Key>[] = [
    {
      name: 'Minion',
      cell: (key) => (
        <label class="check">
          <input type="checkbox" checked={ticked.has(identityOf(key))} onChange={() => toggle(key)} />
          <strong>{key.id}</strong>
        </label>
      ),
    },
    { name: 'Fingerprint', isWide: true, cell: ({ fingerprint }) => <code class="fingerprint">{fingerprint}</code> },
    { name: 'Actions', width: BUTTON_WIDTH * actions.length + 24, cell: (key) => buttonsFor([key], key.id) },
  ];
  return (
    <>
      <div class="row selection divided">
        <label class="check">
          <input
            type="checkbox"
            checked={areAllSelected}
            onChange={() => setTicked(new Set(areAllSelected ? [] : keys.map(identityOf)))}
          />
          Select all
        </label>
        {selected.length > 0 && <span class="muted">{formatCount(selected.length)} selected</span>}
        {selected.length > 0 && buttonsFor(selected, 'the selected keys')}
      </div>
      <Table label="Keys" columns={columns} rows={keys} keyOf={identityOf} />
    </>
  );
}
