// At each Tab the shell passes its command line to `muster completion`. `line.ts` splits the line into words, and this
// file works out from the command's own option table and usage line what may come next: an option, its value, a
// minion's id, a function or a path.
import { homedir } from 'node:os';
import { KEY_STATES, type KeyState } from '@muster/protocol';
import type { CommandSpec } from '../options/parse.ts';
import { findLong, longName } from '../options/spelling.ts';
import type { OptionTable } from '../options/table.ts';
import { TARGET_OPTIONS } from '../options/target.ts';
import { OUTPUTTERS } from '../output/outputters.ts';
import { functionNames, minionIds, nodegroupNames } from './names.ts';

/** Whole words, or a kind of path for the shell to find. */
export type Offer = readonly string[] | 'files' | 'folders';

type Spec = CommandSpec<OptionTable>;

/** The words before the cursor, with options by their keys in the table. */
interface Typed {
  readonly options: Map<string, string>;
  readonly words: string[];
  /** The option whose value comes next. */
  awaited?: string;
  optionsEnded?: boolean;
}

function keyOf(name: string, table: OptionTable): string | undefined {
  const rows = Object.values(table);
  const row = name.startsWith('--') ? findLong(name, rows) : rows.find(({ names }) => names.includes(name));
  return Object.keys(table).find((key) => table[key] === row);
}

/** Each option in a word such as `--out=json` or `-vt5`, with the value that is joined to it. */
function optionsIn(word: string, table: OptionTable): { key: string; value: string | undefined }[] {
  const [, name = '', value] = /^(--[^=]*)(?:=(.*))?$/s.exec(word) ?? /^(-.)(.+)?$/s.exec(word) ?? [];
  const key = keyOf(name, table);
  if (key === undefined) return [];
  const isGroup = !name.startsWith('--') && value !== undefined && !table[key]?.placeholder;
  return isGroup ? [{ key, value: undefined }, ...optionsIn(`-${value}`, table)] : [{ key, value }];
}

function readTyped(before: readonly string[], table: OptionTable): Typed {
  const typed: Typed = { options: new Map(), words: [] };
  for (const word of before) {
    if (typed.awaited) {
      typed.options.set(typed.awaited, word);
      typed.awaited = undefined;
    } else if (typed.optionsEnded || !word.startsWith('-')) typed.words.push(word);
    else if (word === '--') typed.optionsEnded = true;
    else {
      for (const { key, value } of optionsIn(word, table)) {
        typed.options.set(key, value ?? '');
        if (value === undefined && table[key]?.placeholder) typed.awaited = key;
      }
    }
  }
  return typed;
}

function configDirOf({ options }: Typed): string | undefined {
  return options.get('configDir')?.replace(/^~(?=\/|$)/, homedir);
}

function afterLastComma(current: string, names: readonly string[]): string[] {
  return names.map((name) => current.slice(0, current.lastIndexOf(',') + 1) + name);
}

/** The keys that this option of salt-key would act on. */
function keyStatesFor(key: string, { options }: Typed): readonly KeyState[] {
  if (key !== 'accept' && key !== 'reject') return KEY_STATES;
  const [widening, decided] =
    key === 'accept' ? ['includeRejected', 'rejected' as const] : ['includeAccepted', 'accepted' as const];
  return [
    'pending',
    ...(options.has(widening) || options.has('includeAll') ? [decided] : []),
    ...(options.has('includeDenied') ? ['denied' as const] : []),
  ];
}

function pathOffer(placeholder: string): Offer {
  if (/DIR|FOLDER/.test(placeholder)) return 'folders';
  return /FILE|PATH|SOURCE/.test(placeholder) ? 'files' : [];
}

async function valueOffer(key: string, current: string, { options }: Spec, typed: Typed): Promise<Offer> {
  const { placeholder = '', read } = options[key] ?? {};
  if (read?.choices) return read.choices;
  if (key === 'out') return [...OUTPUTTERS.keys()];
  if (placeholder === 'GLOBS')
    return afterLastComma(current, await minionIds(configDirOf(typed), keyStatesFor(key, typed)));
  return pathOffer(placeholder);
}

async function targetOffer(current: string, typed: Typed): Promise<Offer> {
  const type = Object.keys(TARGET_OPTIONS).find((key) => key !== 'delimiter' && typed.options.has(key));
  if (type === 'nodegroup') return nodegroupNames(configDirOf(typed));
  if (type !== undefined && type !== 'list') return [];
  const ids = await minionIds(configDirOf(typed), ['accepted']);
  return type === 'list' ? afterLastComma(current, ids) : ids;
}

/** The usage line says what belongs in each place. */
async function argumentOffer(current: string, { name, usage }: Spec, typed: Typed): Promise<Offer> {
  const places = usage.replace(/--\S+ \S+|\[options\]/g, '').match(/[^\s'[\]]+/g) ?? [];
  const place = places.find((each, index) => index === typed.words.length || each.endsWith('...')) ?? '';
  // Beside --doc, `salt` takes a function in place of its target.
  if (place === 'FUNCTION' || (place === 'TARGET' && typed.options.has('doc')))
    return afterLastComma(current, functionNames(name));
  if (place === 'TARGET') return targetOffer(current, typed);
  return place.includes('|') ? place.split('|') : pathOffer(place);
}

/** What could stand in place of `current`, whether or not it begins like that. */
export async function offerFor(spec: Spec, before: readonly string[], current: string): Promise<Offer> {
  const typed = readTyped(before, spec.options);
  if (typed.awaited) return valueOffer(typed.awaited, current, spec, typed);
  if (typed.optionsEnded || !current.startsWith('-')) return argumentOffer(current, spec, typed);
  const [joined] = /^--[^=]+=/.test(current) ? optionsIn(current, spec.options) : [];
  if (joined?.value === undefined) {
    const shown = Object.values(spec.options).filter(({ help }) => help !== undefined);
    return shown.flatMap((row) => row.names.filter((name) => name === longName(row) || !name.startsWith('--')));
  }
  const offer = await valueOffer(joined.key, joined.value, spec, typed);
  const start = current.slice(0, current.indexOf('=') + 1);
  return typeof offer === 'string' ? offer : offer.map((value) => start + value);
}
