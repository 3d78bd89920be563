import { ExecutionError, isFile } from '@muster/host';
import {
  blankable,
  count,
  defineState,
  flag,
  type NamedStep,
  oneOrMore,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  withoutTool,
  withoutUser,
} from '@muster/runtime';
import { blocked, failed } from '@muster/states';
import { dict, type InferFields, messageOf, t } from '@muster/values';
import { keyFromServer, keyFromSource, keyserver, onlyKey } from './fetch.ts';
import { Keyring, keyIdentifier, keysInData, placeParams, TRUST_LEVELS, trustLevel } from './keyring.ts';
import { isExpired, type Key, keyWith } from './listing.ts';

const common = {
  name: t.text.about("The key's id or fingerprint."),
  keys: blankable(oneOrMore).about('Several keys, in place of name.'),
  ...placeParams,
};

const presentParams = {
  ...common,
  keyserver,
  trust: blankable(trustLevel).about("The trust in the key's owner."),
  source: blankable(oneOrMore).about('Files that are tried in turn, if the key server does not give the key.'),
  skip_keyserver: flag.default(false),
  text: blankable(t.text.unlisted()).about('The key itself. Then no key server or source is asked.'),
  subkey_maxage: count
    .default(100)
    .ifEmpty(0)
    .about('A key is refreshed for this many days after a subkey has expired.'),
};
type Present = InferFields<typeof presentParams>;

const DAY_SECONDS = 86_400;

const namedKeys = ({ name, keys = [name] }: InferFields<typeof common>): [string, string][] =>
  [...new Set(keys)].map((written) => [written, keyIdentifier.readAt('key', written)]);

const subjectOf = (names: [string, string][]): string => `The key ${names.map(([written]) => written).join(', ')}`;

async function obstacle({ user }: InferFields<typeof common>, context: PlanContext): Promise<Plan | undefined> {
  return withoutTool(context, 'gpg') ?? (user === 'salt' ? undefined : withoutUser(user));
}

/** The first copy of the key that has not expired. */
async function offerOf(id: string, args: Present, context: PlanContext): Promise<{ data: Buffer; key: Key }> {
  const { text, source = [] } = args;
  const places: (() => Promise<Buffer | undefined>)[] = text
    ? [async () => onlyKey(Buffer.from(text), id)]
    : [
        ...(args.skip_keyserver ? [] : [() => keyFromServer(context, id, args.keyserver)]),
        ...source.map((each) => () => keyFromSource(context, each, id, context.saltenv)),
      ];
  const problems: string[] = [];
  for (const fetch of places) {
    try {
      const data = await fetch();
      const [key] = data ? await keysInData(context, data) : [];
      if (data && key && !isExpired(key)) return { data, key };
      problems.push(key ? `the key ${id} that was found has expired` : `no usable key ${id} was found`);
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  throw new ExecutionError(problems.join('; '));
}

function lapsedSubkeys({ subkeys }: Key, days: number): Key[] {
  return subkeys.filter((key) => isExpired(key) && Date.now() / 1000 - (key.expires ?? 0) <= days * DAY_SECONDS);
}

/** Nothing if the offer brings nothing that the held key needs. */
function importChanges(held: Key | undefined, offered: Key, days: number) {
  if (!held) return { added: true };
  const ids = (keys: Key[]): string[] | undefined => (keys.length > 0 ? keys.map(({ keyid }) => keyid) : undefined);
  const added = ids(offered.subkeys.filter(({ fingerprint }) => !keyWith(held.subkeys, fingerprint)));
  const extended = ids(
    lapsedSubkeys(held, days).filter((old) => !isExpired(keyWith(offered.subkeys, old.fingerprint) ?? old)),
  );
  if (isExpired(held)) return { refresh: true };
  return added || extended ? { refresh: true, subkeys: { added, extended } } : undefined;
}

async function planPresent(args: Present, context: PlanContext): Promise<Plan> {
  const { trust, subkey_maxage: days } = args;
  if (args.skip_keyserver && !args.text && !args.source)
    return failed('With skip_keyserver, source or text must give the key');
  const names = namedKeys(args);
  const stop = await obstacle(args, context);
  if (stop) return stop;
  const ring = await Keyring.at(context, args);
  const present = await ring.keys(context);
  const [steps, problems, warnings]: [NamedStep[], string[], string[]] = [[], [], []];
  for (const [written, id] of names) {
    const held = keyWith(present, id);
    const isUsable = held !== undefined && !isExpired(held);
    const offer =
      isUsable && lapsedSubkeys(held, days).length === 0
        ? undefined
        : await offerOf(id, args, context).catch((error) => {
            (isUsable ? warnings : problems).push(
              `${written} cannot be ${held ? 'refreshed' : 'added'}: ${messageOf(error)}`,
            );
          });
    const changes = offer && importChanges(held, offer.key, days);
    if (offer && changes) {
      const apply: NamedStep['apply'] = async (acting) => void (await ring.import(acting, offer.data));
      steps.push({ verb: held ? 'refreshed' : 'added', changes: new Map([[written, dict(changes)]]), apply });
    }
    const fingerprint = held?.fingerprint ?? offer?.key.fingerprint;
    if (trust && fingerprint && !TRUST_LEVELS[trust][1].includes(held?.ownerTrust || '-')) {
      const apply: NamedStep['apply'] = (acting) => ring.trust(acting, fingerprint, trust);
      steps.push({ verb: 'given its trust', changes: new Map([[written, dict({ trust })]]), apply });
    }
  }
  const comment = problems.join('\n');
  if (comment && steps.length === 0) return blocked(comment);
  // One key that cannot be had does not keep the others out.
  if (comment)
    steps.push({ verb: `failed in part (${comment})`, changes: {}, apply: () => ({ result: false, comment }) });
  return { ...planSteps(subjectOf(names), steps), warnings };
}

export function gpgStates(): State[] {
  return [
    defineState({
      name: 'gpg.present',
      summary: 'Make sure that a keyring has some public keys, and refresh those that have expired.',
      params: presentParams,
      plan: planPresent,
    }),
    defineState({
      name: 'gpg.absent',
      summary: 'Make sure that a keyring does not have some public keys.',
      params: {
        ...common,
        keyring_absent_if_empty: flag.default(false).about('Removes the keyring file if no key is left.'),
      },
      async plan(args, context) {
        const names = namedKeys(args);
        const stop = await obstacle(args, context);
        if (stop) return stop;
        const ring = await Keyring.at(context, args);
        const present = await ring.keys(context);
        const found = names.filter(([, id]) => keyWith(present, id));
        const doomed = present.filter((key) => found.some(([, id]) => keyWith([key], id)));
        const { file } = ring;
        const isEmptied = args.keyring_absent_if_empty && file && isFile(file) && doomed.length === present.length;
        const deletion: NamedStep = {
          verb: 'deleted',
          changes: { deleted: found.map(([written]) => written) },
          async apply(acting) {
            for (const { fingerprint } of doomed) await ring.delete(acting, fingerprint);
          },
        };
        const subject = subjectOf(names);
        return planSteps(
          subject,
          [
            doomed.length > 0 ? deletion : undefined,
            isEmptied
              ? {
                  verb: 'removed with its keyring',
                  changes: { removed: file },
                  apply: ({ host }) => void host.removePath(file),
                }
              : undefined,
          ],
          `${subject} is not in the keyring`,
        );
      },
    }),
  ];
}
