import { ExecutionError } from '@muster/host';
import { flagOf, type Merge, mergeable, refuseUnknownOptions } from '@muster/runtime';
import {
  type Dict,
  isDict,
  isList,
  mergeDeep,
  separateLibrary,
  sortedEntries,
  str,
  type Value,
  WholeFloat,
} from '@muster/values';
import type * as Library from 'plist';

const library = separateLibrary<typeof Library>('plist', import.meta.url);

/** A date in the file is no `Value`, but passes through a merge like any other leaf. */
function fromPlist(node: unknown): Value {
  if (Array.isArray(node)) return node.map(fromPlist);
  if (typeof node !== 'object' || node === null || node instanceof Date || node instanceof Uint8Array)
    return node as Value;
  return new Map(Object.entries(node).map(([key, value]) => [key, fromPlist(value)]));
}

function toPlist(value: Value, sortsKeys: boolean): Library.PlistValue {
  // The library would leave out the first, and write the second as an integer.
  if (value === null || value instanceof WholeFloat)
    throw new ExecutionError(`${str(value)} cannot be written to a property list`);
  if (isList(value)) return value.map((item) => toPlist(item, sortsKeys));
  if (!isDict(value)) return value;
  const entries = sortsKeys ? sortedEntries(value) : [...value];
  return Object.fromEntries(entries.map(([key, each]) => [str(key), toPlist(each, sortsKeys)]));
}

/** Data as one of Apple's property lists, laid over the `old` one if there is one. */
export function propertyList(
  data: Value,
  old: Buffer | undefined,
  options: Dict,
): { bytes: Buffer; merge?: Pick<Merge, 'before' | 'after'> | undefined } {
  refuseUnknownOptions('plist', options, ['fmt', 'sort_keys']);
  const { build, buildBinary, parse } = library();
  if (old && /<real>\s*[-+]?\d+(\.0*)?\s*</.test(old.toString()))
    throw new ExecutionError('the property list has a whole number as a real, which a merge would make an integer');
  const before = old?.length ? mergeable(fromPlist(parse(old))) : undefined;
  const merge = before && { before, after: mergeDeep(before, mergeable(data)) };
  const tree = toPlist(merge?.after ?? data, flagOf(options, 'sort_keys') ?? true);
  const isBinary = options.has('fmt')
    ? options.get('fmt') === 'FMT_BINARY'
    : old?.toString('latin1', 0, 6) === 'bplist';
  return {
    bytes: isBinary ? Buffer.from(buildBinary(tree)) : Buffer.from(`${build(tree, { indent: '\t' })}\n`),
    merge,
  };
}
