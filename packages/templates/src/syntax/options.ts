import { type Dict, isDict, isTruthy, MusterError, parseJson, type Value } from '@muster/values';
import { fail } from '../errors.ts';

export interface JinjaOptions {
  readonly blockStart: string;
  readonly blockEnd: string;
  readonly variableStart: string;
  readonly variableEnd: string;
  readonly commentStart: string;
  readonly commentEnd: string;
  /** Empty when there are no line statements. */
  readonly lineStatementPrefix: string;
  readonly lineCommentPrefix: string;
  readonly newline: string;
  readonly trimBlocks: boolean;
  readonly lstripBlocks: boolean;
  readonly keepTrailingNewline: boolean;
  readonly autoescape: boolean;
}

/** Later settings win. Names that Jinja does not have are ignored, as in Salt. */
export function readOptions(...layers: (Dict | undefined)[]): JinjaOptions {
  const settings = new Map<string, Value>();
  for (const layer of layers) for (const [name, value] of layer ?? []) settings.set(String(name).toLowerCase(), value);
  const flag = (name: string): boolean => isTruthy(settings.get(name) ?? false);
  const text = (name: string, fallback: string): string => {
    const value = settings.get(name) ?? fallback;
    return typeof value === 'string' ? value || fallback : fail(`the Jinja option ${name} must be a string`);
  };
  return {
    blockStart: text('block_start_string', '{%'),
    blockEnd: text('block_end_string', '%}'),
    variableStart: text('variable_start_string', '{{'),
    variableEnd: text('variable_end_string', '}}'),
    commentStart: text('comment_start_string', '{#'),
    commentEnd: text('comment_end_string', '#}'),
    lineStatementPrefix: text('line_statement_prefix', ''),
    lineCommentPrefix: text('line_comment_prefix', ''),
    newline: text('newline_sequence', '\n'),
    trimBlocks: flag('trim_blocks'),
    lstripBlocks: flag('lstrip_blocks'),
    keepTrailingNewline: flag('keep_trailing_newline'),
    autoescape: flag('autoescape'),
  };
}

export interface Header {
  readonly settings: Dict;
  readonly line: number;
  /** The template without the header's line. */
  readonly rest: string;
}

/** A `#jinja2: {...}` line, first or just after a shebang. One that holds no JSON object is ordinary text. */
export function readHeader(text: string): Header | undefined {
  const [whole, shebang = '', json] = /^(#![^\n]*\n)?#jinja2:([^\n]*)\n?/.exec(text) ?? [];
  if (whole === undefined || json === undefined) return undefined;
  try {
    const settings = parseJson(json);
    return isDict(settings) ? { settings, line: shebang ? 2 : 1, rest: shebang + text.slice(whole.length) } : undefined;
  } catch (error) {
    if (error instanceof MusterError) return undefined;
    throw error;
  }
}
