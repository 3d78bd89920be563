import type { Fields, Schema, Secrecy, Signature } from '@muster/values';

export interface SecretTraits {
  /** Its whole return is for the job's starter alone. Others see the shape of it. */
  readonly hasSecretReturn?: boolean;
  /** It is given the name of another function or of a state, and arguments to pass on to that. */
  readonly forwardsTo?: 'function' | 'runner' | 'wheel' | 'state';
}

/** What the schema of a function says of secrets. The master has a table of these, and so need not load the functions. */
export interface Marks extends SecretTraits {
  readonly named?: Readonly<Record<string, Secrecy>>;
  /** By position. */
  readonly positional?: Readonly<Record<number, Secrecy>>;
}

/** The marks of any argument that no schema describes: in nested data, and in calls to custom or Salt's own modules. */
const SECRET_NAME =
  /passw(or)?d|passphrase|secret|token|bindpw|credential|authorization|(api|private|access)[_.-]?key|(^|[_.-])(pass|pw|sk)$|^pillar$/i;
const NAMES_A_PLACE = /[_.-](file|path|dir|column|pillar)$/i;

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name);
}

function markedAmong<Key>(schemas: Iterable<[Key, Schema<unknown>]>): Record<string, Secrecy> | undefined {
  const marked = [...schemas].flatMap(([key, { traits }]) => (traits.secrecy ? [[key, traits.secrecy]] : []));
  return marked.length > 0 ? Object.fromEntries(marked) : undefined;
}

export function marksOf(row: Signature & SecretTraits): Marks {
  const { params = {} as Fields, options, hasSecretReturn, forwardsTo } = row;
  return {
    named: markedAmong(Object.entries({ ...params, ...options })),
    positional: markedAmong(Object.values(params).entries()),
    hasSecretReturn,
    forwardsTo,
  };
}
