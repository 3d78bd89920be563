import { isDict, isList, str, type Value } from '@muster/values';
import { fail } from '../errors.ts';
import { plainOf } from '../python/convert.ts';
import type { Datum } from '../python/datum.ts';

const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

function escapeXml(value: Value): string {
  return str(value).replace(/[&<>"]/g, (character) => ESCAPES[character] ?? character);
}

function nameOf(key: Value): string {
  return /^[A-Za-z_\xc0-\uffff][\w.:\xb7-\uffff-]*$/.test(str(key)) ? str(key) : fail('a key is not a valid XML name');
}

/** A list repeats the element. In a dict, scalars are attributes and the other members are children. */
function elements(key: Value, content: Value, margin: string): string[] {
  if (isList(content)) return content.flatMap((item) => elements(key, item, margin));
  const name = nameOf(key);
  if (content === null) return fail('None has no XML form');
  if (!isDict(content))
    return [content === '' ? `${margin}<${name}/>` : `${margin}<${name}>${escapeXml(content)}</${name}>`];
  let opening = name;
  const children: string[][] = [];
  for (const [member, value] of content) {
    if (isList(value) || isDict(value)) children.push(elements(member, value, `${margin} `));
    else opening += ` ${nameOf(member)}="${escapeXml(value)}"`;
  }
  const lines = children.flat();
  return lines.length === 0 ? [`${margin}<${opening}/>`] : [`${margin}<${opening}>`, ...lines, `${margin}</${name}>`];
}

/** The `xml` filter. A document has one root, so of several keys the last is used, as in Salt. */
export function toXml(value: Datum): string {
  const plain = plainOf(value);
  const [key, content] = (isDict(plain) ? [...plain].at(-1) : undefined) ?? [];
  if (key === undefined || content === undefined || isList(content))
    return fail('xml takes a dict of one root element');
  return ['<?xml version="1.0" ?>', ...elements(key, content, ''), ''].join('\n');
}
