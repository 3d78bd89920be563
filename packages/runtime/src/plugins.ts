// The rows of the smaller tables. Each takes its runtime as a type parameter, since the runtime holds the tables.
import type { SdbTarget } from '@muster/config';
import type { PillarRequest } from '@muster/protocol';
import type { Dict, Plain, Value } from '@muster/values';

export interface Signal {
  /** Ends the event's tag, after the beacon's name. */
  readonly tag?: string;
  readonly data: Dict | Record<string, Plain | undefined>;
}

export interface BeaconPoll<Runtime> {
  /** Gives what has happened since it was last called. */
  (runtime: Runtime): Signal[] | Promise<Signal[]>;
  /** Releases what the beacon holds between polls. */
  readonly close?: (runtime: Runtime) => void | Promise<void>;
  /** For settings that only the user's code can judge. Gives what is wrong with them. */
  readonly validate?: (runtime: Runtime) => Promise<string | undefined>;
}

/** A beacon as it was configured. */
export interface BeaconEntry {
  readonly name: string;
  readonly parts: readonly Dict[];
}

export interface BeaconRow<Runtime> {
  readonly name: string;
  /** For a custom beacon: changes with its code. */
  readonly revision?: string;
  /** Checks the settings at once, and looks at the machine only when it is polled. */
  open(settings: Dict, entry: BeaconEntry): BeaconPoll<Runtime>;
}

/** The compilation of one pillar, as a source of `ext_pillar` sees it. */
export interface PillarCompilation<Runtime> {
  readonly runtime: Runtime;
  readonly request: PillarRequest;
  /** Merges by the configured strategy. */
  merge(base: Dict, update: Dict): Dict;
  /** Compiles the tree that `runtime` serves. Its errors go to the whole pillar, each after `origin`. */
  compileTree(runtime: Runtime, request: PillarRequest, origin: string): Promise<Dict>;
}

/** `pillar` is what has been compiled so far. As in Salt, a source may change it in place. */
export type PillarReader = (argument: Value, pillar: Dict) => Promise<Dict>;

export interface ExternalPillarRow<Runtime> {
  readonly name: string;
  /** Throws if an entry's argument is wrong. It reads nothing else, so `muster check` may call it. */
  check?(argument: Value): unknown;
  /** Called once for a pillar. What it gives is called for each entry of `ext_pillar` that names this source. */
  open(compilation: PillarCompilation<Runtime>): PillarReader;
}

/** Sends a job's return somewhere besides the master. */
export interface ReturnerRow<Runtime> {
  readonly name: string;
  /** Its functions, as `sys.list_returner_functions` shows them. */
  readonly functions: readonly { readonly name: string; readonly summary: string }[];
  send(runtime: Runtime, jobReturn: Dict): Promise<void>;
  /** For `event_return`. Each event is a dictionary of `tag` and `data`. */
  sendEvents(runtime: Runtime, events: Dict[]): Promise<void>;
}

/** A program that runs beside a daemon for as long as that does. */
export interface EngineRow<Runtime> {
  readonly name: string;
  /** For a built-in one: throws if the settings are wrong. */
  check?(settings: Dict): void;
  start(runtime: Runtime, settings: Dict): Promise<void>;
}

/** An sdb driver that may wait, or run a user's code. */
export interface SdbDriverRow<Runtime> {
  readonly name: string;
  /** Gives None only if the store was read and has no such key. */
  get(runtime: Runtime, target: SdbTarget): Promise<Value>;
  set(runtime: Runtime, target: SdbTarget, value: Value): Promise<Value>;
  /** For a store that can do it in one step. Gives the value that the key has afterwards. */
  setIfAbsent?(runtime: Runtime, target: SdbTarget, value: Value): Promise<Value>;
  delete(runtime: Runtime, target: SdbTarget): Promise<Value>;
}
