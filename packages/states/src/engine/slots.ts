import {
  type CallArguments,
  isDict,
  isList,
  MusterError,
  readWord,
  traverse,
  typeName,
  type Value,
} from '@muster/values';
import type { StateHost } from './host.ts';

const MARK = '__slot__:';
const CALL = /^__slot__:salt:\s*([\w.]+)\s*\(/;
const TOKEN = /"(?:[^"\\]|\\.)*"|'[^']*'|./gsy;

type Caller = Pick<StateHost<never>, 'call'>;

/** The function that a value calls, if it is a slot. */
export function slotFunction(value: string): string | undefined {
  return CALL.exec(value)?.[1];
}

function malformed(slot: string): MusterError {
  return new MusterError(
    'INVALID_SLOT',
    `${slot} is not of the form __slot__:salt:module.function(arguments).key ~ text`,
  );
}

function unquoted(text: string): string {
  return text.replace(
    /"((?:[^"\\]|\\.)*)"|'([^']*)'/gs,
    (_, double?: string, single?: string) => single ?? (double ?? '').replace(/\\(["\\])/g, '$1'),
  );
}

/** The words between the brackets, and what follows the closing one. */
function splitArguments(text: string): { words: string[]; rest: string } | undefined {
  const words = [''];
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === ')' && depth === 0)
      return { words: words.map((word) => word.trim()).filter(Boolean), rest: text.slice(index + 1) };
    if ('([{'.includes(token)) depth++;
    if (')]}'.includes(token)) depth--;
    if (token === ',' && depth === 0) words.push('');
    else words[words.length - 1] += token;
  }
  return undefined;
}

function callArgumentsOf(words: readonly string[]): CallArguments {
  const read = (word: string): Value => (/^["']/.test(word) ? unquoted(word) : readWord(word));
  const args: string[] = [];
  const kwargs = new Map<string, string>();
  for (const word of words) {
    const [, name, value = ''] = /^(\w+)\s*=\s*(.*)$/s.exec(word) ?? [];
    if (name === undefined) args.push(word);
    else kwargs.set(name, value);
  }
  return {
    args: args.map(read),
    kwargs: new Map([...kwargs].map(([name, word]) => [name, read(word)])),
    typed: { args, kwargs },
  };
}

async function evaluate(slot: string, host: Caller): Promise<Value> {
  const [opening, fun] = CALL.exec(slot) ?? [];
  const call = opening && splitArguments(slot.slice(opening.length));
  const ending = call && /^(?:\.([^~]*?))?\s*(?:~(.*))?$/s.exec(call.rest);
  if (!fun || !call || !ending) throw malformed(slot);
  const [, key, suffix] = ending;
  const { value } = await host.call(fun, callArgumentsOf(call.words));
  const part = key ? (traverse(value, key, '.') ?? null) : value;
  if (suffix === undefined) return part;
  if (typeof part === 'string') return part + unquoted(suffix.trim());
  throw new MusterError('INVALID_SLOT', `${slot} appends text to a ${typeName(part)}`);
}

function isSlot(value: Value): value is string {
  return typeof value === 'string' && value.startsWith(MARK);
}

function hasSlot(value: Value, depth: number): boolean {
  if (!isDict(value) && !isList(value)) return isSlot(value);
  if (depth === 0) return false;
  for (const member of value.values())
    if (hasSlot(member, isList(value) && isDict(member) ? depth : depth - 1)) return true;
  return false;
}

/** Replaces the slots in an argument: itself, its members, and those of the dictionaries in a list. */
export async function fillSlots(value: Value, host: Caller, depth = 1): Promise<Value> {
  if (!hasSlot(value, depth)) return value;
  if (isSlot(value)) return evaluate(value, host);
  if (isList(value)) {
    const filled: Value[] = [];
    for (const member of value) filled.push(await fillSlots(member, host, isDict(member) ? depth : 0));
    return filled;
  }
  const filled = new Map<Value, Value>();
  for (const [key, member] of isDict(value) ? value : []) filled.set(key, await fillSlots(member, host, 0));
  return filled;
}
