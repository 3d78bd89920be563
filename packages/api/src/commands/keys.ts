import { authoriseKeyChange } from '@muster/access';
import { refuseBarredRunner } from '@muster/config';
import { fingerprint, KEY_STATES, type KeyAction, type KeyEntry, minionId } from '@muster/protocol';
import { type InferRecord, t } from '@muster/values';
import type { ApiParts, Caller } from '../context.ts';

/** The master stores each part in one go, and answers its minions between them. */
const KEYS_PER_PART = 250;

/** A key as the user saw it. */
export const LISTED_KEY = {
  id: minionId,
  fingerprint: t.text.about('As it was listed, so that a key which was swapped in since is left alone.'),
  state: t
    .oneOf(KEY_STATES)
    .optional()
    .about('As it was listed, so that a decision made since stands. For `accept` the default is `pending`.'),
};

interface Unchanged {
  readonly id: string;
  readonly reason: string;
  /** The key is no longer as the user saw it. */
  readonly isConflict: boolean;
}

/** Throws unless the user may change every one of the keys. Gives those that are still as they were listed, and the others. */
async function check(
  { config }: ApiParts,
  caller: Caller,
  action: KeyAction,
  listed: readonly InferRecord<typeof LISTED_KEY>[],
): Promise<{ keys: KeyEntry[]; unchanged: Unchanged[] }> {
  const keysOf = new Map<string, KeyEntry[]>();
  for (const key of await caller.client.listKeys()) keysOf.set(key.id, [...(keysOf.get(key.id) ?? []), key]);
  const [keys, unchanged] = [new Set<KeyEntry>(), [] as Unchanged[]];
  for (const { id, fingerprint: seen, state: given } of listed) {
    const found = (keysOf.get(id) ?? []).filter(({ pem }) => fingerprint(pem, config.hash_type) === seen);
    const state = given ?? (action === 'accept' ? undefined : found[0]?.state) ?? 'pending';
    authoriseKeyChange(caller, action, { id, state });
    const key = found.find((each) => each.state === state);
    const now = found[0] ? `is ${found[0].state} now, and not ${state}` : 'is gone or has been replaced';
    if (!key) unchanged.push({ id, reason: `The key of ${id} ${now}.`, isConflict: true });
    else if (state !== `${action}ed`) keys.add(key);
    else unchanged.push({ id, reason: `The key of ${id} is ${state} already.`, isConflict: false });
  }
  return { keys: [...keys], unchanged };
}

export async function changeKeys(
  parts: ApiParts,
  caller: Caller,
  action: KeyAction,
  listed: readonly InferRecord<typeof LISTED_KEY>[],
): Promise<{ changed: string[]; unchanged: Unchanged[] }> {
  const { client, user } = caller;
  const { keys, unchanged } = await check(parts, caller, action, listed);
  refuseBarredRunner(parts.config, 'wheel', `key.${action}`);
  const changed: string[] = [];
  for (let start = 0; start < keys.length; start += KEYS_PER_PART) {
    const part = keys.slice(start, start + KEYS_PER_PART);
    // The master compares each once more, as it decides.
    const done = await client.changeKeys(action, part);
    await Promise.all(done.map(({ id }) => client.fireEvent('muster/api/key', { id, act: action, user })));
    for (const { id, pem } of part) {
      if (done.some((key) => key.id === id && key.pem === pem)) changed.push(id);
      else unchanged.push({ id, reason: `Someone else has just decided on the key of ${id}.`, isConflict: true });
    }
  }
  return { changed, unchanged };
}
