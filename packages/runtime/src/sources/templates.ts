import { isUtf8 } from 'node:buffer';
import { realpathSync } from 'node:fs';
import {
  type Coding,
  ExecutionError,
  encodeText,
  endingOf,
  isBinary,
  isPlainUtf8,
  lookThrough,
  markedEncoding,
  placeOf,
  type StoredText,
  storedText,
  withEnding,
  withoutCredentials,
} from '@muster/host';
import { type Dict, dict, type Fields, type InferFields, type Plain, t, type Value } from '@muster/values';
import type { Observer, StateObserver } from '../context.ts';
import { blankable, flag } from '../parameters/common.ts';
import { optionalText, texts, verifySsl } from '../parameters/files.ts';
import { renderText } from '../rendering/render.ts';
import { accumulatedFor } from './accumulators.ts';
import { openSource, type SourceFile, sourceList } from './contents.ts';

export const templating = {
  template: optionalText.about('The engine that renders the source: jinja.'),
  context: blankable(t.dict).about('Variables for the template, which override defaults.'),
  defaults: blankable(t.dict).about('Variables for the template.'),
};

export const verification = {
  source_hash: optionalText.about('The checksum of a download, or the address of a file that lists it.'),
  source_hash_name: optionalText.about('The name to look for in the file of checksums.'),
  skip_verify: flag.default(false).about('Accepts a download without a checksum.'),
  use_etag: flag.default(false).about('Accepts a download without a checksum, and fetches it on every run.'),
  verify_ssl: verifySsl,
  proxy: optionalText.about("The proxy for downloads, in place of the minion's."),
};

export interface Templating {
  readonly template: string | undefined;
  readonly context: Dict | undefined;
  readonly defaults: Dict | undefined;
}

/** What a state's template sees besides Salt's globals. */
export function templateVariables(
  { defaults, context: given }: Templating,
  context: StateObserver,
  own: Record<string, Plain | undefined> = {},
): Dict {
  const accumulator = typeof own.name === 'string' ? accumulatedFor(context, own.name) : undefined;
  return new Map([...dict({ ...own, accumulator }), ...(defaults ?? []), ...(given ?? [])]);
}

/** Arguments that a state does not know reach its template as variables, and some trees rely on that. */
export function strayArguments({ low }: StateObserver, params: Fields): Record<string, Value> {
  const isOwn = (key: string): boolean => Object.hasOwn(params, key) && key !== 'file_mode';
  const isStray = (key: string): boolean => !isOwn(key) && !/^(__|(state|fun|saltenv)$)/.test(key);
  return Object.fromEntries([...low].filter(([key]) => typeof key === 'string' && isStray(key)));
}

export interface TemplateUse extends Coding {
  readonly engine: string;
  readonly variables: Dict | undefined;
  /** By default, the state's. */
  readonly saltenv?: string | undefined;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what text does not hold
const CONTROL_CHARACTER = /[\0-\x08\x0e-\x1a\x1c-\x1f]/;

const isPlainText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);

/** The text of a source that is not plain UTF-8, or nothing if it is to be copied as it is, like an image or a key store. */
function foreignTemplate(bytes: Buffer, coding: Coding): StoredText | undefined {
  const isNamed = coding.encoding !== undefined || markedEncoding(bytes) !== undefined;
  if (!isNamed && !isUtf8(bytes) && isBinary(bytes)) return undefined;
  const hasTags = (text: string): boolean => /\{[{%#]/.test(text);
  try {
    const stored = storedText(bytes, coding);
    return hasTags(stored.text) && (isUtf8(bytes) || !CONTROL_CHARACTER.test(stored.text)) ? stored : undefined;
  } catch (error) {
    if (isBinary(bytes) && !hasTags(bytes.toString('latin1').replaceAll('\0', ''))) return undefined;
    throw error;
  }
}

/** The text that `renderSource` renders, or nothing for a file that it copies. */
export function templateText(bytes: Buffer, coding: Coding): string | undefined {
  return isPlainText(bytes) ? bytes.toString() : foreignTemplate(bytes, coding)?.text;
}

/** What a template gives, in the encoding that is named, or else in its own. */
export async function renderSource(
  file: Pick<SourceFile, 'read' | 'tree'>,
  use: TemplateUse,
  context: Observer & { readonly saltenv?: string | undefined },
): Promise<Buffer> {
  const { engine, variables, encoding = 'utf-8', encoding_errors } = use;
  const bytes = await file.read();
  const render = (text: string): Promise<string> =>
    renderText(context, { text, engine, variables, path: file.tree?.path, saltenv: use.saltenv ?? context.saltenv });
  if (isPlainText(bytes)) {
    const text = await render(bytes.toString());
    return encodeText(isPlainUtf8(encoding) ? text : text.replace(/^\ufeff/, ''), encoding, encoding_errors);
  }
  const stored = foreignTemplate(bytes, use);
  if (!stored) return bytes;
  // Jinja turns CRLF into LF. Trees count on that only in UTF-8, since Salt renders nothing else.
  const text = withEnding(await render(stored.text), endingOf(stored.text));
  return use.encoding === undefined ? stored.encode(text) : encodeText(text, encoding, encoding_errors);
}

/** Rendering a file over itself would destroy the template. */
export async function refuseOwnSource(file: SourceFile, path: string, followLinks: boolean): Promise<void> {
  const original = await file.original();
  if (original === undefined || !lookThrough(path)) return;
  if (realpathSync.native(original) === (followLinks ? realpathSync.native(path) : placeOf(path))) {
    throw new ExecutionError(`${path} is its own template, which rendering would destroy`);
  }
}

/** For the states that put text from files into a part of another. */
export const textSources = {
  source: sourceList.default([]).about('A file that holds the text, or a list of which the first found is used.'),
  sources: texts.default([]).about('Several files, all of which are used.'),
  source_hashes: texts.default([]).about('The checksums of sources, in their order.'),
  ...verification,
  ...templating,
  template: t
    .custom('the name of an engine, or False', (value) => (value === false ? '' : t.string.traits.convert(value)))
    .default('jinja')
    .ifEmpty('')
    .about('The engine that renders the sources. With False, none does.'),
};

export async function sourcedTexts(
  args: InferFields<typeof textSources> & Coding & { readonly name: string },
  context: StateObserver,
): Promise<string[]> {
  const { name, source, sources, source_hashes, template } = args;
  if (source.length > 0 && sources.length > 0) throw new ExecutionError('source and sources exclude each other');
  const lists =
    source.length > 0 ? [source] : sources.map((each, index) => [{ source: each, hash: source_hashes[index] }]);
  const found: string[] = [];
  for (const candidates of lists) {
    const file = await openSource(context, candidates, { ...args, saltenv: context.saltenv });
    const variables = templateVariables(args, context, { name, source: file.source });
    const bytes = template ? await renderSource(file, { engine: template, variables }, context) : await file.read();
    const encoding = isPlainText(bytes) ? undefined : args.encoding;
    if (encoding === undefined && !markedEncoding(bytes) && bytes.includes(0)) {
      throw new ExecutionError(`${withoutCredentials(file.source)} is a binary file`);
    }
    found.push(storedText(bytes, { encoding }).text);
  }
  return found;
}
