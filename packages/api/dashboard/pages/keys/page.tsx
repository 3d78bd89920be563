import { useMemo, useState } from 'preact/hooks';
import { ConfirmDialog } from '../../components/dialog.tsx';
import { TextField } from '../../components/fields.tsx';
import { Heading } from '../../components/heading.tsx';
import { Limited } from '../../components/limited.tsx';
import { ActionFailure, Empty, Loaded } from '../../components/notices.tsx';
import { Refusals } from '../../components/refusals.tsx';
import { Tiles } from '../../components/tiles.tsx';
import { useAction } from '../../hooks/action.ts';
import { useDebounced } from '../../hooks/debounced.ts';
import type { useKeys } from '../../hooks/keys.ts';
import { useQueryInAddress } from '../../hooks/place.ts';
import { useServer } from '../../hooks/server.ts';
import { isRoutine, KEY_ACTIONS, KEY_GROUPS, KEY_STATES, type KeyAction } from '../../model/keys.ts';
import { compareText, contains, countOf } from '../../model/words.ts';
import type { Key } from '../../server/answers.ts';
import { InvitationList, InviteDialog, useInvitations } from './invitations.tsx';
import { KeyList } from './key-list.tsx';

const FIRST_KEYS = 10;

interface Change {
  readonly action: KeyAction;
  readonly keys: readonly Key[];
}

export function KeysPage({ keys, query }: { keys: ReturnType<typeof useKeys>; query: URLSearchParams }) {
  const { api, session } = useServer();
  const [state, setState] = useState(KEY_STATES.find((name) => name === query.get('show')) ?? 'pending');
  const [search, setSearch] = useState(query.get('find') ?? '');
  const [asked, setAsked] = useState<Change>();
  const [isInviting, setInviting] = useState(false);
  const [unchanged, setUnchanged] = useState<[string, string][]>([]);
  const invitations = useInvitations();
  const changing = useAction();
  const groups = useMemo(() => {
    const found = keys.value?.filter(({ id, fingerprint }) => contains(`${id} ${fingerprint}`, search));
    return (
      found &&
      Object.groupBy(
        found.sort((a, b) => compareText(a.id, b.id)),
        (key) => key.state,
      )
    );
  }, [keys.value, search]);
  useQueryInAddress('#/keys', { show: state === 'pending' ? '' : state, find: useDebounced(search) });
  if (!keys.isAllowed)
    return <Empty title="You may not list keys">That takes @wheel, and wheel in netapi_enable_clients.</Empty>;

  // The keys go as the dialog showed them, with their state, so that a decision made meanwhile stands.
  const make = (change: Change) =>
    changing.run(async () => {
      setUnchanged([]);
      const answer = await api
        .post<{ unchanged: { id: string; reason: string }[] }>('muster/keys', change)
        .finally(keys.reload);
      setUnchanged(answer.unchanged.map(({ id, reason }) => [id, reason]));
    });
  const rows = groups?.[state];
  return (
    <>
      <Heading title="Keys">
        {session.may_invite && (
          <button type="button" onClick={() => setInviting(true)}>
            Invite a machine
          </button>
        )}
      </Heading>
      <Tiles
        tiles={KEY_STATES.map((name) => ({ name, ...KEY_GROUPS[name], count: groups && (groups[name]?.length ?? 0) }))}
        chosen={state}
        onChoose={(name) => setState(name)}
      />
      <ActionFailure of={changing} />
      <Refusals title={`${countOf(unchanged.length, 'key')} did not change.`} reasons={unchanged} />
      <section class="card fill">
        <header>
          <span class="muted hint">{KEY_GROUPS[state].hint}</span>
          <TextField label="Filter by id or fingerprint" value={search} onChange={setSearch} />
        </header>
        <Loaded from={keys}>
          {() =>
            rows ? (
              <KeyList
                key={state}
                state={state}
                keys={rows}
                isBusy={changing.isBusy}
                onAsk={(action, chosen) => setAsked({ action, keys: chosen })}
              />
            ) : (
              <Empty title={`No ${state} keys${search && ' match'}`} />
            )
          }
        </Loaded>
      </section>
      <InvitationList invitations={invitations} />
      {isInviting && <InviteDialog onInvited={invitations.reload} onClose={() => setInviting(false)} />}
      {asked && (
        <ConfirmDialog
          title={`${KEY_ACTIONS[asked.action]} ${asked.keys.length === 1 ? `the key of ${asked.keys[0]?.id}` : countOf(asked.keys.length, 'key')}?`}
          action={KEY_ACTIONS[asked.action]}
          isDangerous={!isRoutine(state, asked.action)}
          onConfirm={() => make(asked)}
          onClose={() => setAsked(undefined)}
        >
          <p>
            {asked.keys.length > 1 && 'For each of them: '}
            {KEY_GROUPS[state].actions[asked.action]}
          </p>
          <Limited items={asked.keys} first={FIRST_KEYS}>
            {({ id, fingerprint }) => (
              <div>
                {asked.keys.length > 1 && <strong>{id}</strong>}
                <code class="fingerprint muted">{fingerprint}</code>
              </div>
            )}
          </Limited>
        </ConfirmDialog>
      )}
    </>
  );
}
