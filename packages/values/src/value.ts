/** A float without a fraction, such as Python's `1.0`. A plain `number` that is whole is an int. */
export class WholeFloat {
  constructor(readonly value: number) {}
}

/** Python's tuple. It is an array, so whatever reads a list reads a tuple too. */
export class Tuple extends Array<Value> {
  // `map`, `filter` and `slice` give plain lists.
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }
}

/** A `Map`, because plain objects reorder keys such as '443' and '80'. */
export type Dict = Map<Value, Value>;

/** A dict of an SLS file, or a template's `odict`. It differs only in that `dumpYaml` keeps its keys in their order. */
export class OrderedDict extends Map<Value, Value> {
  // Keeps TypeScript from taking every dict for one.
  declare private readonly isOrdered: true;
}

/** Python's values: the one model for templates, YAML, the wire and output. */
export type Value = null | boolean | number | bigint | string | WholeFloat | Uint8Array | Value[] | Dict;

/** A new dict that is ordered if `model` is. */
export function dictLike(model: Dict, entries?: Iterable<readonly [Value, Value]>): Dict {
  return model instanceof OrderedDict ? new OrderedDict(entries) : new Map(entries);
}

export function tuple(items: Iterable<Value>): Tuple {
  const result = new Tuple();
  for (const item of items) result.push(item);
  return result;
}

export function float(value: number): number | WholeFloat {
  return Number.isInteger(value) ? new WholeFloat(value) : value;
}

/** An int in its one spelling: a `number` where that is exact, a `bigint` past 2^53. */
export function int(value: bigint): number | bigint {
  return value >= Number.MIN_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

export function isDict(value: unknown): value is Dict {
  return value instanceof Map;
}

export function isList(value: unknown): value is Value[] {
  return Array.isArray(value);
}

export function isInt(value: unknown): value is number | bigint {
  return typeof value === 'bigint' || Number.isInteger(value);
}

export function isFloat(value: unknown): value is number | WholeFloat {
  return value instanceof WholeFloat || (typeof value === 'number' && !Number.isInteger(value));
}

/** A value that may be written with object literals. Members that are `undefined` are left out. */
export type Plain = Value | readonly Plain[] | { readonly [key: string]: Plain | undefined };

/** Turns object literals into dicts, at any depth. Dicts are taken as they are. */
export function toValue(plain: Plain): Value {
  if (plain === null || typeof plain !== 'object') return plain;
  if (plain instanceof Map || plain instanceof Tuple || plain instanceof WholeFloat || plain instanceof Uint8Array) {
    return plain;
  }
  if (Array.isArray(plain)) return plain.map(toValue);
  return dict(plain as Record<string, Plain | undefined>);
}

export function dict(members: { readonly [key: string]: Plain | undefined } = {}): Dict {
  const result: Dict = new Map();
  for (const [key, member] of Object.entries(members)) if (member !== undefined) result.set(key, toValue(member));
  return result;
}

/** Python's name for the type of a value. */
export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'string') return 'str';
  if (isInt(value)) return 'int';
  if (isFloat(value)) return 'float';
  if (value instanceof Uint8Array) return 'bytes';
  if (value instanceof Tuple) return 'tuple';
  return isList(value) ? 'list' : 'dict';
}

export function isTruthy(value: Value): boolean {
  if (value instanceof WholeFloat) return value.value !== 0;
  if (isDict(value)) return value.size > 0;
  if (isList(value) || value instanceof Uint8Array) return value.length > 0;
  return Number.isNaN(value) || Boolean(value);
}
