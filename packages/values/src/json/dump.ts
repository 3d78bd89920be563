import { isUtf8 } from 'node:buffer';
import { sortedEntries } from '../compare.ts';
import { MusterError } from '../errors.ts';
import { repr } from '../repr.ts';
import { type Dict, isDict, isList, type Value } from '../value.ts';

export interface JsonOptions {
  readonly indent?: number;
  readonly sortKeys?: boolean;
  readonly ensureAscii?: boolean;
  /** Between items, and between a key and its value. */
  readonly separators?: readonly [string, string];
}

function bytesAsText(bytes: Uint8Array): string {
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : repr(bytes);
}

function keyText(key: Value): string {
  if (typeof key === 'string') return key;
  if (key instanceof Uint8Array) return bytesAsText(key);
  return isList(key) || isDict(key) ? repr(key) : dumpJson(key);
}

/** Python's `json.dumps`, except that text outside ASCII is kept unless `ensureAscii` is set. */
export function dumpJson(value: Value, { indent, sortKeys, ensureAscii, separators }: JsonOptions = {}): string {
  const [comma, colon] = separators ?? [indent === undefined ? ', ' : ',', ': '];
  const step = ' '.repeat(Math.max(indent ?? 0, 0));
  const enclosing = new Set<Value>();

  function quote(text: string): string {
    const json = JSON.stringify(text);
    if (!ensureAscii) return json;
    return json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  }

  function collection(item: Value[] | Dict, margin: string): string {
    if (enclosing.has(item)) throw new MusterError('INVALID_VALUE', 'a value that contains itself has no JSON form');
    enclosing.add(item);
    const inner = margin + step;
    const members = isList(item)
      ? item.map((member) => write(member, inner))
      : Array.from(
          sortKeys ? sortedEntries(item) : item,
          ([key, member]) => quote(keyText(key)) + colon + write(member, inner),
        );
    enclosing.delete(item);
    const body = members.length === 0 ? '' : inner + members.join(comma + inner) + margin;
    return isList(item) ? `[${body}]` : `{${body}}`;
  }

  function write(item: Value, margin: string): string {
    if (typeof item === 'string') return quote(item);
    if (item === null || typeof item === 'boolean') return String(item);
    if (typeof item === 'number' && !Number.isFinite(item)) return String(item);
    if (item instanceof Uint8Array) return quote(bytesAsText(item));
    return isList(item) || isDict(item) ? collection(item, margin) : repr(item);
  }

  return write(value, indent === undefined ? '' : '\n');
}
