// Salt reads YAML 1.1 through PyYAML, with a few rules of its own. Here js-yaml only turns the text into events.
// `constructor.ts` builds values from them, with Salt's rules for merge keys and repeated keys, and `scalars.ts`
// decides what an unquoted scalar means. `dump.ts` goes the other way, and lays text out as PyYAML does.
import { type Event, parseEvents, YAMLException } from 'js-yaml';
import { once } from '../once.ts';
import { positionFinder } from '../position.ts';
import { isDict, isList, type Value } from '../value.ts';
import { Constructor, MAX_DEPTH, type Offsets } from './constructor.ts';
import { explainFault, YamlError } from './error.ts';
import type { Reviver } from './scalars.ts';

export interface YamlOptions {
  /** Named in errors. */
  readonly file?: string;
  /** Makes each dict an `OrderedDict`. */
  readonly isOrdered?: boolean;
  /** Gives what stands for a plain or quoted scalar without a tag, which it also sees as it is written. */
  readonly reviver?: Reviver;
  /** Allows repeated keys, and the tags `!aggregate` and `!reset`. */
  readonly isYamlex?: boolean;
}

export interface YamlDocument {
  readonly value: Value;
  /** The line of the key or list item that `path` leads to, or of the last part of the path that exists. */
  lineOf(path: readonly Value[]): number | undefined;
}

const CONTROL_CHARACTER = /[^\t\n\r -~\x85\xa0-\ufffd]/;

function load(input: string, { file, isOrdered = false, reviver, isYamlex }: YamlOptions, offsets?: Offsets): Value {
  const fail = (problem: string, offset: number): never => {
    const { line, column } = positionFinder(input)(offset);
    throw new YamlError(problem, line, column, file);
  };
  const control = CONTROL_CHARACTER.exec(input);
  if (control) {
    const code = input.charCodeAt(control.index).toString(16).toUpperCase().padStart(4, '0');
    fail(`the control character U+${code} is not allowed`, control.index);
  }
  let events: Event[];
  try {
    events = parseEvents(input, { maxDepth: MAX_DEPTH });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = error.mark?.position ?? 0;
    return fail(explainFault(input, offset, error.reason), offset);
  }
  return new Constructor(input, events, fail, isOrdered, offsets, reviver, isYamlex).document();
}

function withoutByteOrderMark(text: string): string {
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

/** Reads one document as Salt does. A text with no document in it is None. */
export function parseYaml(text: string, options: YamlOptions = {}): Value {
  return load(withoutByteOrderMark(text), options);
}

/** Like `parseYaml`, and remembers where each key and item stood. */
export function parseYamlDocument(text: string, options: YamlOptions = {}): YamlDocument {
  const input = withoutByteOrderMark(text);
  const offsets: Offsets = new Map();
  const value = load(input, options, offsets);
  const finder = once(() => positionFinder(input));
  function lineOf(path: readonly Value[]): number | undefined {
    let offset: number | undefined;
    let current: Value | undefined = value;
    for (const step of path) {
      if (!isDict(current) && !isList(current)) break;
      offset = offsets.get(current)?.get(step) ?? offset;
      current = isDict(current) ? current.get(step) : current[Number(step)];
    }
    return offset === undefined ? undefined : finder()(offset).line;
  }
  return { value, lineOf };
}
