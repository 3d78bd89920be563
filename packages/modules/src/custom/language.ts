import type { Dict } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import type { ExecutionFunction } from '../function.ts';
import type { State } from '../states/define.ts';

export type CustomKind = 'modules' | 'states' | 'grains' | 'runners';

/** A file, or a Python package's folder, in the minion's copy of the tree. */
export interface CustomSource {
  readonly kind: CustomKind;
  readonly path: string;
  /** The folder that holds every kind, and `utils`. */
  readonly root: string;
}

export interface Member {
  /** With its module, as in `shop.restock`. */
  readonly name: string;
  readonly summary: string;
  /** For a state: whether it has a `mod_watch`. */
  readonly reacts?: boolean;
  readonly outputter?: string | undefined;
}

/** What a source offers. It is stored at each sync, so that a job knows every name without loading anything. */
export interface Description {
  readonly members: readonly Member[];
  /** Why it offers nothing: it cannot be loaded, or declines to be. */
  readonly problem?: string | undefined;
}

/** One language that custom modules are written in. Nothing is loaded or started until a member is called. */
export interface Language {
  handles(path: string): boolean;
  /** One description for each source. A source that fails does not affect the others. */
  describe(runtime: MinionRuntime, sources: readonly CustomSource[]): Promise<Description[]>;
  /** For a member of `modules` or of `runners`. */
  functionFor(source: CustomSource, member: Member): ExecutionFunction;
  stateFor(source: CustomSource, member: Member): State;
  /** `runtime` has the core grains. Throws if the source fails. */
  grainsOf(runtime: MinionRuntime, source: CustomSource): Promise<Dict>;
}

/** What a process that may load custom code has beside its table of functions. */
export interface CustomTables {
  /** Takes up what has been synced since, by any process, and has modules start afresh. */
  reload(): void;
  /** Built-in and custom. The table follows `reload`. */
  states(): ReadonlyMap<string, State>;
  runners(): ExecutionFunction[];
  /** Why `name` is missing, if that is because its source was not loaded. */
  problemOf(kind: CustomKind, name: string): string | undefined;
}
