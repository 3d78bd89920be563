import { maskedOptions } from '@muster/config';
import {
  detailsByGroup,
  fingerprint,
  generateIdentity,
  idsByGroup,
  KEY_GROUPS,
  KEY_STATES,
  type KeyAction,
  type KeyEntry,
  type KeyState,
  matchesAny,
  minionId,
} from '@muster/protocol';
import { type Dict, dict, isList, MusterError, str, t, type Value } from '@muster/values';
import type { Actor } from '../audit/entries.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import { masterIdentity } from '../keys/open.ts';
import type { Presence } from '../presence/presence.ts';
import { type Runner, runnerDefiner } from './context.ts';
import { type InvitingParts, invitationFunctions } from './invitations.ts';

export interface WheelParts extends InvitingParts {
  readonly keyRing: Pick<KeyRing, 'list' | 'change' | 'admit'>;
  readonly presence: Pick<Presence, 'ids'>;
}

const defineRunner = runnerDefiner<WheelParts>();

const match = t.custom('a glob or a list of globs', (value) => (isList(value) ? value.map(str).join(',') : str(value)));
const include = t.boolean.default(false);
const inclusions = { include_accepted: include, include_rejected: include, include_denied: include };

type Inclusions = Record<keyof typeof inclusions, boolean>;

function isInReach(action: KeyAction, state: KeyState, given: Inclusions): boolean {
  return action === 'delete' || state === 'pending' || given[`include_${state}`];
}

async function matching({ keyRing }: WheelParts, patterns: string): Promise<KeyEntry[]> {
  return (await keyRing.list()).filter(({ id }) => matchesAny(patterns, id));
}

async function change(action: KeyAction, keys: readonly KeyEntry[], context: WheelParts & Actor): Promise<Dict> {
  const changed = await context.keyRing.change(action, keys, context);
  // As in Salt, the answer is where those keys are now.
  return action === 'delete' ? dict() : idsByGroup(changed);
}

function changers(action: KeyAction): Runner<WheelParts>[] {
  const isListed = (groups: Dict, { id, state }: KeyEntry): boolean =>
    [groups.get(KEY_GROUPS[state]) ?? []].flat().some((each: Value) => str(each) === id);
  return [
    defineRunner({
      name: `key.${action}`,
      summary: `${action} the keys that match.`,
      params: { match },
      options: inclusions,
      run: async (bound, context) =>
        change(
          action,
          (await matching(context, bound.match)).filter(({ state }) => isInReach(action, state, bound)),
          context,
        ),
    }),
    defineRunner({
      name: `key.${action}_dict`,
      summary: `${action} the keys that are listed by group.`,
      params: { match: t.dict },
      options: inclusions,
      run: async (bound, context) =>
        change(
          action,
          (await matching(context, '*')).filter(
            (key) => isListed(bound.match, key) && isInReach(action, key.state, bound),
          ),
          context,
        ),
    }),
  ];
}

/** Salt's wheel: what manages the master itself. */
export function wheelFunctions(): ReadonlyMap<string, Runner<WheelParts>> {
  const local = { local: ['master.pem', 'master.pub'] };
  const hash_type = t.oneOf(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']).optional();
  const listing = (name: string): Runner<WheelParts> =>
    defineRunner({
      name,
      summary: 'Give the public keys that match.',
      params: { match },
      run: async (bound, context) => detailsByGroup(await matching(context, bound.match), (pem) => pem),
    });
  const rows = [
    ...(['accept', 'reject', 'delete'] as const).flatMap(changers),
    ...invitationFunctions,
    listing('key.print'),
    listing('key.key_str'),
    defineRunner({
      name: 'key.list_all',
      summary: 'List every key by its group.',
      run: async (_, { keyRing }) => new Map([...idsByGroup(await keyRing.list(), KEY_STATES), ...dict(local)]),
    }),
    defineRunner({
      name: 'key.list',
      summary: 'List the keys that are accepted, unaccepted, rejected or denied.',
      params: { match: t.text },
      async run(bound, { keyRing }) {
        const wanted = bound.match.replace(/^(pre|un).*/, 'pending').slice(0, 3);
        return idsByGroup(
          await keyRing.list(),
          KEY_STATES.filter((state) => wanted === 'all' || state.startsWith(wanted)),
        );
      },
    }),
    defineRunner({
      name: 'key.name_match',
      summary: 'List the keys that match.',
      params: { match },
      run: async (bound, context) => idsByGroup(await matching(context, bound.match)),
    }),
    defineRunner({
      name: 'key.finger',
      summary: 'Give the fingerprints of the keys that match.',
      params: { match, hash_type },
      run: async (bound, context) =>
        detailsByGroup(await matching(context, bound.match), (pem) =>
          fingerprint(pem, bound.hash_type ?? context.config.hash_type),
        ),
    }),
    defineRunner({
      name: 'key.finger_master',
      summary: "Give the fingerprint of the master's key.",
      params: { hash_type },
      run: (bound, { config }) => ({
        local: { 'master.pub': fingerprint(masterIdentity(config).publicPem, bound.hash_type ?? config.hash_type) },
      }),
    }),
    defineRunner({
      name: 'key.gen_accept',
      summary: 'Make a key pair for a new minion and accept it. The private key is given once and not kept.',
      params: { id_: minionId, keysize: t.any.optional(), force: t.boolean.default(false) },
      async run({ id_, force }, { keyRing, user, origin }) {
        const taken = (await keyRing.list()).filter(({ id }) => id === id_);
        if (taken.length > 0 && !force) return {};
        await keyRing.change('delete', taken, { user, origin });
        const { privatePem: priv, publicPem: pub } = generateIdentity();
        const state = await keyRing.admit(id_, pub, { by: { user, origin } });
        if (state === 'full' || state === 'denied')
          throw new MusterError('KEY_REFUSED', `The key for ${id_} was not accepted: ${state}`);
        await keyRing.change('accept', [{ id: id_, state, pem: pub }], { user, origin });
        return { priv, pub };
      },
    }),
    defineRunner({
      name: 'minions.connected',
      summary: 'List the minions that are present.',
      run: (_, { presence }) => [...presence.ids()].sort(),
    }),
    defineRunner({
      name: 'config.values',
      summary: "Give the master's configuration, with its secrets hidden.",
      run: (_, { config }) => maskedOptions(config.opts),
    }),
  ];
  return new Map(rows.map((row) => [row.name, row]));
}
