import { fail } from '../errors.ts';
import { checkCharacters, checkItems } from '../limits.ts';
import type { BinaryOperator, Comparison } from '../syntax/tree.ts';
import { filteredBy, isSetLike, isSubset, SetValue, View } from './collections.ts';
import { asInteger, escaped, textOf } from './convert.ts';
import { type Datum, isMapping, isTuple, Markup, refuse, tupleOf, typeOf, Undefined, unmarked } from './datum.ts';
import { contains, order, same } from './equality.ts';
import { formatPercent } from './format.ts';
import { type Arithmetic, calculate, isNumeric, negated } from './numbers.ts';
import { repeated } from './text.ts';

type Operation<Result = Datum> = (a: Datum, b: Datum) => Result;

function onNumbers(operator: Arithmetic, a: Datum, b: Datum): Datum {
  if (isNumeric(a) && isNumeric(b)) return calculate(operator, a, b);
  for (const side of [a, b]) if (side instanceof Undefined) side.fail();
  const hint =
    operator === '+' && (typeof a === 'string' || typeof b === 'string') ? ': use ~ to join them as text' : '';
  return fail(`${operator} does not work on ${typeOf(a)} and ${typeOf(b)}${hint}`);
}

function like(sequence: Datum[], items: Datum[]): Datum[] {
  return isTuple(sequence) ? tupleOf(items) : items;
}

function add(a: Datum, b: Datum): Datum {
  if (typeof a === 'string' && typeof b === 'string') return a + b;
  if (Array.isArray(a) && Array.isArray(b) && isTuple(a) === isTuple(b)) {
    checkItems(a.length + b.length);
    return like(a, [...a, ...b]);
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    return Buffer.concat([a, b], checkCharacters(a.length + b.length));
  }
  if (typeof unmarked(a) === 'string' && typeof unmarked(b) === 'string') {
    return new Markup(escaped(a).value + escaped(b).value);
  }
  return onNumbers('+', a, b);
}

function subtract(a: Datum, b: Datum): Datum {
  const areSets = (isSetLike(a) && isSetLike(b)) || [a, b].some((side) => side instanceof View && isSetLike(side));
  return areSets ? new SetValue(filteredBy(a, b, false)) : onNumbers('-', a, b);
}

function multiply(a: Datum, b: Datum): Datum {
  const [sequence, times] = isNumeric(a) ? [b, a] : [a, b];
  if (typeof times === 'boolean' || typeof times === 'bigint' || Number.isInteger(times)) {
    const count = Math.max(asInteger(times), 0);
    if (typeof sequence === 'string') return repeated(sequence, count);
    if (sequence instanceof Markup) return new Markup(repeated(sequence.value, count));
    if (sequence instanceof Uint8Array) return Buffer.alloc(checkCharacters(sequence.length * count), sequence);
    if (Array.isArray(sequence)) {
      const length = checkItems(sequence.length * count);
      return like(
        sequence,
        Array.from({ length }, (_, index) => sequence[index % sequence.length] ?? null),
      );
    }
  }
  return onNumbers('*', a, b);
}

function remainder(a: Datum, b: Datum): Datum {
  if (typeof a === 'string') return formatPercent(a, b);
  if (!(a instanceof Markup)) return onNumbers('%', a, b);
  const safe = (value: Datum): Datum => (isNumeric(value) ? value : escaped(value));
  if (isMapping(b))
    return new Markup(formatPercent(a.value, new Map(Array.from(b, ([key, item]) => [key, safe(item)]))));
  return new Markup(formatPercent(a.value, isTuple(b) ? tupleOf((b as Datum[]).map(safe)) : safe(b)));
}

export const OPERATORS: Readonly<Record<BinaryOperator, Operation>> = {
  '+': add,
  '-': subtract,
  '*': multiply,
  '/': (a, b) => onNumbers('/', a, b),
  '//': (a, b) => onNumbers('//', a, b),
  '%': remainder,
  '**': (a, b) => onNumbers('**', a, b),
  '~': (a, b) => textOf(a) + textOf(b),
};

export function signed(operator: '+' | '-', value: Datum): Datum {
  if (!isNumeric(value)) return refuse(value, `a number after ${operator}`);
  return operator === '-' ? negated(value) : typeof value === 'boolean' ? Number(value) : value;
}

/** Sets are ordered by inclusion, and NaN stands for two that have no order. */
function rank(a: Datum, b: Datum): number {
  if (!isSetLike(a) || !isSetLike(b)) return order(a, b);
  return isSubset(a, b) || isSubset(b, a) ? a.size() - b.size() : Number.NaN;
}

export const COMPARISONS: Readonly<Record<Comparison, Operation<boolean>>> = {
  '==': same,
  '!=': (a, b) => !same(a, b),
  '<': (a, b) => rank(a, b) < 0,
  '<=': (a, b) => rank(a, b) <= 0,
  '>': (a, b) => rank(a, b) > 0,
  '>=': (a, b) => rank(a, b) >= 0,
  in: (a, b) => contains(b, a),
  'not in': (a, b) => !contains(b, a),
};
