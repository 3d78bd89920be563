// The rows of the smaller tables. Each takes its runtime as a type parameter, since the runtime holds the tables.
import type { PillarRequest } from '@muster/protocol';
import type { Dict, Plain, Value } from '@muster/values';

export interface Signal {
  /** Ends the event's tag, after the beacon's name. */
  readonly tag?: string;
  readonly data: Record<string, Plain | undefined>;
}

export interface BeaconPoll<Runtime> {
  /** Gives what has happened since it was last called. */
  (runtime: Runtime): Signal[] | Promise<Signal[]>;
  /** Releases what the beacon holds between polls. */
  readonly close?: () => void;
}

export interface BeaconRow<Runtime> {
  readonly name: string;
  /** Checks the settings at once, and looks at the machine only when it is polled. */
  open(settings: Dict): BeaconPoll<Runtime>;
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

export interface ExternalPillarRow<Runtime> {
  readonly name: string;
  /** Called once for a pillar. What it gives is called for each entry of `ext_pillar` that names this source. */
  open(compilation: PillarCompilation<Runtime>): (argument: Value) => Promise<Dict>;
}

/** Sends a job's return somewhere besides the master. */
export interface ReturnerRow<Runtime> {
  readonly name: string;
  send(runtime: Runtime, jobReturn: Dict): Promise<void>;
}
