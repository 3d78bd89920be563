import type { JSONValue } from '@jmespath-community/jmespath';
import { isDict, isList, messageOf, str, type Value, WholeFloat } from '@muster/values';
import { fail } from '../errors.ts';
import { Walk } from '../limits.ts';
import { asText, plainOf } from '../python/convert.ts';
import type { Datum } from '../python/datum.ts';
import { type Natives, native } from '../python/native.ts';

/** The value that each list and object was made from, so that what a query passes through comes back unchanged. */
type Originals = Map<unknown, Value>;

function toJson(value: Value, originals: Originals): JSONValue {
  if (value instanceof WholeFloat) return value.value;
  if (typeof value === 'bigint') return Number(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  if (!isList(value) && !isDict(value)) return value;
  const json = isList(value) ? value.map((item) => toJson(item, originals)) : objectOf(value, originals);
  originals.set(json, value);
  return json;
}

function objectOf(dict: Map<Value, Value>, originals: Originals): JSONValue {
  const members: Record<string, JSONValue> = Object.create(null);
  for (const [key, member] of dict) members[str(key)] = toJson(member, originals);
  const keys = [...new Set(Array.from(dict.keys(), str))];
  // A plain object would list keys such as '443' and '80' in numerical order.
  return new Proxy(members, { ownKeys: () => keys });
}

function fromJson(json: unknown, originals: Originals, walk: Walk, depth: number): Value {
  walk.visit(json, depth);
  if (typeof json === 'string' || typeof json === 'number' || typeof json === 'boolean') return json;
  if (typeof json !== 'object' || json === null) return null;
  const member = (item: unknown): Value => fromJson(item, originals, walk, depth + 1);
  return (
    originals.get(json) ??
    (Array.isArray(json) ? json.map(member) : new Map(Object.entries(json).map(([key, item]) => [key, member(item)])))
  );
}

async function query(data: Datum, expression: Datum): Promise<Datum> {
  const [plain, text, originals] = [plainOf(data), asText(expression), new Map()];
  // Loaded on first use, which keeps the library's set-up out of every command's start.
  const { search } = await import('./jmespath.ts');
  try {
    return fromJson(search(toJson(plain, originals), text), originals, new Walk(), 0);
  } catch (error) {
    return fail(`json_query: ${messageOf(error)}`);
  }
}

export const QUERY_FILTERS: Natives = { json_query: native('data expr', query) };
