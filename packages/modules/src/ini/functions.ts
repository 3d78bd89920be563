import { anyPath } from '@muster/host';
import { defineFunction, type ExecutionFunction, flag, type MinionRuntime, showingFile } from '@muster/runtime';
import { t } from '@muster/values';
import { editIni, type IniFormat, iniFormat, iniSections, readIni, setOptions } from './edits.ts';
import { type IniFile, TOP } from './ini-file.ts';

async function edited<T>(
  { host }: MinionRuntime,
  args: IniFormat & { readonly file_name: string },
  change: (ini: IniFile) => T,
): Promise<T> {
  const [outcome, edit] = editIni(args.file_name, args, change);
  await edit.save(host);
  return outcome;
}

export function iniFunctions(): ExecutionFunction[] {
  const file_name = anyPath;
  const ofSection = { file_name, section: t.text, ...iniFormat };
  const section = t.text.default(TOP).about('With None, the option is above the first section.');
  const ofOption = { file_name, section, option: t.text, ...iniFormat };
  return [
    defineFunction({
      name: 'ini.get_ini',
      summary: 'Return all that an INI file holds.',
      params: { file_name, ...iniFormat },
      run: (args) => readIni(args.file_name, args).toDict(),
    }),
    defineFunction({
      name: 'ini.get_section',
      summary: 'Return the options of one section of an INI file.',
      params: ofSection,
      run: (args) => new Map(readIni(args.file_name, args).options(args.section)),
    }),
    defineFunction({
      name: 'ini.get_option',
      summary: 'Return one option of an INI file, or None.',
      example: '/etc/app.ini main port',
      params: ofOption,
      run: (args) => readIni(args.file_name, args).options(args.section).get(args.option) ?? null,
    }),
    defineFunction({
      name: 'ini.set_option',
      summary: 'Set options of an INI file, and return what changed.',
      example: "/etc/app.ini '{main: {port: 81}}'",
      params: { file_name, sections: iniSections, ...iniFormat, no_spaces: flag.default(false) },
      run: (args, context) => edited(context, args, (ini) => setOptions(ini, args.sections)),
    }),
    defineFunction({
      name: 'ini.remove_option',
      summary: 'Remove one option of an INI file, and return its value.',
      params: ofOption,
      run: (args, context) => edited(context, args, (ini) => ini.remove(args.section, args.option) ?? null),
    }),
    defineFunction({
      name: 'ini.remove_section',
      summary: 'Remove one section of an INI file, and return its options.',
      params: ofSection,
      run: (args, context) =>
        edited(context, args, (ini) => {
          if (!ini.sectionNames().includes(args.section)) return null;
          const options = new Map(ini.options(args.section));
          ini.removeSection(args.section);
          return options;
        }),
    }),
  ].map(showingFile);
}
