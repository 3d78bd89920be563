import { connect } from '@muster/client';
import type { MasterConfig } from '@muster/config';
import { MusterError, type Plain, str, t, type Value } from '@muster/values';
import { EXIT, UsageError } from '../exit.ts';
import type { Printer } from '../output/printer.ts';
import { printable } from '../output/text.ts';
import { say, warn } from '../terminal.ts';

export interface InvitationOptions {
  readonly invite?: string;
  readonly listInvitations?: boolean;
  readonly revokeInvitation?: string;
  readonly expires?: number;
  readonly address?: string;
  readonly quiet?: boolean;
}

const issued = t.record({ id: t.string, command: t.string, expires: t.string });

export function isAboutInvitations({
  invite,
  listInvitations,
  revokeInvitation,
  expires,
  address,
}: InvitationOptions): boolean {
  if (invite === undefined && (expires ?? address) !== undefined)
    throw new UsageError('--expires and --address go with --invite');
  return (invite ?? listInvitations ?? revokeInvitation) !== undefined;
}

async function wheel(config: MasterConfig, fun: string, kwarg: Record<string, Plain>): Promise<Value> {
  const client = await connect({ config });
  const { result } = await client.wheel({ fun, kwarg }).finally(() => client.close());
  if (!result?.success) throw new MusterError('INVITATION_REFUSED', str(result?.return ?? null));
  return result.return;
}

export async function manageInvitations(
  config: MasterConfig,
  printer: Printer,
  options: InvitationOptions,
): Promise<number> {
  const { invite, revokeInvitation, expires, address, quiet } = options;
  if (invite !== undefined) {
    const answer = await wheel(config, 'key.invite', {
      id_: invite,
      ...(expires && { expires }),
      ...(address !== undefined && { address }),
    });
    const { id, command, expires: until } = issued.read(answer);
    if (printer.format !== undefined || printer.writesToFile) printer.print(answer);
    else {
      if (!quiet) warn(`Run this as root on ${printable(id)}. It works once, until ${until}.`);
      say(command);
    }
  } else if (revokeInvitation !== undefined) {
    const ids = t.list(t.string).read(await wheel(config, 'key.revoke_invitation', { match: revokeInvitation }));
    if (ids.length === 0)
      throw new MusterError('NO_MATCH', `no open invitation matches '${printable(revokeInvitation)}'`);
    if (!quiet) for (const id of ids) say(`Invitation for minion ${printable(id)} revoked.`);
  } else printer.print(await wheel(config, 'key.list_invitations', {}));
  return EXIT.ok;
}
