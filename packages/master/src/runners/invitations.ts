import { hostname, networkInterfaces } from 'node:os';
import { listeningHost, type MasterConfig, splitAddress } from '@muster/config';
import { quoteWord } from '@muster/host';
import { fingerprint, matchesAny, minionId } from '@muster/protocol';
import { dict, MusterError, repr, t } from '@muster/values';
import type { Invitations } from '../keys/invitations.ts';
import type { MasterKeys } from '../keys/master-keys.ts';
import { globs, type Runner, runnerDefiner } from './context.ts';

export interface InvitingParts {
  readonly config: MasterConfig;
  readonly masterKeys: Pick<MasterKeys, 'chain'>;
  readonly invitations: Pick<Invitations, 'issue' | 'list' | 'revoke'>;
}

const defineRunner = runnerDefiner<InvitingParts>();

const MAX_SECONDS = 30 * 86_400;
const lifetime = t.number.refined('a number of seconds, of up to 30 days', (seconds) =>
  seconds > 0 && seconds <= MAX_SECONDS ? seconds : undefined,
);

/** A bare host name seldom resolves on a machine that is new, so an address goes before it. */
function ownHost(config: MasterConfig): string {
  const [listening, name] = [listeningHost(config), hostname()];
  if (!['0.0.0.0', '::', '*'].includes(listening)) return listening;
  if (name.includes('.') && !/^localhost\.|\.localdomain$/.test(name)) return name;
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.find((each) => each?.family === 'IPv4' && !each.internal)?.address ?? name;
}

function withPort(text: string, ownPort: number): string {
  const address = splitAddress(text);
  if (!address) throw new MusterError('INVALID_VALUE', `${repr(text)} is not a host or host:port`);
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port ?? ownPort}`;
}

const shownTime = (ms: number): string => new Date(ms).toISOString();

export const invitationFunctions: Runner<InvitingParts>[] = [
  defineRunner({
    name: 'key.invite',
    summary: 'Give the command with which one new machine joins under this id. Its token is given once and not kept.',
    hasSecretReturn: true,
    params: { id_: t.text.refined(minionId.traits.expects, minionId.traits.convert) },
    options: {
      expires: lifetime.default(3600).about('Seconds for which it can be used.'),
      address: globs.optional().about('Where the machine reaches the master, in place of invitation_address.'),
    },
    async run({ id_: id, expires: seconds, address }, { config, masterKeys, invitations, user, origin }) {
      const addresses = address ?? config.invitation_address ?? [ownHost(config)];
      const master = addresses.map((each) => withPort(each, config.ret_port));
      const finger = fingerprint(masterKeys.chain.current.publicPem, 'sha256');
      const { token, expires } = await invitations.issue(id, seconds, { user, origin });
      const options = Object.entries({ master: master.join(), id, finger, token });
      const command = ['muster join', ...options.map(([name, value]) => `--${name} ${quoteWord(value)}`)].join(' ');
      return { id, command, master, finger, token, expires: shownTime(expires) };
    },
  }),
  defineRunner({
    name: 'key.list_invitations',
    summary: 'List the invitations that can still be used.',
    run: async (_, { invitations }) =>
      new Map(
        (await invitations.list()).map(({ id, expires, user }) => [id, dict({ expires: shownTime(expires), user })]),
      ),
  }),
  defineRunner({
    name: 'key.revoke_invitation',
    summary: 'End the invitations whose ids match, and list those ids.',
    params: { match: globs },
    async run({ match }, { invitations, user, origin }) {
      const chosen = (await invitations.list()).filter(({ id }) => matchesAny(match.join(), id));
      const isRevoked = await Promise.all(chosen.map((each) => invitations.revoke(each, { user, origin })));
      return chosen.filter((_, index) => isRevoked[index]).map(({ id }) => id);
    },
  }),
];
