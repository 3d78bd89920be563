// What custom modules import as `muster/module`. Built-in functions and states are written with the same things.

import type { FunctionContext } from '@muster/runtime';
import type { Plain } from '@muster/values';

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
