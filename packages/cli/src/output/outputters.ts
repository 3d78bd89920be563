import { dumpJson, dumpYaml, isDict, isList, str, type Value } from '@muster/values';
import { drift } from './drift.ts';
import { grouped } from './grouped.ts';
import { highstate } from './highstate.ts';
import { keys } from './keys.ts';
import { nested } from './nested.ts';
import { pprint } from './pprint.ts';
import { profile } from './profile.ts';
import type { Outputter, Style } from './style.ts';
import { survey } from './survey.ts';
import { table } from './table.ts';
import { printable, shown, shownLines, sortedEntries } from './text.ts';

export function json(data: Value, { indent = 4 }: Pick<Style, 'indent'>): string {
  const layout = indent === 'pretty' ? { indent: 4, sortKeys: true } : { indent: indent < 0 ? undefined : indent };
  // JSON may carry DEL and the 8-bit controls bare, and terminals obey some of them.
  return dumpJson(data, { ...layout, ensureAscii: false }).replace(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

function yaml(data: Value, { indent }: Style): string {
  if (typeof indent !== 'number' || indent === 0) return dumpYaml(data, { flow: false });
  return dumpYaml(data, indent < 0 ? { flow: true } : { flow: false, indent });
}

function txt(data: Value, style: Style): string {
  if (!isDict(data)) return typeof data === 'string' ? shown(data) : pprint(data, { ...style, indent: undefined });
  return [...data].flatMap(([id, value]) => shownLines(value).map((line) => `${shown(id)}: ${line}`)).join('\n');
}

function valuesOnly(data: Value): string {
  const values = isDict(data) ? [...data.values()] : [data];
  return values.flatMap((value) => (isList(value) ? value : [value]).map(shown)).join('\n');
}

/** Shows only text, in red: the layout for minions that did not return. */
function noReturn(data: Value, style: Style, pad = ''): string {
  if (typeof data === 'string') {
    return shownLines(data)
      .map((line) => style.paint('red', pad + line))
      .join('\n');
  }
  if (!isDict(data)) return '';
  return sortedEntries(data)
    .flatMap(([key, member]) => [`${pad}${style.paint('cyan', shown(key))}:`, noReturn(member, style, `${pad}    `)])
    .filter((part) => part !== '')
    .join('\n');
}

export const OUTPUTTERS: ReadonlyMap<string, Outputter> = new Map<string, Outputter>([
  ['nested', nested],
  ['highstate', highstate],
  ['grouped', grouped],
  ['json', json],
  ['jsonl', (data) => (isList(data) ? data : [data]).map((item) => json(item, { indent: -1 })).join('\n')],
  ['yaml', yaml],
  ['txt', txt],
  ['text', txt],
  ['raw', (data) => printable(str(data))],
  ['pprint', pprint],
  ['table', table],
  ['profile', profile],
  ['key', keys],
  ['survey', survey],
  ['drift', drift],
  ['newline_values_only', valuesOnly],
  ['no_return', noReturn],
  ['quiet', () => ''],
]);
