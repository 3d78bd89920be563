import { useState } from 'preact/hooks';
import { ConfirmDialog } from '../components/dialog.tsx';
import { TextField } from '../components/fields.tsx';
import { Empty, Failure, Loaded } from '../components/notices.tsx';
import { Tiles } from '../components/tiles.tsx';
import { WindowedTable } from '../components/windowed-table.tsx';
import { useDebounced } from '../hooks/debounced.ts';
import type { useKeys } from '../hooks/keys.ts';
import { useQueryInAddress } from '../hooks/place.ts';
import { useServer } from '../hooks/server.ts';
import { contains } from '../model/words.ts';
import type { Key } from '../server/answers.ts';

const LABELS = { accept: 'Accept', reject: 'Reject', delete: 'Delete' };
type Action = keyof typeof LABELS;

interface Group {
  readonly label: string;
  readonly tone: string;
  readonly hint: string;
  /** Each action, with its warning. All are confirmed, since the list can shift under the pointer. */
  readonly actions: Partial<Record<Action, string>>;
}

const GROUPS: Record<Key['state'], Group> = {
  pending: {
    label: 'Pending',
    tone: 'warn',
    hint: 'Compare a fingerprint with “salt-call --local key.finger” on the machine before you accept it.',
    actions: {
      accept: 'The holder of this key will be able to take jobs and read its pillar.',
      reject: 'The minion is refused until this key is accepted or deleted.',
    },
  },
  accepted: {
    label: 'Accepted',
    tone: 'good',
    hint: 'These minions can take jobs and read their pillar.',
    actions: {
      reject: 'The minion is disconnected at once, and refused until this key is accepted or deleted.',
      delete: 'The minion is disconnected at once. If it is still running, it will ask to join again.',
    },
  },
  rejected: {
    label: 'Rejected',
    tone: 'bad',
    hint: 'These minions are refused.',
    actions: {
      accept: 'This key was rejected. Its holder will be able to take jobs and read its pillar.',
      delete: 'The minion will be able to ask to join again.',
    },
  },
  denied: {
    label: 'Denied',
    tone: 'idle',
    hint: 'These keys came under an id that already has another key.',
    actions: {
      accept: 'This key replaces the one that the id has now, and its holder can read that pillar.',
      delete: 'The other key of this id stays as it is.',
    },
  },
};
const STATES = Object.keys(GROUPS) as Key['state'][];

const isRoutine = ({ state }: Key, action: Action): boolean => state === 'pending' && action === 'accept';

export function KeysPage({ keys, query }: { keys: ReturnType<typeof useKeys>; query: URLSearchParams }) {
  const { api } = useServer();
  const [state, setState] = useState(STATES.find((name) => name === query.get('show')) ?? 'pending');
  const [search, setSearch] = useState(query.get('find') ?? '');
  const [asked, setAsked] = useState<{ key: Key; action: Action; warning: string }>();
  const [error, setError] = useState<Error>();
  useQueryInAddress('#/keys', { show: state === 'pending' ? '' : state, find: useDebounced(search) });
  if (!keys.isAllowed)
    return <Empty title="You may not list keys">That takes @wheel, and wheel in netapi_enable_clients.</Empty>;

  // The key goes as the dialog showed it, with its state, so that a decision made meanwhile stands.
  const change = (key: Key, action: Action) => {
    setError(undefined);
    api
      .post('muster/keys', { action, ...key })
      .catch(setError)
      .finally(keys.reload);
  };
  const found = keys.value?.filter(({ id, fingerprint }) => contains(`${id} ${fingerprint}`, search));
  const inState = (wanted: Key['state']) => found?.filter((key) => key.state === wanted);
  const rows = inState(state)?.sort((a, b) => (a.id < b.id ? -1 : 1)) ?? [];
  const actions = Object.entries(GROUPS[state].actions) as [Action, string][];
  const cells = (key: Key) => (
    <>
      <td title={key.id}>
        <strong>{key.id}</strong>
      </td>
      <td>
        <code>{key.fingerprint}</code>
      </td>
      <td>
        {actions.map(([action, warning]) => (
          <button
            key={action}
            type="button"
            class={isRoutine(key, action) ? 'small primary' : 'small'}
            aria-label={`${LABELS[action]} ${key.id}`}
            onClick={() => setAsked({ key, action, warning })}
          >
            {LABELS[action]}
          </button>
        ))}
      </td>
    </>
  );
  return (
    <>
      <header class="heading">
        <h1>Keys</h1>
      </header>
      <Tiles
        tiles={STATES.map((name) => ({ name, ...GROUPS[name], count: inState(name)?.length }))}
        chosen={state}
        onChoose={(name) => setState(name)}
      />
      <Failure error={error} />
      <section class="card fill">
        <header>
          <span class="muted">{GROUPS[state].hint}</span>
          <TextField label="Filter by id or fingerprint" value={search} onChange={setSearch} />
        </header>
        <Loaded from={keys}>
          {() =>
            rows.length === 0 ? (
              <Empty title={`No ${state} keys${search && ' match'}`} />
            ) : (
              <WindowedTable
                key={state}
                label="Keys"
                class="keys"
                columns={['Minion', 'Fingerprint', 'Actions']}
                rows={rows}
                keyOf={({ id, fingerprint }) => `${id} ${fingerprint}`}
              >
                {cells}
              </WindowedTable>
            )
          }
        </Loaded>
      </section>
      {asked && (
        <ConfirmDialog
          title={`${LABELS[asked.action]} the key of ${asked.key.id}?`}
          action={LABELS[asked.action]}
          isDangerous={!isRoutine(asked.key, asked.action)}
          onConfirm={() => change(asked.key, asked.action)}
          onClose={() => setAsked(undefined)}
        >
          <p>{asked.warning}</p>
          <pre class="muted">{asked.key.fingerprint}</pre>
        </ConfirmDialog>
      )}
    </>
  );
}
