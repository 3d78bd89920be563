// An extension is written as in OpenSSL's configuration, such as `critical, CA:true`, or as a list or a dictionary.
import type { KeyObject } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { isDict, isList, isSwitchedOn, type Plain, str, type Value } from '@muster/values';
import type { Extension, Name } from '@peculiar/asn1-x509';
import { OID } from '../names.ts';

/** The certificate that signs, which for a self-signed one is that one. */
export interface Authority {
  readonly key: KeyObject;
  /** Its own issuer and serial number, by which others refer to it. */
  readonly issuer: Name;
  readonly serial: ArrayBuffer;
  readonly extensions: readonly Extension[];
}

export interface Parties {
  readonly subjectKey?: KeyObject;
  readonly authority?: Authority;
}

export interface Kind {
  readonly oid: string;
  /** Its name in `changes`, where that is not the argument's. */
  readonly title?: string;
  /** Its name in the first x509 module. */
  readonly older?: string;
  /** Gives an object of the schema library. `items` is without the word `critical`. */
  build(items: Value[], parties: Parties): unknown;
  show(der: ArrayBuffer): Record<string, Plain>;
}

export function itemsOf(given: Value): { critical: boolean; items: Value[] } {
  if (isDict(given)) {
    const items = [...given].filter(([key]) => key !== 'critical').map((entry) => new Map([entry]));
    return { critical: isSwitchedOn(given.get('critical')), items };
  }
  const all = isList(given)
    ? given
    : str(given)
        .replace(/^\s*critical\s+(?!,)/, 'critical,')
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean);
  return { critical: all.includes('critical'), items: all.filter((item) => item !== 'critical') };
}

/** Each item as a key and a value, from `key:value`, a key alone, or a dictionary. */
export function pairsOf(items: readonly Value[], separator = ':'): [string, Value][] {
  return items.flatMap((item): [string, Value][] => {
    if (isDict(item)) return [...item].map(([key, value]) => [str(key), value]);
    const [key = '', ...rest] = str(item).split(separator);
    return [[key.trim(), rest.length > 0 ? rest.join(separator).trim() : null]];
  });
}

export const listed = (value: Value | undefined): Value[] => (isList(value) ? value : value ? [value] : []);

/** The settings by name, in whatever case they are written. One that is not among `names` is an error. */
export function settingsOf<const Key extends string>(items: readonly Value[], names: readonly Key[]) {
  const settings: Partial<Record<Key, Value>> = {};
  for (const [key, value] of pairsOf(items)) {
    const name = names.find((each) => each.toLowerCase() === key.toLowerCase());
    if (name === undefined) throw new ExecutionError(`'${key}' is not one of ${names.join(', ')}`);
    settings[name] = value;
  }
  return settings;
}

/** The place of a word in a list of them. */
export function placeIn(words: readonly string[], word: Value): number {
  const place = word === '' ? -1 : words.indexOf(str(word));
  if (place < 0) throw new ExecutionError(`'${str(word)}' is not one of ${words.filter(Boolean).join(', ')}`);
  return place;
}

/** A bit for each word. Real policies part some with blanks alone. */
export function bitsOf(words: readonly string[], items: readonly Value[]): number {
  const given = pairsOf(items).filter(([, value]) => value === null || isSwitchedOn(value));
  return given.flatMap(([key]) => key.split(/\s+/)).reduce((bits, word) => bits | (1 << placeIn(words, word)), 0);
}

export const wordsIn = (words: readonly string[], bits: number): string[] =>
  words.filter((_, place) => bits & (1 << place));

export function oidOf(names: Readonly<Record<string, string>>, word: Value): string {
  const text = str(word);
  const oid = Object.hasOwn(names, text) ? names[text] : OID.test(text) ? text : undefined;
  if (!oid)
    throw new ExecutionError(`'${text}' is not ${[...Object.keys(names), 'an object identifier'].join(' or ')}`);
  return oid;
}

export const nameOfOid = (names: Readonly<Record<string, string>>, oid: string): string =>
  Object.keys(names).find((name) => names[name] === oid) ?? oid;

export function wholeNumber(value: Value | undefined): bigint {
  if (!/^\d{1,48}$/.test(str(value ?? null))) throw new ExecutionError(`'${str(value ?? null)}' is not a whole number`);
  return BigInt(str(value ?? null));
}
