import { bareLinesOf, ExecutionError, endingOf } from '@muster/host';
import { type Dict, isList, sortedEntries, str, t, type Value } from '@muster/values';
import { type Format, flagOf } from './format.ts';

const DEFAULT_SECTION = 'DEFAULT';
/** None of the last three matters here: duplicates are let through, and no value is interpolated. */
const OPTIONS = [
  'allow_no_value',
  'defaults',
  'delimiters',
  'comment_prefixes',
  'strict',
  'interpolation',
  'converters',
];

type Options = Map<string, string | null>;
type Sections = Map<string, Options>;

/** The lines of one option, or one line that is none. */
interface Entry {
  readonly lines: string[];
  readonly section: string | undefined;
  readonly option?: { readonly spelling: string; value: string | null };
  readonly isHeader?: boolean;
}

function listOf(options: Dict, name: string, usual: string[]): string[] {
  const value = options.get(name) ?? null;
  return value === null ? usual : isList(value) ? value.map((item) => str(item)) : [...str(value)];
}

const delimitersOf = (options: Dict): string[] => listOf(options, 'delimiters', ['=', ':']);

function parse(text: string, options: Dict): Entry[] {
  const [delimiters, commentMarks] = [delimitersOf(options), listOf(options, 'comment_prefixes', ['#', ';'])];
  const entries: Entry[] = [];
  let section: string | undefined;
  /** The option that a line of greater depth continues, and its place among the entries. */
  let open: { entry: Entry; index: number; depth: number } | undefined;
  for (const line of bareLinesOf(text)) {
    const content = line.trim();
    const depth = line.length - line.trimStart().length;
    const header = /^\[(.+?)\](\s*[#;].*)?$/.exec(content)?.[1];
    if (content === '' || commentMarks.some((mark) => content.startsWith(mark)))
      entries.push({ lines: [line], section });
    else if (open?.entry.option && open.entry.option.value !== null && depth > open.depth) {
      const between = entries.splice(open.index + 1).flatMap(({ lines }) => lines);
      open.entry.option.value += `${'\n'.repeat(between.filter((each) => each.trim() === '').length + 1)}${content}`;
      open.entry.lines.push(...between, line);
    } else if (header !== undefined) {
      [section, open] = [header, undefined];
      entries.push({ lines: [line], section, isHeader: true });
    } else {
      const [first] = delimiters
        .filter((each) => content.includes(each))
        .sort((a, b) => content.indexOf(a) - content.indexOf(b));
      const split = first === undefined ? content.length : content.indexOf(first);
      const value = first === undefined ? null : content.slice(split + first.length).trim();
      const entry = { lines: [line], section, option: { spelling: content.slice(0, split).trim(), value } };
      open = { entry, index: entries.push(entry) - 1, depth };
    }
  }
  return entries;
}

/** Keys are in lower case, since Python compares them so. */
function sectionsOf(entries: readonly Entry[]): Sections {
  const sections: Sections = new Map();
  for (const { section, option } of entries) {
    if (section === undefined) continue;
    const options: Options = sections.get(section) ?? new Map();
    if (option) options.set(option.spelling.toLowerCase(), option.value);
    sections.set(section, options);
  }
  return sections;
}

/** The data as the file would hold it, with `defaults` as the default section. */
function wantedSections(data: Value, allowsNoValue: boolean, defaults: readonly (Value | undefined)[]): Sections {
  const textOf = (key: Value, value: Value): string | null => {
    if (value !== null) return str(value).trim();
    if (allowsNoValue) return null;
    throw new ExecutionError(`the option ${str(key)} has no value, which needs allow_no_value`);
  };
  const sections: Sections = new Map();
  const given = sortedEntries(t.dict.read(data));
  const shared = defaults.flatMap((each) => (each ? [[DEFAULT_SECTION, each] as const] : []));
  for (const [name, values] of [...shared, ...given.filter(([name]) => name === DEFAULT_SECTION), ...given]) {
    const options: Options = sections.get(str(name)) ?? new Map();
    for (const [key, value] of sortedEntries(t.dict.readAt(str(name), values)))
      options.set(str(key).toLowerCase(), textOf(key, value));
    sections.set(str(name), options);
  }
  return sections;
}

function linesFor(key: string, value: string | null, options: Dict): string[] {
  return (value === null ? key : `${key} ${delimitersOf(options)[0]} ${value.replaceAll('\n', '\n\t')}`).split('\n');
}

const sectionLines = (name: string, values: Options, options: Dict): string[] => [
  `[${name}]`,
  ...[...values].flatMap(([key, value]) => linesFor(key, value, options)),
];

/** Only the lines of the options that change are touched. */
function mergedLines(entries: readonly Entry[], wanted: Sections, options: Dict): string[] {
  const held = sectionsOf(entries);
  const lastOfSection = new Map(
    entries.filter(({ option, isHeader }) => option || isHeader).map((entry) => [entry.section, entry]),
  );
  const lines = entries.flatMap((entry) => {
    const { section, option } = entry;
    const values = section === undefined ? undefined : wanted.get(section);
    if (section === undefined || !values) return entry.lines;
    const key = option?.spelling.toLowerCase() ?? '';
    const value = values.get(key);
    const isRight = !option || value === undefined || value === held.get(section)?.get(key);
    const own = isRight ? entry.lines : linesFor(option.spelling, value, options);
    const missing =
      lastOfSection.get(section) === entry ? [...values].filter(([name]) => !held.get(section)?.has(name)) : [];
    // At a lesser depth than its neighbours, a line would take the next for a part of its value.
    const margin = option ? (/^\s*/.exec(entry.lines[0] ?? '')?.[0] ?? '') : '';
    const indented = (made: string[]): string[] => made.map((line) => margin + line);
    return [
      ...(isRight ? own : indented(own)),
      ...indented(missing.flatMap(([name, each]) => linesFor(name, each, options))),
    ];
  });
  while (lines.at(-1)?.trim() === '') lines.pop();
  const added = [...wanted].filter(([name]) => !held.has(name));
  return [...lines, ...added.flatMap(([name, values]) => ['', ...sectionLines(name, values, options)])];
}

/** As Python's module of that name reads and writes INI files. */
export const configparser: Format = {
  writeOptions: OPTIONS,
  readOptions: OPTIONS,
  write(value, options) {
    const sections = wantedSections(value, flagOf(options, 'allow_no_value') ?? false, [options.get('defaults')]);
    return [...sections].map(([name, values]) => `${sectionLines(name, values, options).join('\n')}\n\n`).join('');
  },
  read(text, options) {
    const entries = parse(text, options);
    if (entries.some(({ section, option }) => option && section === undefined))
      throw new ExecutionError('an option comes before the first section');
    const sections = sectionsOf(entries);
    const shared = sections.get(DEFAULT_SECTION) ?? [];
    sections.delete(DEFAULT_SECTION);
    return new Map([...sections].map(([name, values]) => [name, new Map([...shared, ...values])]));
  },
  merge(text, data, readOptions, writeOptions) {
    const options = new Map([...readOptions, ...writeOptions]);
    const defaults = [readOptions.get('defaults'), writeOptions.get('defaults')];
    const entries = parse(text, options);
    const lines = mergedLines(
      entries,
      wantedSections(data, flagOf(options, 'allow_no_value') ?? false, defaults),
      options,
    );
    const ending = endingOf(text);
    const merged = `${lines.join(ending)}${ending}${ending}`;
    return { before: sectionsOf(entries), after: sectionsOf(parse(merged, options)), text: merged };
  },
};
