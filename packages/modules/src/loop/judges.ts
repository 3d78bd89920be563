// The ways in which a loop judges a return.
import { ExecutionError } from '@muster/host';
import { type FunctionContext, renderText } from '@muster/runtime';
import { compileTarget } from '@muster/targeting';
import { compare, dict, equals, findKey, isDict, isList, typeName, type Value } from '@muster/values';

function contains(whole: Value, part: Value): boolean {
  if (isDict(whole)) return findKey(whole, part) !== undefined;
  if (isList(whole)) return whole.some((item) => equals(item, part));
  if (typeof whole === 'string' && typeof part === 'string') return whole.includes(part);
  throw new ExecutionError(`a ${typeName(whole)} cannot contain a ${typeName(part)}`);
}

/** By their names in Python's `operator`, and one of Salt's utilities. Each takes the return first. */
export const OPERATORS: Readonly<Record<string, (returned: Value, expected: Value) => boolean>> = {
  eq: (a, b) => equals(a, b),
  ne: (a, b) => !equals(a, b),
  lt: (a, b) => compare(a, b) < 0,
  le: (a, b) => compare(a, b) <= 0,
  gt: (a, b) => compare(a, b) > 0,
  ge: (a, b) => compare(a, b) >= 0,
  is_: (a, b) => a === b,
  is_not: (a, b) => a !== b,
  contains,
  'data.subdict_match': (data, pattern) =>
    isDict(data) && compileTarget(pattern, 'grain').matches({ id: '', grains: data, pillar: dict() }) === true,
};

/** Python's functions of one argument, as what follows that argument in Jinja. */
const FILTERS: Readonly<Record<string, string>> = {
  len: '|length',
  str: '|string',
  bool: ' and True or False',
  sorted: '|sort(case_sensitive=True)',
  list: '|list',
  sum: '|sum',
  abs: '|abs',
  any: '|select|list|length > 0',
  all: '|reject|list|length == 0',
  // Jinja's own give 0 for a text that is no number, where Python fails. So does adding to None.
  int: '|int(None) + 0',
  float: '|float(None) + 0',
};
const TOKEN = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\bis\s+(not\s+)?(None|True|False)\b|(?<![.\w])(\w+)\s*\(|[()]/g;

/** Jinja's expressions are Python's, apart from `is` and the built-in functions. */
function asJinja(condition: string): string {
  const closings: string[] = [];
  return condition.replace(TOKEN, (token, not = '', constant?: string, called = '') => {
    if (constant) return `is ${not}sameas(${constant})`;
    if (token === ')') return closings.pop() ?? token;
    if (!token.endsWith('(')) return token;
    const isBuiltIn = Object.hasOwn(FILTERS, called);
    closings.push(isBuiltIn ? `)${FILTERS[called]})` : ')');
    return isBuiltIn ? '((' : token;
  });
}

/** Whether a Python expression is true of `m_ret`. */
export async function holds(condition: string, returned: Value, context: FunctionContext): Promise<boolean> {
  const text = `{% if (${asJinja(condition)}) %}met{% endif %}`;
  const variables = dict({ m_ret: returned, __grains__: context.grains, __pillar__: context.pillar });
  return (await renderText(context, { text, engine: 'jinja', variables })) === 'met';
}
