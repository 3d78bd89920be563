import type { CallArguments, Dict, Value } from '@muster/values';
import type { Chunk } from '../compiler/chunks.ts';
import type { StateFunction } from '../definition.ts';
import type { Outcome } from './outcome.ts';

/** All that the engine needs from the machine that it runs on. */
export interface StateHost<Context> {
  readonly states: ReadonlyMap<string, StateFunction<Context>>;
  /** Brings a state among them, if it can be borrowed. */
  borrow?(name: string): Promise<void> | undefined;
  /** Why a state is not among them, if more is known than that. */
  whyMissing?(name: string): string | undefined;
  /** `required` gives the states that this one requires or watches. */
  contextFor(chunk: Chunk, required: () => Chunk[]): Context;
  /** Runs the command of a condition in a shell. Throws if it cannot be started. */
  exitStatus(command: string, chunk: Chunk): Promise<number>;
  call(fun: string, callArguments: CallArguments): Promise<{ value: Value; retcode: number }>;
  /** Whether `global_state_conditions` lets this machine run the state. Throws if that cannot be told. */
  meetsGlobalConditions(chunk: Chunk): Promise<boolean>;
  exists(path: string): boolean;
  /** Gives the mask that was in force. */
  setUmask(mask: number): number;
  sleep(milliseconds: number): Promise<void>;
  /** The known names that `name` may be a slip for. */
  nearest(name: string, known: Iterable<string>): string[];
  /** The machine may have changed. */
  acted(): void;
  started(chunk: Chunk): void;
  /** A state has ended, and the next has not begun. */
  finished(chunk: Chunk, result: Dict, total: number, outcome: Outcome): Promise<void>;
}
