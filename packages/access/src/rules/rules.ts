import { compileTarget } from '@muster/targeting';
import {
  type CallArguments,
  type Dict,
  isDict,
  isList,
  MusterError,
  messageOf,
  pythonRegex,
  repr,
  splitKeyword,
  str,
  t,
  type Value,
} from '@muster/values';

/** A pattern of `undefined` takes any value. */
interface Condition {
  readonly args: readonly (RegExp | undefined)[];
  readonly kwargs: ReadonlyMap<string, RegExp | undefined>;
  /** Whether arguments that it does not name are let through. */
  readonly others: boolean;
}

export interface Rule {
  /** `minions`, or what follows the `@`: `runner`, `wheel`, or a module of either. */
  readonly scope: 'minions' | `@${string}`;
  /** A compound target. Absent for every minion. */
  readonly target?: string;
  readonly fun: RegExp;
  /** One of them must hold. Absent for any arguments. */
  readonly conditions?: readonly Condition[];
}

const listOf = (value: Value): Value[] => (isList(value) ? value : [value]);

function refuse(value: Value, expected: string): never {
  throw new MusterError('INVALID_CONFIG', `expected ${expected}, not ${repr(value)}`);
}

function pattern(source: Value, anchor: 'start' | 'whole'): RegExp {
  if (source === null || isDict(source) || isList(source)) refuse(source, 'a regular expression');
  try {
    const inner = pythonRegex(str(source));
    return new RegExp(
      `(?:${inner.source})${anchor === 'whole' ? '(?![^])' : ''}`,
      `${inner.flags.replace(/[gy]/g, '')}y`,
    );
  } catch (error) {
    throw new MusterError('INVALID_CONFIG', `${repr(source)} is not a regular expression: ${messageOf(error)}`);
  }
}

export function matches(regex: RegExp, text: string): boolean {
  regex.lastIndex = 0;
  return regex.test(text);
}

const conditionFields = {
  args: t.list(t.any).default([]),
  kwargs: t.dict.default(new Map()),
  others: t.boolean.default(false),
};

function readCondition(value: Value): Condition {
  if (!isDict(value) || [...value.keys()].some((key) => !Object.hasOwn(conditionFields, str(key)))) {
    refuse(value, 'args, kwargs and others');
  }
  const valuePattern = (source: Value): RegExp | undefined => (source === null ? undefined : pattern(source, 'whole'));
  const { kwargs, others } = t.record(conditionFields).read(value);
  return {
    args: listOf(value.get('args') ?? []).map(valuePattern),
    kwargs: new Map([...kwargs].map(([name, source]) => [str(name), valuePattern(source)])),
    others,
  };
}

function onlyEntry(entry: Dict): [string, Value] {
  const [first] = entry;
  return first && entry.size === 1 ? [str(first[0]), first[1]] : refuse(entry, 'a dictionary with one key');
}

function readFunction(entry: Value): Pick<Rule, 'fun' | 'conditions'> {
  if (!isDict(entry)) return { fun: pattern(entry, 'start') };
  const [name, conditions] = onlyEntry(entry);
  return { fun: pattern(name, 'start'), conditions: listOf(conditions).map(readCondition) };
}

function scopeNamed(name: string): Rule['scope'] {
  return `@${name.slice(1).replace(/^(runner|wheel)s$/, '$1')}`;
}

/** Reads one entry of an access list. */
export function readRules(entry: Value, nodegroups: Dict): Rule[] {
  if (typeof entry === 'string' && entry.startsWith('@')) return [{ scope: scopeNamed(entry), fun: /(?:)/y }];
  if (!isDict(entry)) return [{ scope: 'minions', ...readFunction(entry) }];
  const [key, functions] = onlyEntry(entry);
  if (listOf(functions).some((each) => isDict(each) && (each.has('args') || each.has('kwargs')))) {
    throw new MusterError('INVALID_CONFIG', `${key} has a condition, so it belongs under a target such as '*'`);
  }
  const isTarget = !key.startsWith('@') && key !== '*';
  if (key.startsWith('ldap('))
    throw new MusterError('INVALID_CONFIG', `the target ${key} is not supported: use a nodegroup`);
  if (isTarget) compileTarget(key, 'compound', { nodegroups });
  const where = {
    scope: key.startsWith('@') ? scopeNamed(key) : 'minions',
    target: isTarget ? key : undefined,
  } as const;
  return listOf(functions).map((each) => ({ ...where, ...readFunction(each) }));
}

function holds({ args, kwargs, others }: Condition, given: CallArguments): boolean {
  const fits = (regex: RegExp | undefined, value: Value | undefined, word: string | undefined): boolean => {
    if (value === undefined) return false;
    // A function may get the word as typed, unless its reading is text.
    const forms = word === undefined || typeof value === 'string' ? [str(value)] : [str(value), word];
    return regex === undefined || forms.every((form) => matches(regex, form));
  };
  // Salt's minion takes such a text for a keyword.
  if (given.args.some((value) => typeof value === 'string' && splitKeyword(value))) return false;
  if (!others && (given.args.length > args.length || given.kwargs.size > kwargs.size)) return false;
  return (
    args.every((regex, index) => fits(regex, given.args[index], given.typed?.args[index])) &&
    [...kwargs].every(([name, regex]) => fits(regex, given.kwargs.get(name), given.typed?.kwargs.get(name)))
  );
}

export function permits(rule: Rule, fun: string, given: CallArguments): boolean {
  return matches(rule.fun, fun) && (rule.conditions?.some((condition) => holds(condition, given)) ?? true);
}
