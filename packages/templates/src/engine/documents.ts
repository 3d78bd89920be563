import { MusterError, messageOf, parseJson, parseYaml, type Value, YamlError } from '@muster/values';
import type { TemplateSource } from '../context.ts';
import { type Caller, excerpt, RenderError } from '../errors.ts';
import { type Output, shapeOf } from './output.ts';
import { parseToml } from './toml.ts';

interface DocumentFault {
  readonly problem: string;
  readonly line: number;
  readonly column: number;
}

interface Reading {
  /** If Jinja wrote the text, this leads an error back to the template's line. */
  readonly origins: Output | undefined;
  readonly callers?: readonly Caller[];
  readonly isOrdered?: boolean;
}

function faultOf(error: unknown): DocumentFault {
  if (error instanceof YamlError) return { problem: error.problem, line: error.line, column: error.column };
  if (!(error instanceof MusterError)) throw error;
  const [, line = 1, column = 1, problem = messageOf(error)] =
    /line (\d+), column (\d+): ([\s\S]*)/.exec(error.message) ?? [];
  return { problem, line: Number(line), column: Number(column) };
}

function offsetOf(text: string, { line, column }: DocumentFault): number {
  let start = 0;
  for (let passed = 1; passed < line; passed++) start = text.indexOf('\n', start) + 1 || text.length;
  return Math.min(start + column - 1, text.length - 1);
}

const READERS = {
  yaml: (text: string, isOrdered: boolean) => parseYaml(text, { isOrdered }),
  yamlex: (text: string, isOrdered: boolean) => parseYaml(text, { isOrdered, isYamlex: true }),
  json: (text: string) => parseJson(text),
  toml: (text: string) => parseToml(text),
};

export type Format = keyof typeof READERS;

/** Reads data that came from `source`. */
export function readDocument(
  format: Format,
  text: string,
  source: TemplateSource,
  { origins, callers = [], isOrdered = false }: Reading,
): Value {
  try {
    return READERS[format](text, isOrdered);
  } catch (cause) {
    const fault = faultOf(cause);
    const problem = `invalid ${format === 'yamlex' ? 'YAML' : format.toUpperCase()}: ${fault.problem}`;
    const place = origins?.originOf(offsetOf(origins.text, fault)) ?? { source, line: fault.line };
    const lineOf = (whole: string, line: number): string | undefined => whole.split(/\r\n?|\n/, line)[line - 1];
    const isAsWritten = lineOf(text, fault.line) === lineOf(place.source.text, place.line);
    const shown = origins?.withoutValues() ?? shapeOf(text);
    const note = isAsWritten ? '' : `Rendered, with values hidden, as:\n${excerpt(shown, fault.line, 1, 0)}`;
    throw new RenderError(problem, place, { callers, note, cause });
  }
}
