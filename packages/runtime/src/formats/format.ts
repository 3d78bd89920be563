import { ExecutionError } from '@muster/host';
import { type Dict, isDict, isSwitchedOn, str, t, type Value } from '@muster/values';

/** Some data laid over what a file holds. */
export interface Merge {
  readonly before: Dict;
  readonly after: Dict;
  readonly text: string;
}

/** Options have the names that Python's library for the format gives them. */
export interface Format {
  readonly writeOptions: readonly string[];
  readonly readOptions: readonly string[];
  write(value: Value, options: Dict): string;
  read(text: string, options: Dict): Value;
  /** What the data does not name keeps its meaning. Nothing if the text holds no data. */
  merge(text: string, data: Dict, readOptions: Dict, writeOptions: Dict): Merge | undefined;
}

export function flagOf(options: Dict, name: string): boolean | undefined {
  const value = options.get(name) ?? null;
  return value === null ? undefined : isSwitchedOn(value);
}

export const numberOf = (options: Dict, name: string): number | undefined =>
  t.int.optional().readAt(name, options.get(name));

export function mergeable(value: Value): Dict {
  if (isDict(value)) return value;
  throw new ExecutionError('only dictionaries can be merged, in the file and in the data');
}

export function refuseUnknownOptions(name: string, options: Dict, known: readonly string[]): void {
  const unknown = [...options.keys()].map(str).filter((option) => !known.includes(option));
  if (unknown.length > 0) throw new ExecutionError(`the ${name} serializer does not take ${unknown.join(', ')}`);
}
