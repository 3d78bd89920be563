import { fail } from '../errors.ts';
import { asBytes, asMapping, asText, escaped, textOf } from '../python/convert.ts';
import { type Datum, isMapping, iterableOf, listOf, Markup, truth, Undefined, unmarked } from '../python/datum.ts';
import { entryOf, type Natives, native } from '../python/native.ts';
import { escapeHtml, strip } from '../python/text.ts';
import { linkify } from './links.ts';

const ENTITIES: Readonly<Record<string, string>> = {
  amp: '&',
  AMP: '&',
  LT: '<',
  GT: '>',
  QUOT: '"',
  lt: '<',
  gt: '>',
  quot: '"',
  apos: "'",
  nbsp: '\xa0',
  copy: '©',
  reg: '®',
  laquo: '«',
  raquo: '»',
  ndash: '–',
  mdash: '—',
  hellip: '…',
};

function withoutTags(value: Datum): string {
  const text = textOf(value)
    .replace(/<!--[\s\S]*?-->/g, '')
    .replace(/<[^>]*>/g, '');
  return strip(text)
    .replace(/\s+/g, ' ')
    .replace(/&(?:#(\d+|x[\da-f]+)|(\w+));/gi, (whole, number?: string, name = '') => {
      if (number === undefined) return entryOf(ENTITIES, name) ?? whole;
      const code = Number(`0${number}`);
      return code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : '\ufffd';
    });
}

function percentEncoded(value: Datum, isQuery: boolean): string {
  const bytes = asBytes(value instanceof Uint8Array ? value : textOf(value)).toString('latin1');
  return bytes.replace(isQuery ? /[^\w.~-]/g : /[^\w.~/-]/g, (byte) =>
    isQuery && byte === ' ' ? '+' : `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

/** A dict or a list of pairs becomes a query string. */
function urlEncoded(value: Datum): string {
  if (typeof unmarked(value) === 'string' || !iterableOf(value)) return percentEncoded(value, false);
  const pairs = isMapping(value) ? [...value] : listOf(value).map(listOf);
  if (pairs.some((pair) => pair.length !== 2)) fail('urlencode takes text, a dict or a list of pairs');
  return pairs.map((pair) => pair.map((part) => percentEncoded(part, true)).join('=')).join('&');
}

function attributesOf(mapping: Datum, startsWithSpace: Datum = true): string {
  const attributes = Array.from(asMapping(mapping)).flatMap(([name, value]) => {
    if (value === null || value instanceof Undefined) return [];
    if (/[\s/>=]/.test(asText(name))) fail("an attribute's name cannot have a space, '/', '>' or '='");
    return `${escaped(name).value}="${escaped(value).value}"`;
  });
  return (truth(startsWithSpace) && attributes.length > 0 ? ' ' : '') + attributes.join(' ');
}

const escaping = native('value', escaped);

export const HTML_FILTERS: Natives = {
  escape: escaping,
  e: escaping,
  forceescape: native('value', (value) => new Markup(escapeHtml(textOf(value)))),
  safe: native('value', (value) => new Markup(textOf(value))),
  striptags: native('value', withoutTags),
  urlencode: native('value', urlEncoded),
  urlize: native('value trim_url_limit? nofollow? target? rel? extra_schemes?', linkify),
  xmlattr: native('d autospace?', attributesOf),
};
