import { isFloat } from '@muster/values';
import { fail } from '../errors.ts';
import { checkCharacters } from '../limits.ts';
import { asInteger, asMapping, reprOf, textOf } from './convert.ts';
import { type Datum, isMapping, isTuple, type Keywords, refuse } from './datum.ts';
import { characterOf, type FormatSpec, formatNumber, formatValue, padded } from './format-spec.ts';
import { isNumeric } from './numbers.ts';
import { lengthOf, substring } from './text.ts';

const PERCENT_FIELD = /%(?:\(([^)]*)\))?([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?([\s\S]?)/g;
const BRACE_FIELD = /\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})*)\}|[{}]/g;
const FIELD_PARTS = /^([^.[!:]*)((?:\.[^.[!:]+|\[[^\]]+\])*)(?:!([rsa]))?(?::([\s\S]*))?$/;

/** The conversions `s`, `r` and `a`. */
function converted(value: Datum, conversion: string): string {
  if (conversion === 's') return textOf(value);
  if (conversion === 'r') return reprOf(value);
  return reprOf(value).replace(/[^ -~]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [letter, width] = code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
    return `\\${letter}${code.toString(16).padStart(width, '0')}`;
  });
}

function percentField(value: Datum, spec: FormatSpec): string {
  const { type } = spec;
  const spaced = { ...spec, fill: ' ' };
  if ('sra'.includes(type)) return padded('', substring(converted(value, type), 0, spec.precision), spaced);
  if (type === 'c' && typeof value === 'string' && lengthOf(value) === 1) return padded('', value, spaced);
  if (!'cdiuoxXeEfFgG'.includes(type)) fail(`unknown format %${type}: write %% for a percent sign`);
  if (!isNumeric(value)) return refuse(value, `a number for %${type}`);
  if ('coxX'.includes(type) && isFloat(value)) refuse(value, `an integer for %${type}`);
  if (type === 'c') return padded('', characterOf(value), spaced);
  return formatNumber(value, 'iu'.includes(type) ? { ...spec, type: 'd' } : spec);
}

/** `replace`, failing as soon as the replacements are too long. */
function substitute(text: string, pattern: RegExp, replace: (...groups: (string | undefined)[]) => string): string {
  let size = 0;
  return text.replace(pattern, (...groups) => {
    const part = replace(...groups);
    size = checkCharacters(size + part.length);
    return part;
  });
}

/** Python's `template % operand`. */
export function formatPercent(template: string, operand: Datum): string {
  const values = isTuple(operand) ? (operand as Datum[]) : [operand];
  let used = 0;
  const take = (): Datum => (used < values.length ? (values[used++] ?? null) : fail('too few values for the format'));
  const named = (key: string): Datum => {
    const value = asMapping(operand).get(key);
    used = values.length;
    return value === undefined ? fail(`the format needs a value for '${key}'`) : value;
  };
  const result = substitute(template, PERCENT_FIELD, (whole, key, flags = '', widthText, places, type = '') => {
    if (whole === '%%') return '%';
    if (type === '') fail('the format ends in the middle of a field: write %% for a percent sign');
    const width = widthText === '*' ? asInteger(take()) : Number(widthText);
    const precision =
      places === undefined ? undefined : places === '*' ? Math.max(asInteger(take()), 0) : Number(places);
    const align = flags.includes('-') || width < 0 ? '<' : flags.includes('0') ? '=' : '>';
    return percentField(key === undefined ? take() : named(key), {
      fill: align === '=' ? '0' : ' ',
      align,
      sign: flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '',
      isAlternate: flags.includes('#'),
      width: Math.abs(width),
      grouping: '',
      precision,
      type,
    });
  });
  const mayBeUnused =
    isMapping(operand) || operand instanceof Uint8Array || (Array.isArray(operand) && !isTuple(operand));
  return used < values.length && !mayBeUnused ? fail('too many values for the format') : result;
}

/** Reaches `.name` or `[key]` within a value. */
export type Reach = (value: Datum, key: string | number, isAttribute: boolean) => Datum;

/** Python's `template.format(...)`. */
export function formatBraces(template: string, args: readonly Datum[], keywords: Keywords, reach: Reach): string {
  let counted = 0;
  let isNumbered = false;
  const keyOf = (text: string): string | number => (/^\d+$/.test(text) ? Number(text) : text);
  const expand = (text: string): string =>
    substitute(text, BRACE_FIELD, (whole = '', field) => {
      if (field === undefined)
        return whole.length === 2 ? whole.charAt(0) : fail(`a lone '${whole}' in a format: write it twice`);
      const [, name = '', path = '', conversion, spec = ''] =
        FIELD_PARTS.exec(field) ?? fail(`the field ${whole} is not valid`);
      const key = name === '' ? counted++ : keyOf(name);
      isNumbered ||= name !== '' && typeof key === 'number';
      if (isNumbered && counted > 0) fail('a format cannot mix {} with numbered fields');
      let value = typeof key === 'number' ? args[key] : keywords.get(key);
      if (value === undefined) return fail(`the format has no value for {${key}}`);
      for (const [, attribute, item = ''] of path.matchAll(/\.([^.[]+)|\[([^\]]+)\]/g)) {
        value = reach(value, attribute ?? keyOf(item), attribute !== undefined);
      }
      return formatValue(conversion ? converted(value, conversion) : value, spec && expand(spec));
    });
  return expand(template);
}
