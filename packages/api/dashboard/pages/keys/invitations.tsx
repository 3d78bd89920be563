import { useState } from 'preact/hooks';
import { Card } from '../../components/card.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Labelled, LabelledText, Select } from '../../components/fields.tsx';
import { ActionFailure, Failure } from '../../components/notices.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { useAction } from '../../hooks/action.ts';
import { type Resource, useResource } from '../../hooks/resource.ts';
import { useServer } from '../../hooks/server.ts';
import { describeMinute } from '../../model/time.ts';
import type { Invitation } from '../../server/answers.ts';

const LIFETIMES = { 3600: 'An hour', 86400: 'A day', 604800: 'A week' };

export function useInvitations(): Resource<Invitation[]> {
  const { api, session } = useServer();
  return useResource(
    'invitations',
    async (signal) =>
      session.may_list_invitations
        ? (await api.get<{ invitations: Invitation[] }>('muster/invitations', {}, signal)).invitations
        : [],
    ({ tag }) => tag === 'muster/invitation' || tag === 'salt/key',
  );
}

export function InvitationList({ invitations }: { invitations: Resource<Invitation[]> }) {
  const { api } = useServer();
  const revoking = useAction();
  const { value = [], error, reload } = invitations;
  const revoke = (id: string) => revoking.run(() => api.post('muster/invitations/revoke', { id }).finally(reload));
  const columns: Column<Invitation>[] = [
    { name: 'Minion', cell: ({ id }) => <strong>{id}</strong> },
    { name: 'Invited by', prefix: 'by', cell: ({ user }) => user },
    { name: 'Expires', prefix: 'until', width: 190, cell: ({ expires }) => describeMinute(expires) },
    {
      name: 'Actions',
      width: 100,
      cell: ({ id }) => (
        <button type="button" class="small" aria-label={`Revoke the invitation of ${id}`} onClick={() => revoke(id)}>
          Revoke
        </button>
      ),
    },
  ];
  if (value.length === 0) return <Failure error={error?.isPassing ? undefined : error} />;
  return (
    <Card title="Open invitations">
      <ActionFailure of={revoking} />
      <Table label="Invitations" columns={columns} rows={value} keyOf={({ id }) => id} />
    </Card>
  );
}

export function InviteDialog({ onInvited, onClose }: { onInvited(): void; onClose(): void }) {
  const { api } = useServer();
  const [id, setId] = useState('');
  const [expires, setExpires] = useState('3600');
  const [address, setAddress] = useState('');
  const [made, setMade] = useState<{ id: string; command: string; expires: string }>();
  const inviting = useAction();
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const request = { id: id.trim(), expires: Number(expires), address: address.trim() || undefined };
    void inviting.run(() => api.post<typeof made>('muster/invitations', request).then(setMade).finally(onInvited));
  };
  return (
    <Dialog title={made ? `Run this as root on ${made.id}` : 'Invite a machine'} onClose={onClose}>
      {(close) =>
        made ? (
          <>
            <pre class="command">{made.command}</pre>
            <p>
              It works once, until {describeMinute(made.expires)}. It is not shown again, and whoever has it can join
              under this id.
            </p>
            <div class="row ending">
              <CopyButton text={made.command} />
              <button type="button" class="primary" onClick={close}>
                Done
              </button>
            </div>
          </>
        ) : (
          <form class="stack" onSubmit={submit}>
            <LabelledText id="invited" label="Minion id" value={id} onChange={setId} />
            <Labelled id="lifetime" label="Valid for">
              <Select id="lifetime" label="Valid for" options={LIFETIMES} value={expires} onChange={setExpires} />
            </Labelled>
            <LabelledText
              id="address"
              label="Address of the master"
              placeholder="optional"
              value={address}
              onChange={setAddress}
            />
            <ActionFailure of={inviting} />
            <div class="row ending">
              <button type="button" onClick={close}>
                Cancel
              </button>
              <button type="submit" class="primary" disabled={id.trim() === ''}>
                Invite
              </button>
            </div>
          </form>
        )
      }
    </Dialog>
  );
}

/** A page on plain HTTP has no clipboard. There, a click on the command selects all of it. */
function CopyButton({ text }: { text: string }) {
  const [label, setLabel] = useState('Copy');
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => setLabel('Copied'),
      () => setLabel('Could not copy'),
    );
  return isSecureContext ? (
    <button type="button" onClick={copy}>
      {label}
    </button>
  ) : null;
}
