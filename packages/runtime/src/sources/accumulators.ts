import type { Value } from '@muster/values';
import type { StateObserver } from '../context.ts';

export type Accumulators = Map<Value, Value[]>;

const keyFor = (filename: string): string => `accumulated for ${filename}`;

/** What earlier states of this run have gathered for a file, by the name of the accumulator. */
export function accumulatedFor({ run }: StateObserver, filename: string): Accumulators | undefined {
  return run.facts.get(keyFor(filename)) as Accumulators | undefined;
}

export function keepAccumulated({ run }: StateObserver, filename: string, accumulators: Accumulators): void {
  run.facts.set(keyFor(filename), accumulators);
}
