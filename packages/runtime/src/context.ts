// The types that refer to each other: a function is given a runtime, which holds the table of functions.

import type { DataKind, Logger, MinionConfig, PluginKind } from '@muster/config';
import type { ConditionRunner, Host, Observations, ReadOnlyHost } from '@muster/host';
import type { StateRun as DescribedRun } from '@muster/protocol';
import type { StateFunction } from '@muster/states';
import type { CallArguments, Dict, Value } from '@muster/values';
import type { Callable, Documented } from './callable.ts';
import type { BeaconPoll, BeaconRow, EngineRow, ExternalPillarRow, ReturnerRow, SdbDriverRow } from './plugins.ts';
import type { RendererRow, TextRendering } from './rendering/renderer.ts';
import type { JobSummary, MinionServices, ReadingServices } from './services.ts';

export type ExecutionFunction = Callable<FunctionContext>;
export type State = StateFunction<StateContext>;
export type Beacon = BeaconRow<MinionRuntime>;
export type Poll = BeaconPoll<MinionRuntime>;
export type ExternalPillar = ExternalPillarRow<MinionRuntime>;
export type NamedRenderer = RendererRow<MinionRuntime>;
export type Returner = ReturnerRow<MinionRuntime>;
export type SdbDriver = SdbDriverRow<MinionRuntime>;
export type Engine = EngineRow<MinionRuntime>;

export type CustomKind = 'modules' | 'states' | 'grains' | 'runners' | PluginKind | DataKind;

/** What may come from an installed Salt. */
export type BorrowedKind = 'modules' | 'states' | 'renderers' | 'runners' | 'returners' | DataKind;

/** What a process that may load custom code has beside its tables. */
export interface CustomTables {
  /** Takes up what has been synced since, by any process, and has modules start afresh. The tables change in place. */
  reload(): void;
  /** Whether a custom function or state has been looked up, so that its code may have run. */
  readonly wasUsed: boolean;
  /** The custom runners over `builtin`, and the borrowed ones beneath. */
  runners(builtin: ReadonlyMap<string, ExecutionFunction>): ReadonlyMap<string, ExecutionFunction>;
  /** Why `name` is missing, if its source was not loaded, or if Salt has or may have it. */
  problemOf(kind: CustomKind | BorrowedKind, name: string): string | undefined;
  /** Adds what the installed Salt has of one module to the table of its kind. `*` is every module. */
  borrow(runtime: MinionRuntime, kind: BorrowedKind, module: string): Promise<void>;
}

/** Each method gives the setting that bars something, if one does. */
export interface Restrictions {
  barringFunction(name: string): string | undefined;
  barringState(name: string): string | undefined;
  barringCommand(command: string): string | undefined;
  /** For what the minion does of its own accord. */
  readonly unrestricted: Tables;
}

/** All that can be named in a job, a state file or a setting. Most jobs need only functions, so the rest is built on demand. */
export interface Tables {
  readonly functions: ReadonlyMap<string, ExecutionFunction>;
  readonly states: () => ReadonlyMap<string, State>;
  readonly beacons: () => ReadonlyMap<string, Beacon>;
  readonly externalPillars: () => ReadonlyMap<string, ExternalPillar>;
  readonly renderers: () => ReadonlyMap<string, NamedRenderer>;
  readonly sdbDrivers: () => ReadonlyMap<string, SdbDriver>;
  readonly engines: () => ReadonlyMap<string, Engine>;
  readonly returners: () => ReadonlyMap<string, Returner>;
  /** Ends what was started for `runtime`, in a process that outlives that work. */
  readonly release: (runtime: MinionRuntime) => void;
  /** Absent from built-in tables alone. */
  readonly custom?: CustomTables | undefined;
  /** Present in every runtime's tables. */
  readonly restrictions?: Restrictions | undefined;
}

/** What a runtime and a plan have in common. */
interface Surroundings {
  readonly config: MinionConfig;
  readonly log: Logger;
  /** A getter: a refresh replaces the dictionary. */
  readonly grains: Dict;
  readonly pillar: Dict;
  /** Only during a state run: what `observed` has read. */
  readonly observations?: Observations | undefined;
  /** Only in a state with the global `runas`: the user of commands that name none. */
  readonly runas?: string | undefined;
  /** Only in a state or call with `output_loglevel: quiet`, whose commands stay out of the log. */
  readonly isQuiet?: boolean | undefined;
}

/** The parts of a minion that exist before any function is called. */
export interface MinionRuntime extends Surroundings {
  readonly host: Host;
  readonly tables: Tables;
  readonly services: MinionServices;
  /** Only for an `onlyif` or `unless`: what `cmd.retcode` starts the command with. */
  readonly conditions?: ConditionRunner | undefined;
}

export type RunDescription = Partial<Omit<DescribedRun, 'fun'>>;

export interface FunctionContext extends MinionRuntime {
  /** Absent when the function was called by a template or another function, not by a person or the master. */
  readonly job: JobSummary | undefined;
  /** Calls another function. Its errors are thrown, and its return code is not passed on. */
  call(name: string, callArguments: CallArguments): Promise<Value>;
  /** Marks the call as failed, or not, while it still returns a value. With a `reason`, `module.run` fails too. */
  setRetcode(retcode: number, reason?: string): void;
  /** For a function that applies states. Each member replaces what was said before. */
  describeRun(description: RunDescription): void;
}

/** What the states of one run share. */
export interface StateRun {
  /** What a state leaves for later ones, such as accumulated text. */
  readonly facts: Map<string, unknown>;
  /** The run must stay out of the way of other work, and so takes no lock of the package manager's. */
  readonly yields: boolean;
  /** The low chunks that the running state requires or watches. */
  required(): Dict[];
}

/** Where a state stands in its run. */
interface StatePlace {
  readonly saltenv: string;
  readonly sls: string | undefined;
  readonly id: string;
  /** The state's own low chunk. */
  readonly low: Dict;
  readonly run: StateRun;
}

/** What a state's steps are given when they are carried out. */
export interface StateContext extends FunctionContext, StatePlace {}

/** What a built-in state plans with. Nothing in it changes the machine, or tells a dry run from a real one. */
export interface PlanContext extends Surroundings, StatePlace {
  readonly host: ReadOnlyHost;
  readonly services: ReadingServices;
  /** The execution functions, which a plan may read about but not call. */
  readonly functions: ReadonlyMap<string, Documented>;
  /** Brings a function among them, if it can be borrowed. */
  borrow(fun: string): Promise<void> | undefined;
  /** Why a function is not among them, if more is known than that. */
  whyMissing(fun: string): string | undefined;
  /** The kinds of beacon, by which a plan checks the settings of one. */
  readonly beacons: Tables['beacons'];
  /** The template is the user's own code, so it can call any function and sees `opts.test`, as in Salt. */
  render(rendering: TextRendering): Promise<string>;
}

/** The parameter of code that only looks, and so serves plans as well as functions and steps. */
export type Observer = MinionRuntime | PlanContext;

/** The same for code that also needs to know which state it serves. */
export type StateObserver = StateContext | PlanContext;
