import { MASK } from '@muster/config';
import { isDict, isList, type Value } from '@muster/values';
import { isSecretName } from './marks.ts';
import { withEntries, withItems } from './values.ts';

/** `NAME=`, `--NAME ` and a header's `NAME: `. */
const NAMING = /(?<![\w.-])(?:--([\w.-]{1,100}) +(?!-)|([\w.-]{1,100})(?:=|: (?:Bearer |Basic )?))/g;
/** One word of a shell. It ends where the next command could begin. */
const WORD = /'[^'\n]{1,4096}'(?!\w)|"[^"$`\n]{1,4096}"(?!\w)|[^\s'"$`;&|<>()]+/y;

function maskLine(line: string): string {
  let [shown, end] = ['', 0];
  for (const { 0: naming, 1: option, 2: name, index } of line.matchAll(NAMING)) {
    if (index < end || !isSecretName(option ?? name ?? '')) continue;
    WORD.lastIndex = index + naming.length;
    if (!WORD.test(line)) continue;
    shown += line.slice(end, index + naming.length) + MASK;
    end = WORD.lastIndex;
  }
  return shown + line.slice(end);
}

/** Masks what follows a secret's name inside a text, as in `mysql --password=x`. It is a guess, and may mask too much. */
export function maskCommandLines(value: Value): Value {
  if (isDict(value)) return withEntries(value, (key, member) => [key, maskCommandLines(member)]);
  if (isList(value)) return withItems(value, maskCommandLines);
  return typeof value === 'string' ? maskLine(value) : value;
}
