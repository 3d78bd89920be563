import {
  bindArguments,
  type CallArguments,
  type Fields,
  type InferFields,
  isDict,
  isList,
  str,
  type Value,
} from '@muster/values';

/** What an entry of `ext_pillar` hands to its source: a dictionary by name, a list by position, and else one value. */
export function sourceCall(argument: Value): CallArguments {
  if (!isDict(argument)) return { args: isList(argument) ? argument : [argument], kwargs: new Map() };
  return { args: [], kwargs: new Map(Array.from(argument, ([name, value]) => [str(name), value])) };
}

export function sourceArguments<P extends Fields>(params: P, argument: Value): InferFields<P> {
  return bindArguments({ params }, sourceCall(argument));
}
