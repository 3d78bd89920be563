// An edit touches only the lines of its directive, so comments, scripts and the other logs of a block stay as they are.
import { ExecutionError, endingOf, linesOf, readTextFile } from '@muster/host';
import { type MinionRuntime, typedValue } from '@muster/runtime';
import { equals, isDict, isList, str, t, type Value } from '@muster/values';
import { confFile, isBlock, isDirective, type Placed, readConfiguration } from './configuration.ts';
import { type Block, type Directive, directiveValue, SCRIPTS } from './syntax.ts';

export const editParameters = {
  key: t.text.about("A directive, or a log's path."),
  value: typedValue.about(
    "The directive's value, or with a log's path, a directive. True sets a flag, and False removes it.",
  ),
  setting: typedValue.optional().about("The value of the directive in the log's block."),
  conf_file: confFile,
};

export interface Edit {
  readonly old: Value;
  readonly new: Value;
  /** The other logs of the block, for which it holds too. */
  readonly others: readonly string[];
  apply(runtime: MinionRuntime): Promise<void>;
}

/** In place of `count` lines from `first` on. */
interface Splice {
  readonly path: string;
  readonly first: number;
  readonly count: number;
  readonly lines: readonly string[];
}

const INDENT = '    ';
const INTERVALS = ['hourly', 'daily', 'weekly', 'monthly', 'yearly', 'size'];

/** The directives that undo this one if they follow it. */
function oppositesOf(name: string): string[] {
  return INTERVALS.includes(name) ? INTERVALS : [`no${name}`, `not${name}`, name.replace(/^not?/, '')];
}

/** Those that follow `own` and undo it. Trees often set both `size` and an interval, so those two are left to stand. */
function rivalsOf(own: Placed<Directive>, among: readonly Placed<Directive>[]): Placed<Directive>[] {
  return among.filter(
    ({ name, path, first }) =>
      path === own.path &&
      first > own.first &&
      oppositesOf(own.name).includes(name) &&
      ![name, own.name].includes('size'),
  );
}

function wantedValue(name: string, given: Value): Value {
  if (!/^[a-z]+$/i.test(name)) throw new ExecutionError(`'${name}' is not the name of a directive`);
  if (given === false || given === null || given === '') return false;
  if (SCRIPTS.includes(name)) {
    const lines = (isList(given) ? given.map(str).join('\n') : str(given))
      .trimEnd()
      .split(/\r?\n/)
      .map((line) => line.trim());
    if (given === true || lines.some((line) => /^endscript\b/.test(line)))
      throw new ExecutionError(`${name} needs the lines of a script, without endscript`);
    return lines;
  }
  if (isDict(given) || isList(given) || /[\r\n]/.test(str(given)))
    throw new ExecutionError(`The value of ${name} must be one line`);
  return given === true ? true : directiveValue(str(given));
}

function linesFor(name: string, value: Value, indent: string): string[] {
  if (value === false) return [];
  if (isList(value))
    return [name, ...value.map((line) => `${INDENT}${str(line)}`), 'endscript'].map((line) => `${indent}${line}`);
  return [`${indent}${value === true ? name : `${name} ${str(value)}`}`];
}

const linesAt = (path: string): string[] => linesOf(readTextFile(path).text);
const indentAt = (path: string, line: number): string => /^[ \t]*/.exec(linesAt(path)[line] ?? '')?.[0] ?? '';

function overwriting(present: readonly Placed<Directive>[], value: Value): Splice[] {
  // A removal takes them all, since an earlier one would come into force.
  return (value === false ? present : present.slice(-1)).map(({ path, name, first, last }) => ({
    path,
    first,
    count: last - first + 1,
    lines: linesFor(name, value, indentAt(path, first)),
  }));
}

/** A new global directive goes first, where it holds for every block, unless a later one would undo it. */
function globalAddition(items: readonly Placed[], path: string, name: string, value: Value): Splice {
  const opposites = oppositesOf(name);
  const rival = items.filter(isDirective).findLast((each) => each.path === path && opposites.includes(each.name));
  return { path, first: rival ? rival.last + 1 : 0, count: 0, lines: linesFor(name, value, '') };
}

function blockAddition({ path, last, directives }: Placed<Block>, name: string, value: Value): Splice {
  const lines = linesFor(name, value, directives[0] ? indentAt(path, directives[0].first) : INDENT);
  const [, opening] = /^(.*\{)\s*\}\s*$/s.exec(linesAt(path)[last] ?? '') ?? [];
  return opening
    ? { path, first: last, count: 1, lines: [opening, ...lines, '}'] }
    : { path, first: last, count: 0, lines };
}

function newBlock(path: string, logs: readonly string[], name: string, value: Value): Splice {
  const wrong = logs.find((log) => !/^[/~][^\r\n"{}]*$/.test(log));
  if (wrong !== undefined) throw new ExecutionError(`'${wrong}' is not the path of a log`);
  const head = logs.map((log) => (/\s/.test(log) ? `"${log}"` : log)).join(' ');
  return { path, first: linesAt(path).length, count: 0, lines: [`${head} {`, ...linesFor(name, value, INDENT), '}'] };
}

async function write({ host }: MinionRuntime, splices: readonly Splice[]): Promise<void> {
  // From the end, so that the earlier lines keep their numbers.
  for (const { path, first, count, lines } of splices.toReversed()) {
    const stored = readTextFile(path);
    const all = linesOf(stored.text);
    const ending = endingOf(all[0] ?? '') || '\n';
    const edited = all
      .toSpliced(first, count, ...lines)
      .map((line) => (line.endsWith('\n') ? line : `${line}${ending}`));
    await host.replaceFile(path, stored.encode(edited.join('')));
  }
}

/** Gives `undefined` if the configuration says so already. */
export function planEdit(key: string, given: Value, setting: Value | undefined, main: string): Edit | undefined {
  const items = readConfiguration(main);
  // Salt's trees name several logs in one key.
  const logs = key.split(/\s+(?=[/~])/);
  const block = items.filter(isBlock).findLast((each) => each.logs.some((log) => logs.includes(log)));
  if (setting === undefined && block) throw new ExecutionError(`${key} is a block, so a setting is needed`);
  const outside = logs.filter((log) => block && !block.logs.includes(log));
  if (outside.length > 0)
    throw new ExecutionError(
      `The block of ${block?.logs.join(' ')} lacks ${outside.join(' ')}. Set each log by itself`,
    );
  const name = setting === undefined ? key : str(given);
  const value = wantedValue(name, setting ?? given);
  const among =
    setting === undefined
      ? items.filter(isDirective)
      : (block?.directives.map((each) => ({ ...each, path: block.path })) ?? []);
  const present = among.filter((each) => each.name === name);
  const last = present.at(-1);
  const rivals = last && value !== false ? rivalsOf(last, among) : [];
  const old = last && rivals.length === 0 ? last.value : false;
  // In Python, True equals 1.
  if (typeof old === typeof value && equals(old, value)) return undefined;
  const addition = (): Splice => {
    if (setting === undefined) return globalAddition(items, main, name, value);
    return block ? blockAddition(block, name, value) : newBlock(main, logs, name, value);
  };
  const splices = last ? [...overwriting(present, value), ...overwriting(rivals, false)] : [addition()];
  return {
    old,
    new: value,
    others: block?.logs.filter((log) => !logs.includes(log)) ?? [],
    apply: (runtime) => write(runtime, splices),
  };
}
