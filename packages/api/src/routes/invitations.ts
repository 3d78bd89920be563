import { callOf, minionId } from '@muster/protocol';
import { dict, t } from '@muster/values';
import { authoriseInPlaceOf, checkEnabled } from '../commands/enabled.ts';
import { chunksOf } from '../commands/lowstate.ts';
import { wheelValue } from '../commands/master.ts';
import { orText } from '../commands/text.ts';
import { type Route, route } from '../http/route.ts';

const invited = { id: minionId.about("The new minion's id.") };

const invitation = {
  ...invited,
  expires: orText(t.number).optional().about('Seconds for which it can be used. The default is an hour.'),
  address: t.any.optional().about('Where the machine reaches the master, in place of `invitation_address`.'),
};

export const invitationRoutes: Route[] = [
  route(
    { method: 'GET', path: '/muster/invitations', summary: 'List the invitations that can still be used.' },
    async ({ parts }, { caller }) => {
      checkEnabled(parts, 'wheel');
      authoriseInPlaceOf(parts, caller, 'wheel', callOf('key.list_invitations'));
      const open = await parts.master.call('invitations.list', {});
      return { invitations: open.map((each) => ({ ...each, expires: new Date(each.expires).toISOString() })) };
    },
  ),
  route(
    {
      method: 'POST',
      path: '/muster/invitations',
      summary: 'Give the command with which one new machine joins. Its token is given only once.',
      body: invitation,
    },
    ({ parts, body }, { caller }) => {
      checkEnabled(parts, 'wheel');
      const { id, expires, address } = t.record(invitation).read(chunksOf(body)[0]);
      return wheelValue(parts, caller, 'key.invite', dict({ id_: id, expires, address: address || undefined }));
    },
  ),
  route(
    {
      method: 'POST',
      path: '/muster/invitations/revoke',
      summary: 'End the invitation of exactly one id.',
      body: invited,
    },
    async ({ parts, body }, { caller }) => {
      checkEnabled(parts, 'wheel');
      const { id } = t.record(invited).read(chunksOf(body)[0]);
      authoriseInPlaceOf(parts, caller, 'wheel', callOf('key.revoke_invitation', [], dict({ match: id })));
      return {
        changed: await parts.master.call('invitations.revoke', { id, user: caller.user, origin: caller.origin }),
      };
    },
  ),
];
