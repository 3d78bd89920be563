import { type Dict, dict, dumpJson, isDict, isList, parseJson, type Value } from '@muster/values';

/** Prose, and values that differ from run to run. */
const IGNORED_KEYS = new Set<Value>(['comment', 'warnings', 'duration', 'start_time', 'pid', '_stamp', 'StartTime']);
// biome-ignore lint/suspicious/noControlCharactersInRegex: the results were recorded with Python's line ends.
const LINE_BREAK = /\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]/;
const DIFF_LINES = 20;
const CONTEXT_LINES = 2;
const ERROR_LINES = 6;

export interface StepResult {
  /** The part that is compared: `exit`, and `json` or `text`. */
  readonly outcome: Dict;
  readonly errors: string;
}

function withoutIgnored(value: Value): Value {
  if (isList(value)) return value.map(withoutIgnored);
  if (!isDict(value)) return value;
  return new Map(
    [...value].filter(([key]) => !IGNORED_KEYS.has(key)).map(([key, member]) => [key, withoutIgnored(member)]),
  );
}

function linesOf(text: string): string[] {
  const lines = text.split(LINE_BREAK);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

export function outcomeOf(exit: number | string, output: string): Dict {
  const text = output
    .replace(/\b20\d{18}(_\d+)?\b/g, '@JID@')
    .replace(/^(\s*(?:Comment|Started|Duration|Total run time):).*$/gm, '$1 ...');
  try {
    return dict({ exit, json: withoutIgnored(parseJson(text)) });
  } catch {
    return dict({ exit, text: linesOf(text) });
  }
}

/** Outcomes are compared in this spelling, in which true, 1 and 1.0 differ. */
export function canonical(value: Value): string {
  return dumpJson(value, { indent: 1, sortKeys: true, ensureAscii: false });
}

/** Shows what lies between the lines that both sides start and end with. */
function diff(wanted: readonly string[], got: readonly string[]): string[] {
  const shorter = Math.min(wanted.length, got.length);
  let head = 0;
  while (head < shorter && wanted[head] === got[head]) head += 1;
  let tail = 0;
  while (head + tail < shorter && wanted.at(-1 - tail) === got.at(-1 - tail)) tail += 1;
  const middle = (lines: readonly string[], mark: string): string[] =>
    lines.slice(head, Math.min(lines.length - tail, head + DIFF_LINES)).map((line) => mark + line);
  const context = wanted.slice(Math.max(head - CONTEXT_LINES, 0), head).map((line) => ` ${line}`);
  return ['--- salt', '+++ got', ...context, ...middle(wanted, '-'), ...middle(got, '+')];
}

/** Describes the first step that differs, if one does. */
export function difference(
  steps: readonly string[],
  expected: Value | undefined,
  results: readonly StepResult[],
): string | undefined {
  if (!isList(expected) || expected.length !== steps.length) return '  no recorded result';
  for (const [index, step] of steps.entries()) {
    const wanted = canonical(expected[index] ?? null);
    const got = canonical(results[index]?.outcome ?? null);
    if (wanted === got) continue;
    const errors = linesOf(results[index]?.errors ?? '').slice(-ERROR_LINES);
    return [`$ ${step}`, ...diff(wanted.split('\n'), got.split('\n')), ...errors].map((line) => `  ${line}`).join('\n');
  }
  return undefined;
}
