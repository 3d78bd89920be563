// What custom modules import as `muster/module`. Built-in functions and states are written with the same things.

import type { FunctionContext } from '@muster/runtime';
import type { Dict, Plain, Value } from '@muster/values';

export { ExecutionError } from '@muster/host';
export type { FunctionContext } from '@muster/runtime';
export { defineCustomState as defineState, defineFunction, type StateContext } from '@muster/runtime';
export { type Applied, blocked, change, failed, type Plan, type Report, type Trigger, unchanged } from '@muster/states';
export {
  ArgumentError,
  type Dict,
  dict,
  type Infer,
  isDict,
  isList,
  type Plain,
  type Schema,
  str,
  t,
  toValue,
  traverse,
  type Value,
} from '@muster/values';

type Grains = { readonly [name: string]: Plain | undefined };

export interface GrainsDefinition {
  /** `context.grains` holds the core grains. */
  collect(context: FunctionContext): Grains | Promise<Grains>;
}

export function defineGrains(collect: GrainsDefinition['collect']): GrainsDefinition {
  return { collect };
}

/** A beacon, an engine or a returner. Its functions have the names that Salt gives them. */
export interface PluginDefinition {
  readonly name: string;
  readonly hooks: object;
}

type Awaitable<T> = T | Promise<T>;

export interface ReturnerDefinition {
  readonly name: string;
  /** Takes the return of a job. */
  returner?(jobReturn: Dict, context: FunctionContext): Awaitable<unknown>;
  /** Takes the master's events, each a dictionary of `tag` and `data`. If it throws, it gets them again. */
  event_return?(events: Dict[], context: FunctionContext): Awaitable<unknown>;
}

export interface BeaconDefinition {
  readonly name: string;
  /** Gives the data of each event. Its `tag` ends the event's tag. */
  beacon(config: Dict[], context: FunctionContext): Awaitable<readonly Plain[] | undefined>;
  validate?(config: Dict[], context: FunctionContext): Awaitable<[isValid: boolean, comment: string]>;
  close?(config: Dict[], context: FunctionContext): Awaitable<unknown>;
}

export interface EngineDefinition {
  readonly name: string;
  /** The engine runs until this settles, and is then started again. */
  start(settings: Dict, context: FunctionContext): Promise<unknown>;
}

const definePlugin = (hooks: { readonly name: string }): PluginDefinition => ({ name: hooks.name, hooks });

export const defineReturner: (definition: ReturnerDefinition) => PluginDefinition = definePlugin;
export const defineBeacon: (definition: BeaconDefinition) => PluginDefinition = definePlugin;
export const defineEngine: (definition: EngineDefinition) => PluginDefinition = definePlugin;

export interface PillarDefinition {
  readonly name: string;
  /** `pillar` is what has been compiled so far. `args` and `kwargs` are what the entry of `ext_pillar` says. */
  ext_pillar(
    entry: { minionId: string; pillar: Dict; args: Value[]; kwargs: Dict },
    context: FunctionContext,
  ): Awaitable<Plain | undefined>;
}

export function definePillar(definition: PillarDefinition): PluginDefinition {
  const ext_pillar = (minionId: string, pillar: Dict, ...rest: unknown[]) => {
    const [kwargs, context] = rest.splice(-2) as [Dict, FunctionContext];
    return definition.ext_pillar({ minionId, pillar, args: rest as Value[], kwargs }, context);
  };
  return { name: definition.name, hooks: { ext_pillar } };
}

export interface SdbDefinition {
  readonly name: string;
  /** Gives nothing only if there is no such key. */
  get(key: string, profile: Dict, context: FunctionContext): Awaitable<Plain | undefined>;
  set?(key: string, value: Value, profile: Dict, context: FunctionContext): Awaitable<Plain | undefined>;
  delete?(key: string, profile: Dict, context: FunctionContext): Awaitable<Plain | undefined>;
}

export function defineSdb(definition: SdbDefinition): PluginDefinition {
  // The profile comes as the one keyword, before the context.
  const adapted = (hook: 'get' | 'set' | 'delete') => {
    const run = definition[hook];
    const call = (...given: unknown[]) =>
      run && Reflect.apply(run, definition, given.with(-2, (given.at(-2) as Dict).get('profile')));
    return run && call;
  };
  return { name: definition.name, hooks: { get: adapted('get'), set: adapted('set'), delete: adapted('delete') } };
}
