// Salt's REST and Python clients can spell one call in several ways.

import {
  asksForDryRun,
  callArguments,
  type Dict,
  equals,
  isDict,
  isList,
  MusterError,
  readWord,
  splitKeyword,
  str,
  t,
  type Value,
} from '@muster/values';
import type { FunctionCall } from './control.ts';
import { callOf } from './link.ts';

export interface LowCall {
  /** A name, or a list of names. */
  readonly fun: Value;
  readonly arg: readonly Value[];
  readonly kwarg: Dict;
  /** All the keys of the request. */
  readonly given: Dict;
}

/** The one form in which a call is both authorised and sent. */
function normalisedCall(
  fun: Value,
  arg: readonly Value[],
  kwarg: Dict,
  readText: (text: string) => Value,
): FunctionCall {
  const { args, kwargs } = callArguments(arg);
  const keywords: Dict = new Map();
  const positional: Value[] = [];
  for (const value of args) {
    const keyword = typeof value === 'string' ? splitKeyword(value) : undefined;
    if (keyword) keywords.set(keyword[0], readWord(keyword[1]));
    else positional.push(typeof value === 'string' ? readText(value) : value);
  }
  for (const [name, value] of [...kwargs, ...kwarg]) keywords.set(str(name), value);
  if (keywords.size > 0) positional.push(keywords.set('__kwarg__', true));
  return { fun: t.string.readAt('fun', fun), arg: positional };
}

export function minionCallsOf({ fun, arg, kwarg, given }: LowCall): { calls: FunctionCall[]; multi: boolean } {
  const [stray] = [...given].find(([name, value]) => asksForDryRun(str(name), value)) ?? [];
  if (stray !== undefined)
    throw new MusterError(
      'INVALID_VALUE',
      `${str(stray)} would not reach the function. For a dry run, put it in kwarg`,
    );
  const asGiven = (text: string): string => text;
  if (!isList(fun)) return { calls: [normalisedCall(fun, arg, kwarg, asGiven)], multi: false };
  if (fun.length === 0 || kwarg.size > 0 || (arg.length > 0 && arg.length !== fun.length)) {
    throw new MusterError('INVALID_VALUE', 'A list of functions takes one list in arg for each of them, and no kwarg');
  }
  return {
    calls: fun.map((name, index) => normalisedCall(name, [arg[index] ?? []].flat(), new Map(), asGiven)),
    multi: true,
  };
}

export function masterCallOf(fun: Value, arg: readonly Value[], kwarg: Dict): FunctionCall {
  return normalisedCall(fun, arg, kwarg, readWord);
}

/** Salt's minions report a keyword as the text that was typed, or in a dictionary with or without its mark. */
export function reportedArguments({ arg }: FunctionCall): { positional: Value[]; keywords: Map<string, Value> } {
  const [positional, keywords] = [[] as Value[], new Map<string, Value>()];
  for (const each of arg) {
    const typed = typeof each === 'string' ? splitKeyword(each) : undefined;
    if (typed) keywords.set(typed[0], readWord(typed[1]));
    else if (isDict(each)) for (const [name, value] of each) keywords.set(str(name), value);
    else positional.push(each);
  }
  return { positional, keywords };
}

/** The call as a dry run. One that names `test` itself is left as it is. */
export function withTest(call: FunctionCall): FunctionCall {
  const { args, kwargs } = callArguments(call.arg);
  if (kwargs.has('test')) return call;
  return {
    ...callOf(call.fun, args, new Map(kwargs).set('test', true)),
    words: call.words && [...call.words, 'test=True'],
  };
}

/** The real run of such a call. */
export function withoutTest({ fun, arg, words }: FunctionCall): FunctionCall {
  const { args, kwargs } = callArguments(arg);
  const kept = new Map([...kwargs].filter(([name]) => name !== 'test'));
  return { ...callOf(fun, args, kept), words: words?.filter((word) => splitKeyword(word)?.[0] !== 'test') };
}

/**
 * A function may be given a word in place of its value, while events and the audit trail show the value. So words that
 * do not read as their values are dropped.
 */
export function withHonestWords({ fun, arg, words }: FunctionCall): FunctionCall {
  const { args, kwargs, typed } = callArguments(arg, words);
  const spells = (word: string, value: Value = null): boolean => word === value || equals(readWord(word), value);
  const isHonest =
    typed?.args.every((word, index) => spells(word, args[index])) &&
    [...typed.kwargs].every(([name, word]) => spells(word, kwargs.get(name)));
  return { fun, arg, words: isHonest ? words : undefined };
}
