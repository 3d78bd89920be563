import type { CustomKind, ExecutionFunction, MinionRuntime, State } from '@muster/runtime';
import type { Dict, Value } from '@muster/values';

/** A file, or a Python package's folder, in the minion's copy of the tree. */
export interface CustomSource {
  readonly kind: CustomKind;
  readonly path: string;
  /** The folder that holds every kind, and `utils`. */
  readonly root: string;
  /** Whether it runs in the interpreter that `salt_python` names. */
  readonly needsSalt?: boolean | undefined;
  /** For a file of the installed Salt: the name of the module that is borrowed from it. */
  readonly lent?: string | undefined;
}

export interface Member {
  /** With its module, as in `shop.restock`. */
  readonly name: string;
  readonly summary: string;
  /** For a state: whether it has a `mod_watch`. */
  readonly reacts?: boolean;
  readonly outputter?: string | undefined;
  readonly parameters?: readonly string[] | undefined;
  readonly manual?: string | undefined;
}

/** What a source offers. It is stored at each sync, so that a job knows every name without loading anything. */
export interface Description {
  readonly members: readonly Member[];
  /** Why it offers nothing: it cannot be loaded, or declines to be. */
  readonly problem?: string | undefined;
  readonly needsSalt?: boolean | undefined;
}

/** A call of one of the functions that a beacon, an engine or a returner has under fixed names. */
export interface HookCall {
  /** With its module, as in `ledger.returner`. */
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs?: Dict;
  readonly timeoutMs?: number | undefined;
}

/** One language that custom modules are written in. Nothing is loaded or started until a member is called. */
export interface Language {
  handles(path: string): boolean;
  /** One description for each source. A source that fails does not affect the others. */
  describe(runtime: MinionRuntime, sources: readonly CustomSource[]): Promise<Description[]>;
  /** For a member of `modules` or of `runners`. */
  functionFor(source: CustomSource, member: Member): ExecutionFunction;
  stateFor(source: CustomSource, member: Member): State;
  /** Gives nothing if the source has no such function. */
  callHook(runtime: MinionRuntime, source: CustomSource, call: HookCall): Promise<Value | undefined>;
  /** `runtime` has the core grains. Throws if the source fails. */
  grainsOf(runtime: MinionRuntime, source: CustomSource): Promise<Dict>;
}
