/**
 * Writes a stored call's arguments as they would be typed after `salt`. Words that were typed are shown as they were.
 * Values that came without words are spelled so that they read as the same values, and that is checked by reading them.
 */
import { encode, type FunctionCall } from '@muster/protocol';
import {
  callArguments,
  equals,
  isDict,
  isFloat,
  isList,
  readWord,
  readWords,
  repr,
  splitKeyword,
  str,
  type Value,
} from '@muster/values';

/** Longer arguments, such as the files of `salt-cp`, are not worth parsing for each listing. */
const MAX_ARGUMENT_BYTES = 64 * 1024;

/** A text field would change these, or not show them. It keeps tabs and line feeds. */
const UNTYPABLE = /(?![\t\n])[\p{Cc}\p{Cs}\u2028\u2029]/u;

export interface CommandLine {
  readonly text: string;
  /** Whether running the text gives the function exactly what the call gave it. */
  readonly isExact: boolean;
}

/** Stricter than Python's `==`, for which `1`, `1.0` and `True` are equal. */
function isSame(one: Value, other: Value): boolean {
  // `equals` goes first since it stops early, and YAML's aliases can make a short word a huge value.
  return equals([one], [other]) && encode(one).equals(encode(other));
}

function givesArguments(words: readonly string[], arg: readonly Value[]): boolean {
  const [read, given] = [callArguments(readWords(words)), callArguments(arg)];
  return (
    !words.some((word) => UNTYPABLE.test(word)) &&
    isSame([[...read.args], new Map(read.kwargs)], [[...given.args], new Map(given.kwargs)])
  );
}

/** In YAML's flow style, on one line. `#` is escaped, since a word that holds one keeps its quotes. */
function flowOf(value: Value): string {
  if (typeof value === 'string') {
    const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return JSON.stringify(value).replace(/[#\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
  }
  if (isList(value)) return `[${value.map(flowOf).join(', ')}]`;
  if (isDict(value)) return `{${[...value].map(([key, member]) => `${flowOf(key)}: ${flowOf(member)}`).join(', ')}}`;
  if (isFloat(value))
    return repr(value)
      .replace(/^(-?\d+)e/, '$1.0e')
      .replace(/inf|nan/, '.$&');
  return value === null ? 'null' : repr(value);
}

/** A parameter that takes text gets a number's word, so only Python's own spelling of it gives the same text. */
function spell(value: Value, typed: string | undefined, prefix = ''): string {
  const fits = (text: string): boolean =>
    !UNTYPABLE.test(text) &&
    splitKeyword(prefix + text)?.[1] === (prefix === '' ? undefined : text) &&
    isSame(readWord(text), value);
  if (typed !== undefined && fits(typed)) return prefix + typed;
  if (isList(value) || isDict(value)) return prefix + flowOf(value);
  if (typeof value !== 'string') return prefix + str(value);
  return prefix + (fits(value) ? value : flowOf(value));
}

function wordsOf({ arg, words }: FunctionCall): readonly string[] {
  if (words && givesArguments(words, arg)) return words;
  // Some words may still hold: `--no-parse` changes the reading of the named keywords only.
  const { args, kwargs, typed } = callArguments(arg, words);
  return [
    ...args.map((value, index) => spell(value, typed?.args[index])),
    ...[...kwargs].map(([name, value]) => spell(value, typed?.kwargs.get(name), `${name}=`)),
  ];
}

/** Of a keyword only the value is quoted, as people type it. */
function quoted(word: string): string {
  const name = /^[\w.-]+=/.exec(word)?.[0] ?? '';
  const rest = word.slice(name.length);
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `${name}'${rest.replaceAll("'", "'\\''")}'`;
}

export function lineOf(words: readonly string[]): string {
  return words.map(quoted).join(' ');
}

export function commandLineOf(call: FunctionCall): CommandLine {
  const bytes = Math.max(encode(call.arg).length, encode(call.words ?? []).length);
  if (bytes > MAX_ARGUMENT_BYTES) return { text: `(${bytes} bytes of arguments)`, isExact: false };
  const words = wordsOf(call);
  return { text: lineOf(words), isExact: givesArguments(words, call.arg) };
}

/** The arguments of all the calls of a job. */
export function argumentsText(calls: readonly FunctionCall[]): string {
  return calls.map((call) => commandLineOf(call).text).join(' , ');
}
