import { ExecutionError, endingOf, withoutCredentials } from '@muster/host';

/** One repository, as a line of a sources list describes it. */
export interface AptSource {
  readonly type: string;
  /** What stands between the brackets, such as `arch` and `signed-by`. */
  readonly options: ReadonlyMap<string, string>;
  readonly uri: string;
  readonly dist: string;
  readonly comps: readonly string[];
  readonly disabled: boolean;
  /** With its `#`. */
  readonly comment: string;
}

/** A line of a `.list` file or a paragraph of a `.sources` file. Its text is kept as it is unless it changes. */
export interface Block {
  readonly text: string;
  readonly sources: readonly AptSource[];
}

const LINE =
  /^\s*(#+\s*)?(deb|deb-src)\s+(?:\[([^\]]*)\]\s*)?(cdrom:\[[^\]]*\]\S*|[\w+-]+:\S+)\s+([^\s#]+)([^#]*)(#.*)?$/;
const OPTION_FIELDS = new Map([
  ['arch', 'Architectures'],
  ['lang', 'Languages'],
  ['target', 'Targets'],
]);
const OWN_FIELDS = ['types', 'uris', 'suites', 'components', 'enabled', 'description'];
/** A field of a paragraph, with the lines that continue it and the comments between those. */
const FIELD = /^([\w-]+):([^\n]*(?:(?:\n#[^\n]*)*\n[ \t][^\n]*)*)(\n?)/gm;

const isArmored = (value: string): boolean => value.includes('-----BEGIN PGP');

/** The key itself, where a paragraph has one in place of a path. */
export function inlineKeyOf({ options }: AptSource): string | undefined {
  const value = options.get('signed-by') ?? '';
  return isArmored(value) ? value : undefined;
}

function words(text: string | undefined): string[] {
  return text?.match(/\S+/g) ?? [];
}

export function parseLine(line: string): AptSource | undefined {
  const [, hash, type, options, uri = '', dist = '', comps, comment = ''] = LINE.exec(line.trimEnd()) ?? [];
  if (type === undefined) return undefined;
  const pairs = words(options).map((option): [string, string] => [
    option.split('=')[0] ?? '',
    option.replace(/^[^=]*=?/, ''),
  ]);
  return { type, options: new Map(pairs), uri, dist, comps: words(comps), disabled: hash !== undefined, comment };
}

export function formatLine({ type, options, uri, dist, comps, disabled, comment }: AptSource): string {
  const pairs = [...options].flatMap(([key, value]) => (isArmored(value) ? [] : `${key}=${value}`));
  const bracket = pairs.length > 0 ? `[${pairs.join(' ')}]` : '';
  return [disabled ? '#' : '', type, bracket, uri, dist, ...comps, comment].filter(Boolean).join(' ');
}

/** Refuses what apt could not read back, since one bad line stops it altogether. */
export function checkedSource(source: AptSource): AptSource {
  const line = formatLine(source);
  const isFlat = source.dist.endsWith('/');
  if (/[\n\r]/.test(line) || !parseLine(line) || isFlat !== (source.comps.length === 0)) {
    throw new ExecutionError(`${JSON.stringify(withoutCredentials(line))} is not a valid line of a sources list`);
  }
  return source;
}

function parseParagraph(text: string): AptSource[] {
  const found = text.replace(/^#[^\n]*\n?/gm, '').matchAll(FIELD);
  const fields = new Map([...found].map(([, key = '', value = '']) => [key.toLowerCase(), value.trim()]));
  const optionName = (field: string): string =>
    [...OPTION_FIELDS].find(([, spelled]) => spelled.toLowerCase() === field)?.[0] ?? field;
  const others = [...fields].filter(([key]) => !OWN_FIELDS.includes(key) && !key.startsWith('x-'));
  const shared = {
    options: new Map(
      others.map(([key, value]) => [optionName(key), isArmored(value) ? value : words(value).join(',')]),
    ),
    comps: words(fields.get('components')),
    disabled: /^(no|false)$/i.test(fields.get('enabled') ?? ''),
    comment: '',
  };
  return words(fields.get('types')).flatMap((type) =>
    words(fields.get('uris')).flatMap((uri) =>
      words(fields.get('suites')).map((dist) => ({ ...shared, type, uri, dist })),
    ),
  );
}

/** Each field's line, by its name in lower case. */
function fieldsOf({ type, options, uri, dist, comps, disabled }: AptSource): Map<string, string> {
  const fieldName = (option: string): string =>
    OPTION_FIELDS.get(option) ?? option.replace(/\b\w/g, (letter) => letter.toUpperCase());
  const fields = [
    ['Types', type],
    ['URIs', uri],
    ['Suites', dist],
    ['Components', comps.join(' ')],
    ...[...options].map(([key, value]) => [fieldName(key), value.replaceAll(',', ' ')]),
    ['Enabled', disabled ? 'no' : ''],
  ];
  return new Map(fields.flatMap(([key = '', value]) => (value ? [[key.toLowerCase(), `${key}: ${value}`]] : [])));
}

/** Rewrites only the fields that change, so that comments, keys and unknown fields keep their text. */
function editedParagraph(text: string, old: AptSource, wanted: AptSource): string {
  const [before, after, ending] = [fieldsOf(old), fieldsOf(wanted), endingOf(text)];
  const added = new Map(after);
  const kept = `${text}\n`.replace(FIELD, (whole, name: string) => {
    const key = name.toLowerCase();
    added.delete(key);
    if (before.get(key) === after.get(key)) return whole;
    return after.has(key) ? after.get(key) + ending : '';
  });
  return (kept + [...added.values()].map((line) => line + ending).join('')).replace(/\n$/, '');
}

function hasParagraphs(path: string): boolean {
  return path.endsWith('.sources');
}

export function blockFor(path: string, source: AptSource): Block {
  return {
    text: hasParagraphs(path) ? [...fieldsOf(source).values()].join('\n') : formatLine(source),
    sources: [source],
  };
}

export function editedBlock(path: string, { text, sources: [old] }: Block, source: AptSource): Block {
  return old && hasParagraphs(path)
    ? { text: editedParagraph(text, old, source), sources: [source] }
    : blockFor(path, source);
}

export function parseBlocks(path: string, contents: string): Block[] {
  if (contents === '') return [];
  const texts = contents.replace(/\n$/, '').split(hasParagraphs(path) ? /\n[ \t\r]*\n/ : '\n');
  return texts.map((text) => ({
    text,
    sources: hasParagraphs(path) ? parseParagraph(text) : [parseLine(text) ?? []].flat(),
  }));
}

export function formatBlocks(path: string, blocks: readonly Block[]): string {
  return blocks.map(({ text }) => `${text}\n`).join(hasParagraphs(path) ? '\n' : '');
}

/** Whether two entries are about the same repository, whatever their options. */
export function isSameRepository(a: AptSource, b: AptSource): boolean {
  // Launchpad serves its archives under two names.
  const place = ({ uri }: AptSource): string =>
    uri.replace(/\/+$/, '').replace(/^https?:\/\/ppa\.launchpad(content)?\.net\//, 'ppa:');
  const overlaps = a.comps.length === 0 || b.comps.length === 0 || a.comps.some((comp) => b.comps.includes(comp));
  return a.type === b.type && place(a) === place(b) && a.dist === b.dist && overlaps;
}

export function isEquivalent(a: AptSource, b: AptSource): boolean {
  const essence = ({ uri, options, comps, disabled }: AptSource): string =>
    JSON.stringify([uri, [...options].sort(), comps.toSorted(), disabled]);
  return isSameRepository(a, b) && essence(a) === essence(b);
}
