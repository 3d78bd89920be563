// A printer writes returns in one of Salt's output formats, which Salt calls outputters. The user's `--out` chooses the
// format, and otherwise the function's own choice counts. Each format is a function from a value to text, listed in
// `outputters.ts`. Control characters in what a minion has sent are made harmless before they reach a terminal.
import { openSync } from 'node:fs';
import { isatty } from 'node:tty';
import { type Dict, isDict, isList, isTruthy, MusterError, messageOf, str, type Value } from '@muster/values';
import type { OUTPUT_OPTIONS } from '../options/common.ts';
import type { Given } from '../options/table.ts';
import { STDOUT, warn, write } from '../terminal.ts';
import { withColor, withoutColor } from './colors.ts';
import { nested } from './nested.ts';
import { OUTPUTTERS } from './outputters.ts';
import { STATE_LAYOUTS, type StateStyle, type Style } from './style.ts';

type OutputOptions = Given<typeof OUTPUT_OPTIONS>;

export interface Printer {
  /** The format that the user asked for. Without one, each function's own is used. */
  readonly format: string | undefined;
  readonly style: Style;
  readonly writesToFile: boolean;
  /** `out` is the format that the data asks for. */
  print(data: Value, hints?: { readonly out?: string; readonly failed?: boolean }): void;
  /** Prints text that is laid out already, with an empty line between the sections. */
  printSections(sections: Iterable<string>): void;
}

function setting(opts: Dict, key: string): Value | undefined {
  return opts.get(key) ?? undefined;
}

function isOn(opts: Dict, key: string, fallback: boolean): boolean {
  return isTruthy(setting(opts, key) ?? fallback);
}

function resultNames(value: Value = []): string[] {
  return isList(value) ? value.map(str) : str(value).split(/\s*,\s*/);
}

function stateStyle(options: OutputOptions, opts: Dict): StateStyle {
  const name = options.stateOutput ?? str(setting(opts, 'state_output') ?? 'full').toLowerCase();
  const onlyChanges = options.outputDiff ?? isOn(opts, 'state_output_diff', false);
  return {
    layout: STATE_LAYOUTS.find((layout) => name.startsWith(layout)) ?? 'full',
    byId: name.endsWith('_id'),
    verbose: !onlyChanges && (options.stateVerbose ?? isOn(opts, 'state_verbose', true)),
    timings: isOn(opts, 'state_output_profile', true),
    percentages: isOn(opts, 'state_output_pct', false),
    tabular: isOn(opts, 'state_tabular', false),
    excluded: resultNames(setting(opts, 'state_output_exclude')),
    terse: resultNames(setting(opts, 'state_output_terse')),
  };
}

function usesColor(options: OutputOptions, opts: Dict, descriptor: number): boolean {
  if (options.forceColor) return true;
  if (options.noColor || process.env.NO_COLOR || process.env.TERM === 'dumb') return false;
  return isOn(opts, 'color', true) && isatty(descriptor);
}

function openOutput(options: OutputOptions, opts: Dict): number {
  const path = options.outFile ?? setting(opts, 'output_file');
  if (!path) return STDOUT;
  try {
    return openSync(str(path), (options.outFileAppend ?? isOn(opts, 'output_file_append', false)) ? 'a' : 'w');
  } catch (cause) {
    throw new MusterError('OUTPUT_FILE', `cannot write the output file: ${messageOf(cause)}`, { cause });
  }
}

function chosenFormat(options: OutputOptions, opts: Dict): string | undefined {
  const format = str(options.out ?? setting(opts, 'output') ?? '');
  if (format === '' || OUTPUTTERS.has(format)) return format || undefined;
  warn(`There is no output format '${format}', so nested is used.`);
  return 'nested';
}

/** `own` is the format that the data asks for. */
function formatFor(data: Value, chosen: string | undefined, own: string | undefined): string | undefined {
  // `highstate` would take any list of text for a list of errors.
  if (chosen === 'highstate' && isDict(data) && [...data.values()].some(isList)) return own;
  // Data with a layout of its own, such as the lists of `salt-key`, is not by minion.
  if (chosen === 'grouped' && own !== undefined && own !== 'highstate' && own !== 'nested') return own;
  return chosen ?? own;
}

/** `opts` is the configuration, which the options override. Open it before a job is sent: a bad file should stop that. */
export function openPrinter(options: OutputOptions, opts: Dict): Printer {
  const format = chosenFormat(options, opts);
  const descriptor = openOutput(options, opts);
  const indent = options.outIndent ?? setting(opts, 'output_indent');
  const style: Style = {
    paint: usesColor(options, opts, descriptor) ? withColor : withoutColor,
    indent: typeof indent === 'number' || indent === 'pretty' ? indent : undefined,
    failed: false,
    states: stateStyle(options, opts),
  };
  return {
    format,
    style,
    writesToFile: descriptor !== STDOUT,
    print(data, { out, failed = false } = {}) {
      const name = formatFor(data, format, out);
      const text = (OUTPUTTERS.get(name ?? 'nested') ?? nested)(data, { ...style, failed }).trimEnd();
      if (text !== '') write(descriptor, `${text}\n`);
    },
    printSections(sections) {
      let gap = '';
      for (const section of sections) {
        if (!write(descriptor, `${gap}${section}\n`)) return;
        gap = '\n';
      }
    },
  };
}
