import { type Dict, isDict, isList, type Schema, SchemaError, str, t, type Value } from '@muster/values';
import { LOG_LEVELS, logLevelNamed } from './log-levels.ts';
import { HIGHEST_PORT, splitAddress } from './master-address.ts';
import { engineEntries, returnersIn } from './plugins.ts';

/** A little short of where Node's timers overflow and fire at once. */
const LONGEST_WAIT_SECONDS = 2_000_000;

/** Generated files often quote their numbers, and Salt lets most of those through. */
function numeric(expects: string, fits: (value: number) => boolean): Schema<number> {
  return t.custom(expects, (value) => {
    const isQuoted = typeof value === 'string' && /^-?\d+(?:\.\d+)?$/.test(value);
    const number = isQuoted ? Number(value) : t.number.traits.convert(value);
    return number !== undefined && fits(number) ? number : undefined;
  });
}

function wholeNumber(least: number, most?: number): Schema<number> {
  const expects = most === undefined ? `a whole number, ${least} or more` : `a whole number from ${least} to ${most}`;
  return numeric(expects, (value) => Number.isSafeInteger(value) && value >= least && value <= (most ?? value));
}

const nonEmptyText = t.text.refined('text', (text) => (text === '' || text.includes('\0') ? undefined : text));
const path = t.custom('a path', (value) =>
  typeof value === 'boolean' ? undefined : nonEmptyText.traits.convert(value),
);

function oneOrMany<T>(item: Schema<T>, value: Value): T[] {
  return isList(value) ? t.list(item).read(value) : [item.read(value)];
}

const address = t.text.refined('a host, host:port or [IPv6]:port', (text) => (splitAddress(text) ? text : undefined));

function readRoots(value: Value): Map<string, string[]> | undefined {
  if (!isDict(value)) return undefined;
  const folders = t.custom('a list of folders', (member) => oneOrMany(path, member)).default([]);
  return new Map(Array.from(value, ([name, member]) => [str(name), folders.readAt(str(name), member)]));
}

/** Salt also takes nodegroups as a list of one-key dictionaries. */
function readNodegroups(value: Value): Dict | undefined {
  const parts = isList(value) ? value : [value];
  if (!parts.every(isDict)) return undefined;
  const groups: Dict = new Map();
  for (const [name, definition] of parts.flatMap((part) => [...part])) {
    if (isDict(definition)) throw new SchemaError('must be a compound target or a list', [str(name)]);
    groups.set(str(name), definition);
  }
  return groups;
}

function readConditions(value: Value): Map<string, string[]> | undefined {
  if (!isDict(value)) return undefined;
  const targets = t.custom('a compound target or a list of them', (member) => oneOrMany(nonEmptyText, member));
  return new Map(Array.from(value, ([name, member]) => [str(name), targets.readAt(str(name), member)]));
}

/** Each key with its renderer, or None for the default one. */
function readEncryptedKeys(value: Value): Dict | undefined {
  if (!isList(value) && !isDict(value)) return undefined;
  const entries = [value].flat().flatMap((entry): [Value, Value][] => (isDict(entry) ? [...entry] : [[entry, null]]));
  const renderer = nonEmptyText.optional();
  return new Map(
    entries.map(([key, name]) => [nonEmptyText.read(key), renderer.readAt(str(key), name || null) ?? null]),
  );
}

/** The kinds of value that options take. */
export const kind = {
  text: nonEmptyText,
  path,
  paths: t.custom('a path or a list of paths', (value) => oneOrMany(path, value)),
  flag: t.custom('True or False', (value) =>
    value === 0 || value === 1 ? value === 1 : t.boolean.traits.convert(value),
  ),
  wholeNumber,
  port: wholeNumber(1, HIGHEST_PORT),
  portOrAny: wholeNumber(0, HIGHEST_PORT),
  amount: numeric('a number, 0 or more', (value) => value >= 0),
  size: numeric('a number above 0', (value) => value > 0),
  wait: numeric(`from 0 to ${LONGEST_WAIT_SECONDS} seconds`, (value) => value >= 0 && value <= LONGEST_WAIT_SECONDS),
  interval: numeric(
    `a number of seconds above 0 and up to ${LONGEST_WAIT_SECONDS}`,
    (value) => value > 0 && value <= LONGEST_WAIT_SECONDS,
  ),
  minutes: numeric('from 0 to 30000 minutes', (value) => value >= 0 && value <= 30_000),
  logLevel: t.string.refined(`one of ${LOG_LEVELS.join(', ')}`, logLevelNamed),
  minionId: t.text.refined('a name without slashes or control characters', (id) =>
    /^[ -.0-[\]-~\xa0-\uffff]+$/.test(id) && id !== '.' && id !== '..' ? id : undefined,
  ),
  masters: t.custom('a host or a list of hosts', (value) => {
    const hosts = typeof value === 'string' && value.includes(',') ? value.split(',').map((one) => one.trim()) : value;
    return isDict(hosts) || (isList(hosts) && hosts.length === 0) ? undefined : oneOrMany(address, hosts);
  }),
  roots: t.custom('a dictionary of environments, each with a list of folders', readRoots),
  conditions: t.custom('a dictionary of states, each with compound targets', readConditions),
  encryptedKeys: t.custom('a list of pillar keys, each with an optional renderer', readEncryptedKeys),
  returners: t.custom('a returner or a list of them', returnersIn),
  globs: t.custom('a list of globs', (value) => oneOrMany(nonEmptyText, value)),
  engines: t.custom('a list of engines', (value) => engineEntries(value) && value),
  nodegroups: t.custom('a dictionary of names and targets', readNodegroups),
};
