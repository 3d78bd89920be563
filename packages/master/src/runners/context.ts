import { type Callable, definerFor, type Secrets } from '@muster/runtime';
import { isList, str, t } from '@muster/values';
import type { Reader } from '../jobs/masking.ts';

/** What belongs to one call of a runner. */
export interface RunnerCall extends Reader {
  /** From where the call came. The jobs and key changes that it makes are audited with the same. */
  readonly origin: string | undefined;
  /** Names the outputter that suits this call's result. */
  setOutputter(name: string): void;
  /** Marks the call as failed while it still returns a value. */
  setRetcode(retcode: number): void;
  /** What is added here is hidden in this call's events and in its stored job. */
  readonly secrets: Secrets;
  /** Present if a reaction has led to this call. The jobs and events that it starts get the same. */
  readonly cause: string | undefined;
  /** Runs work that takes a process, when the call's turn has come. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
}

/** A runner that needs these parts of the master. Without `Parts`, it has been given them and is ready to call. */
export type Runner<Parts = unknown> = Callable<Parts & RunnerCall>;

/** Makes the `define` function for a group of runners. */
export const runnerDefiner = <Parts>() => definerFor<Parts & RunnerCall>();

export function withParts<Parts>(table: ReadonlyMap<string, Runner<Parts>>, parts: Parts): ReadonlyMap<string, Runner> {
  const supplied = (runner: Runner<Parts>): Runner => ({
    ...runner,
    invoke: (callArguments, call) => runner.invoke(callArguments, { ...parts, ...call }),
  });
  return new Map([...table].map(([name, runner]) => [name, supplied(runner)]));
}

export const globs = t.custom('a glob or a list of globs', (value) =>
  isList(value)
    ? value.map(str)
    : str(value)
        .split(',')
        .map((glob) => glob.trim()),
);

export const targetParams = {
  tgt: t.any.default('*').about('The minions to consider.'),
  tgt_type: t.text.defaultIfEmpty('glob').about('How to read tgt: glob, list, pcre, grain, compound and so on.'),
};
