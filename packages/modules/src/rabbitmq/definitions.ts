// The entries of RabbitMQ's definitions, as the states and the functions both write them.
import { createHash } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { blankable, count, flag, oneOrMore } from '@muster/runtime';
import {
  type Dict,
  dumpJson,
  type InferFields,
  isDict,
  isList,
  isTruthy,
  type Plain,
  parseJson,
  Schema,
  str,
  t,
  toValue,
  type Value,
} from '@muster/values';
import type { Definitions } from './broker.ts';

export type User = Definitions['users'][number];

const SALT_BYTES = 4;

/** RabbitMQ stores a salt, and the hash of that salt and the password. */
export function hasPassword({ name, password_hash, hashing_algorithm = '' }: User, password: string): boolean {
  if (password_hash === '') return false;
  const [, algorithm] = /^rabbit_password_hashing_(md5|sha256|sha512)$/.exec(hashing_algorithm) ?? [];
  if (!algorithm)
    throw new ExecutionError(`The password of ${name} cannot be checked: it is hashed by ${hashing_algorithm}`);
  const stored = Buffer.from(password_hash, 'base64');
  return createHash(algorithm)
    .update(stored.subarray(0, SALT_BYTES))
    .update(password)
    .digest()
    .equals(stored.subarray(SALT_BYTES));
}

interface UserEdit {
  /** Null takes the password away. */
  readonly password?: string | null | undefined;
  readonly tags?: readonly string[] | undefined;
}

/** An import replaces the whole user, so what is not edited is repeated. */
export function userEntry(
  name: string,
  found: User | undefined,
  { password, tags = found?.tags ?? [] }: UserEdit,
): Plain {
  const kept = password === undefined && found ? found : { password_hash: '', hashing_algorithm: undefined };
  const login = password
    ? { password }
    : { password_hash: kept.password_hash, hashing_algorithm: kept.hashing_algorithm };
  return { name, ...login, tags: tags.join(',') };
}

export const tagList: Schema<string[]> = new Schema({
  expects: 'a list, or tags separated by spaces',
  verbatim: 'scalars',
  convert: (value) => oneOrMore.read(value).flatMap((text) => text.split(/[\s,]+/).filter(Boolean)),
});

export const policyDefinition = t.custom('a dictionary, or one in JSON', (value) => {
  try {
    const read = typeof value === 'string' ? parseJson(value) : value;
    return isDict(read) ? read : undefined;
  } catch {
    return undefined;
  }
});

export const priority = t
  .custom('a whole number', (value) => (/^-?\d+$/.test(str(value)) ? Number(str(value)) : undefined))
  .defaultIfEmpty(0);

export const compactJson = (value: Value): string => dumpJson(value, { separators: [',', ':'] });

/** As Salt lists it. */
export function shownPolicy(policy: Definitions['policies'][number]): Plain {
  return {
    pattern: policy.pattern,
    apply_to: policy['apply-to'],
    definition: compactJson(policy.definition),
    priority: String(policy.priority),
  };
}

export const UPSTREAM = 'federation-upstream';

export const upstreamParameters = {
  uri: t.custom('a URI, or a list of them', (value) => (isList(value) ? value.map(str) : str(value))).secret(),
  prefetch_count: blankable(count),
  reconnect_delay: blankable(count),
  ack_mode: blankable(t.oneOf(['on-confirm', 'on-publish', 'no-ack'])),
  trust_user_id: flag.optional(),
  exchange: t.text.optional(),
  max_hops: blankable(count),
  expires: blankable(count),
  message_ttl: blankable(count),
  ha_policy: t.text.optional(),
  queue: t.text.optional(),
};

export function upstreamValue(args: InferFields<typeof upstreamParameters>): Dict {
  const keys = Object.keys(upstreamParameters) as (keyof typeof upstreamParameters)[];
  const entries = keys.map((key): [string, Value] => [key.replaceAll('_', '-'), toValue(args[key] ?? null)]);
  return new Map(entries.filter(([, value]) => isTruthy(value)));
}

/** Salt knows only those of the default virtual host. */
export function upstreamsOf({ parameters }: Definitions): Map<string, Value> {
  return new Map(
    parameters
      .filter(({ component, vhost }) => component === UPSTREAM && vhost === '/')
      .map(({ name, value }) => [name, value]),
  );
}

export const upstreamEntry = (name: string, value: Dict): Plain => ({ vhost: '/', component: UPSTREAM, name, value });
