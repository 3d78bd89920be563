import { anyPath } from '@muster/host';
import { defineState, flag, fromFile, type Plan, type PlanContext, planChange, type State } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { type Dict, isDict, isList, str, t, type Value } from '@muster/values';
import { editIni, type IniFormat, iniFormat, iniSections, setOptions } from './edits.ts';
import { type IniFile, TOP } from './ini-file.ts';

const common = { name: anyPath, ...iniFormat };

const namesIn = (value: Value): string[] =>
  (isDict(value) ? [...value.keys()] : isList(value) ? value : [value]).map(str);
const sectionNames = t.custom('a list of names', (value) => namesIn(value).filter(Boolean)).default([]);

function planIni(
  context: PlanContext,
  args: IniFormat & { readonly name: string },
  edit: (ini: IniFile) => Dict,
): Plan {
  const { name } = args;
  const [made, stored] = editIni(name, args, edit);
  const changes = fromFile(context, name, made);
  if (changes.size === 0) return unchanged(`${name} needs no change`);
  return planChange(
    { would: `${name} would be changed in: ${namesIn(changes).join(', ')}`, done: `${name} was changed` },
    { changes, apply: ({ host }) => stored.save(host) },
  );
}

function takeOptions(ini: IniFile, section: string, keys: readonly string[]): Dict {
  const taken: Dict = new Map();
  for (const key of keys) {
    const value = ini.remove(section, key);
    if (value !== undefined) taken.set(key, value);
  }
  return taken;
}

export function iniStates(): State[] {
  return [
    defineState({
      name: 'ini.options_present',
      previewsAside: true,
      summary: 'Make sure of some options in an INI file.',
      params: {
        ...common,
        sections: iniSections.about('Each section with its options. A plain value is an option above them.'),
        strict: flag.default(false).about('Removes all other sections and options.'),
        no_spaces: flag.default(false).about('Writes no spaces around the separator.'),
      },
      // With no sections at all, their data is more likely missing than the file meant to be emptied.
      plan: (args, context) =>
        planIni(context, args, (ini) => setOptions(ini, args.sections, args.strict && args.sections.size > 0)),
    }),
    defineState({
      name: 'ini.options_absent',
      previewsAside: true,
      summary: 'Make sure some options are not in an INI file.',
      params: {
        ...common,
        sections: iniSections.about('Each section with a list of options. A bare key is an option above them.'),
      },
      plan: (args, context) =>
        planIni(context, args, (ini) => {
          const changes: Dict = new Map();
          for (const [key, options] of args.sections) {
            const section = str(key);
            if (!ini.has(section)) for (const entry of takeOptions(ini, TOP, [section])) changes.set(...entry);
            const taken = takeOptions(ini, section, options === null ? [] : namesIn(options));
            if (taken.size > 0) changes.set(section, taken);
          }
          return changes;
        }),
    }),
    defineState({
      name: 'ini.sections_present',
      previewsAside: true,
      summary: 'Make sure an INI file has some sections.',
      params: { ...common, sections: sectionNames },
      plan: (args, context) =>
        planIni(context, args, (ini) => setOptions(ini, new Map(args.sections.map((name) => [name, new Map()])))),
    }),
    defineState({
      name: 'ini.sections_absent',
      previewsAside: true,
      summary: 'Make sure some sections are not in an INI file.',
      params: { ...common, sections: sectionNames },
      plan: (args, context) =>
        planIni(context, args, (ini) => {
          const present = ini.sectionNames().filter((name) => args.sections.includes(name));
          const changes: Dict = new Map(present.map((name) => [name, new Map(ini.options(name))]));
          for (const name of present) ini.removeSection(name);
          return changes;
        }),
    }),
  ];
}
