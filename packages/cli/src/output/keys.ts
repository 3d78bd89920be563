import { isDict, isList, type Value } from '@muster/values';
import type { Color } from './colors.ts';
import { nested } from './nested.ts';
import type { Style } from './style.ts';
import { shown, sortedEntries } from './text.ts';

const GROUPS = new Map<Value, { title: string; heading: Color; entry: Color }>([
  ['local', { title: 'Local Keys:', heading: 'lightMagenta', entry: 'magenta' }],
  ['minions', { title: 'Accepted Keys:', heading: 'lightGreen', entry: 'green' }],
  ['minions_denied', { title: 'Denied Keys:', heading: 'lightMagenta', entry: 'magenta' }],
  ['minions_pre', { title: 'Unaccepted Keys:', heading: 'lightRed', entry: 'red' }],
  ['minions_rejected', { title: 'Rejected Keys:', heading: 'lightBlue', entry: 'blue' }],
]);

function entryLines(keys: Value): string[] {
  if (isDict(keys)) return sortedEntries(keys).map(([id, detail]) => `${shown(id)}:  ${shown(detail)}`);
  return isList(keys) ? keys.map(shown) : [shown(keys)];
}

/** The layout of `salt-key`: groups of ids, or of ids with their keys or fingerprints. */
export function keys(data: Value, style: Style): string {
  if (!isDict(data) || ![...data.keys()].every((name) => GROUPS.has(name))) return nested(data, style);
  const pad = ' '.repeat(typeof style.indent === 'number' ? Math.max(style.indent, 0) : 0);
  return [...GROUPS]
    .filter(([name]) => data.has(name))
    .flatMap(([name, { title, heading, entry }]) => [
      pad + style.paint(heading, title),
      ...entryLines(data.get(name) ?? []).map((line) => pad + style.paint(entry, line)),
    ])
    .join('\n');
}
