import { once } from './once.ts';
import { type Dict, isDict, isList, Tuple, type Value, WholeFloat } from './value.ts';

// Built late: V8 looks up Unicode properties as soon as it parses a file that has them in a literal.
const unprintable = once(() => /(?! )[\p{C}\p{Z}\\']/gu);
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\' };

function escapeCharacter(character: string, quote: string): string {
  if (character === "'") return quote === "'" ? "\\'" : character;
  const code = character.codePointAt(0) ?? 0;
  const [prefix, width] = code < 0x100 ? ['\\x', 2] : code < 0x10000 ? ['\\u', 4] : ['\\U', 8];
  return SHORT_ESCAPES[character] ?? prefix + code.toString(16).padStart(width, '0');
}

function quoted(text: string, escaped: RegExp): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  return quote + text.replace(escaped, (character) => escapeCharacter(character, quote)) + quote;
}

/** The shortest digits that read back as the same float, laid out as Python does. */
export function floatRepr(value: number): string {
  if (Number.isNaN(value)) return 'nan';
  if (!Number.isFinite(value)) return value > 0 ? 'inf' : '-inf';
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e16) return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function collectionRepr(value: Value[] | Dict, enclosing: Set<Value>): string {
  const [open, close] = isDict(value) ? '{}' : value instanceof Tuple ? '()' : '[]';
  if (enclosing.has(value)) return `${open}...${close}`;
  enclosing.add(value);
  const show = (member: Value): string =>
    isDict(member) || Array.isArray(member) ? collectionRepr(member, enclosing) : repr(member);
  const members = isDict(value) ? Array.from(value, ([key, item]) => `${show(key)}: ${show(item)}`) : value.map(show);
  enclosing.delete(value);
  return `${open}${members.join(', ')}${value instanceof Tuple && value.length === 1 ? ',' : ''}${close}`;
}

/** Python's `repr()`. */
export function repr(value: Value): string {
  if (value === null) return 'None';
  switch (typeof value) {
    case 'boolean':
      return value ? 'True' : 'False';
    case 'bigint':
      return String(value);
    case 'number':
      if (Number.isSafeInteger(value)) return String(value);
      return Number.isInteger(value) ? String(BigInt(value)) : floatRepr(value);
    case 'string':
      return quoted(value, /[^\0-~]/.test(value) ? unprintable() : /[^ -~]|[\\']/g);
  }
  if (value instanceof WholeFloat) return floatRepr(value.value);
  if (value instanceof Uint8Array) return `b${quoted(Buffer.from(value).toString('latin1'), /[^ -~]|[\\']/g)}`;
  return collectionRepr(value, new Set());
}

/** Python's `str()`. */
export function str(value: Value): string {
  return typeof value === 'string' ? value : repr(value);
}

/** A text for digests. It tells types apart, as `==` does not, and the order of a dictionary's keys does not count. */
export function canonicalText(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (isList(value)) return `[${value.map(canonicalText).join()}]`;
  if (!isDict(value)) return repr(value);
  const entries: string[] = [];
  for (const [key, member] of value) entries.push(`${canonicalText(key)}:${canonicalText(member)}`);
  return `{${entries.sort().join()}}`;
}
