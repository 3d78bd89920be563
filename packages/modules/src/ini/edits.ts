import { readTextIfAny } from '@muster/host';
import { encoding } from '@muster/runtime';
import { type Dict, dict, isDict, isTruthy, type Schema, str, t, type Value } from '@muster/values';
import { type Edit, editOf } from '../file/index.ts';
import { IniFile, TOP } from './ini-file.ts';

export const iniFormat = {
  separator: t.text.refined('text that is not empty', (text) => text || undefined).default('='),
  encoding,
};

export const iniSections: Schema<Dict> = t
  .custom('a dictionary', (value) => (isDict(value) ? value : isTruthy(value) ? undefined : dict()))
  .default(dict());

export interface IniFormat {
  readonly separator: string;
  readonly encoding: string | undefined;
  readonly no_spaces?: boolean;
}

/** A file that does not exist reads as an empty one. */
export function readIni(path: string, format: IniFormat): IniFile {
  return new IniFile(readTextIfAny(path, format).text, format.separator);
}

/** Gives what `change` gives, and the edit that stores its work. */
export function editIni<T>(path: string, format: IniFormat, change: (ini: IniFile) => T): [T, Edit] {
  const before = readTextIfAny(path, format);
  const ini = new IniFile(before.text, format.separator);
  const unchanged = ini.text(format.no_spaces);
  const outcome = change(ini);
  const after = ini.text(format.no_spaces);
  // A file is not respaced unless something in it changes.
  return [outcome, editOf(path, before, after === unchanged ? before.text : after, {})];
}

const transition = (before: Value, after: Value): Dict => dict({ before, after });

/** Further lines are indented, or they would be read back as options of their own. */
const optionText = (value: Value): string =>
  str(value)
    .trimEnd()
    .replace(/\n+(?![ \t])/g, '\n ');

function setSection(ini: IniFile, section: string, wanted: Dict, isStrict: boolean): Dict {
  const changes: Dict = new Map();
  const present = ini.options(section);
  const texts = new Map([...wanted].map(([key, value]) => [str(key), optionText(value)]));
  for (const [key, value] of texts) {
    if (present.get(key) === value.trim()) continue;
    ini.set(section, key, value);
    changes.set(key, transition(present.get(key) ?? null, value));
  }
  for (const [key, value] of isStrict ? present : []) {
    if (texts.has(key)) continue;
    ini.remove(section, key);
    changes.set(key, transition(value, null));
  }
  return changes;
}

/** Sets options, and gives what changed. A value that is no dictionary is an option above the first section. */
export function setOptions(ini: IniFile, sections: Dict, isStrict = false): Dict {
  const changes = setSection(ini, TOP, new Map([...sections].filter(([, value]) => !isDict(value))), isStrict);
  for (const [key, options] of sections) {
    if (!isDict(options)) continue;
    const section = str(key);
    const isNew = !ini.has(section);
    ini.addSection(section);
    const changed = setSection(ini, section, options, isStrict);
    if (isNew) changes.set(section, transition(null, new Map(ini.options(section))));
    else if (changed.size > 0) changes.set(section, changed);
  }
  const named = [...sections.keys()].map(str);
  for (const section of isStrict ? ini.sectionNames().filter((name) => !named.includes(name)) : []) {
    changes.set(section, transition(new Map(ini.options(section)), null));
    ini.removeSection(section);
  }
  return changes;
}
