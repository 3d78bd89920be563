import { isFloat, isInt } from '@muster/values';
import { Range } from '../python/collections.ts';
import { textOf } from '../python/convert.ts';
import {
  type Datum,
  isMapping,
  isTuple,
  iterableOf,
  Markup,
  TemplateObject,
  Undefined,
  unmarked,
} from '../python/datum.ts';
import { same } from '../python/equality.ts';
import { type Native, type Natives, native } from '../python/native.ts';
import { isNumeric } from '../python/numbers.ts';
import { COMPARISONS, OPERATORS } from '../python/operators.ts';
import { hasOnlyCase } from '../python/string-methods.ts';
import type { Comparison } from '../syntax/tree.ts';
import { matchAtStart } from './regex.ts';

function property(holds: (value: Datum) => boolean): Native<boolean> {
  return native('value', holds);
}

function comparison(operator: Comparison): Native<boolean> {
  return native('value other', COMPARISONS[operator]);
}

export function isPlainList(value: Datum): value is Datum[] {
  return Array.isArray(value) && !isTuple(value);
}

function isSequence(value: Datum): boolean {
  if (value instanceof Undefined) return !value.isStrict;
  if (value instanceof TemplateObject) return value instanceof Range || value instanceof Markup;
  return iterableOf(value) !== undefined;
}

export const TESTS: Natives<boolean> = {
  defined: property((value) => !(value instanceof Undefined)),
  undefined: property((value) => value instanceof Undefined),
  none: property((value) => value === null),
  boolean: property((value) => typeof value === 'boolean'),
  true: property((value) => value === true),
  false: property((value) => value === false),
  integer: property(isInt),
  float: property(isFloat),
  number: property(isNumeric),
  string: property((value) => typeof unmarked(value) === 'string'),
  mapping: property(isMapping),
  list: property(isPlainList),
  sequence: property(isSequence),
  iterable: property((value) => iterableOf(value) !== undefined),
  callable: property((value) => value instanceof TemplateObject && value.call !== undefined),
  escaped: property((value) => value instanceof Markup),
  lower: property((value) => hasOnlyCase(textOf(value), 'Lowercase')),
  upper: property((value) => hasOnlyCase(textOf(value), 'Uppercase')),
  odd: property((value) => same(OPERATORS['%'](value, 2), 1)),
  even: property((value) => same(OPERATORS['%'](value, 2), 0)),
  divisibleby: native('value num', (value, divisor) => same(OPERATORS['%'](value, divisor), 0)),
  sameas: native('value other', (value, other) => value === other),
  match: native(
    'txt rgx ignorecase? multiline?',
    (text, pattern, ignoreCase, multiline) => matchAtStart(text, pattern, ignoreCase, multiline) !== null,
  ),
  in: native('value seq', COMPARISONS.in),
  '==': comparison('=='),
  eq: comparison('=='),
  equalto: comparison('=='),
  '!=': comparison('!='),
  ne: comparison('!='),
  '<': comparison('<'),
  lt: comparison('<'),
  lessthan: comparison('<'),
  '<=': comparison('<='),
  le: comparison('<='),
  '>': comparison('>'),
  gt: comparison('>'),
  greaterthan: comparison('>'),
  '>=': comparison('>='),
  ge: comparison('>='),
};
