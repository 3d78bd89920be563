import { once } from './once.ts';
import { str } from './repr.ts';
import type { CallArguments } from './signature.ts';
import { type Dict, isDict, isList, type Value } from './value.ts';
import { YamlError } from './yaml/error.ts';
import { parseYaml } from './yaml/parse.ts';
import { readScalar, scalarKind } from './yaml/scalars.ts';

const KEYWORD_MARK = '__kwarg__';
const ASCII_NAME = /^[A-Za-z_][\w.-]*$/;
const unicodeName = once(() => /^(?!\p{Nd})[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u);
/** A word that can only be one unquoted scalar, and so needs no parser. */
const ONE_SCALAR = /^(?!\.\.\.)[\w/.+$](?:[\w/.+$@%=,*~ -]*[\w/.+$*])?$/;

function readAsYaml(word: string): Value | undefined {
  if (ONE_SCALAR.test(word)) return readScalar(scalarKind(word), word);
  try {
    return parseYaml(word);
  } catch (error) {
    if (error instanceof YamlError) return undefined;
    throw error;
  }
}

/** Salt's reading of a word: YAML, except where YAML would mangle what people commonly type. */
export function readWord(word: string): Value {
  if (word === 'None') return null;
  const trimmed = word.trim();
  const isBareSyntax = word === '|' || word === '!' || trimmed === '---' || trimmed === '...';
  if (trimmed === '' || isBareSyntax || /[\t\r\n]/.test(word)) return word;
  if (trimmed.includes('_') && /^[\d_]+$/.test(trimmed)) return word;
  const value = readAsYaml(word);
  if (value === undefined || value instanceof Uint8Array) return word;
  if (word.includes('#')) return value === null || typeof value === 'string' ? word : value;
  if (isDict(value)) return word.startsWith('{') ? value : word;
  if (isList(value)) return word.startsWith('[') ? value : word;
  return value;
}

/** The name and the text of `name=text`, or `undefined` for a positional word. */
export function splitKeyword(word: string): [string, string] | undefined {
  const [, name, text] = /^([^=]+)=(?!=)([^\n]*)\n?$/.exec(word) ?? [];
  if (name === undefined || text === undefined) return undefined;
  return (/[^\0-~]/.test(name) ? unicodeName() : ASCII_NAME).test(name) ? [name, text] : undefined;
}

function sortWords(words: readonly string[]): { args: string[]; kwargs: Map<string, string> } {
  const args: string[] = [];
  const kwargs = new Map<string, string>();
  for (const word of words) {
    const keyword = splitKeyword(word);
    if (keyword) kwargs.set(...keyword);
    else args.push(word);
  }
  return { args, kwargs };
}

/** Salt's `arg` list: the positional values, then one marked dict if there are keywords. */
export function readWords(words: readonly string[], noParse: readonly string[] = []): Value[] {
  const { args, kwargs } = sortWords(words);
  const arg = args.map(readWord);
  if (kwargs.size === 0) return arg;
  const keywords: Dict = new Map([[KEYWORD_MARK, true]]);
  for (const [name, text] of kwargs) {
    if (name !== KEYWORD_MARK) keywords.set(name, noParse.includes(name) ? text : readWord(text));
  }
  return [...arg, keywords];
}

function isKeywords(value: Value | undefined): value is Dict {
  return isDict(value) && value.get(KEYWORD_MARK) === true;
}

/** The words of a command line again, for a call that is passed on. */
export function wordsOf(typed: CallArguments['typed']): string[] | undefined {
  return typed && [...typed.args, ...[...typed.kwargs].map(([name, text]) => `${name}=${text}`)];
}

/** Splits an `arg` list. `words` are what it was read from, and are ignored if they do not line up with it. */
export function callArguments(arg: readonly Value[], words?: readonly string[]): CallArguments {
  const args = arg.filter((value) => !isKeywords(value));
  const kwargs = new Map<string, Value>();
  for (const keywords of arg.filter(isKeywords)) {
    for (const [name, value] of keywords) if (name !== KEYWORD_MARK) kwargs.set(str(name), value);
  }
  if (!words) return { args, kwargs };
  const typed = sortWords(words);
  // A positional word can spell out a marked dict.
  typed.args = typed.args.filter((_, index) => !isKeywords(arg[index]));
  typed.kwargs.delete(KEYWORD_MARK);
  const linesUp = typed.args.length === args.length && [...typed.kwargs.keys()].every((name) => kwargs.has(name));
  return linesUp ? { args, kwargs, typed } : { args, kwargs };
}
