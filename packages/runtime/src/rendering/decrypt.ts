import { isUtf8 } from 'node:buffer';
import { dictLike, isDict, isList, type Value } from '@muster/values';
import type { Secrets } from '../masking/secrets.ts';

/** Text where the bytes are text. Either way they count as a secret from now on. */
export function revealed(plaintext: Uint8Array, secrets: Secrets): string | Uint8Array {
  const bytes = Buffer.from(plaintext);
  const isText = isUtf8(bytes);
  secrets.add([bytes.toString(isText ? 'utf8' : 'latin1')]);
  return isText ? bytes.toString() : bytes;
}

/** The value with each of its texts replaced. `where` is the path of keys, for an error to name. */
export async function mapTexts(
  value: Value,
  replace: (text: string, where: string) => Value | Promise<Value>,
  where: readonly Value[] = [],
): Promise<Value> {
  if (typeof value === 'string') return replace(value, where.join(':'));
  if (!isDict(value) && !isList(value)) return value;
  const members: [Value, Value][] = [];
  for (const [key, member] of value.entries()) members.push([key, await mapTexts(member, replace, [...where, key])]);
  return isDict(value) ? dictLike(value, members) : members.map(([, member]) => member);
}
