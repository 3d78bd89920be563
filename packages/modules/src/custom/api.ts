// What custom modules import as `muster/module`. Built-in functions and states are written with the same things.
import type { Plain } from '@muster/values';
import type { FunctionContext } from '../context.ts';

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
export type { FunctionContext } from '../context.ts';
export { ExecutionError } from '../errors.ts';
export { defineFunction } from '../function.ts';
export { defineState, type StateContext } from '../states/define.ts';

type Grains = { readonly [name: string]: Plain | undefined };

export interface GrainsDefinition {
  /** `context.grains` holds the core grains. */
  collect(context: FunctionContext): Grains | Promise<Grains>;
}

export function defineGrains(collect: GrainsDefinition['collect']): GrainsDefinition {
  return { collect };
}
