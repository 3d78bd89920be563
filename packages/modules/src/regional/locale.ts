import { existsSync } from 'node:fs';
import { ExecutionError, hasTool, parseAssignments, readLines, runTool, withLine, writeLines } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { type Schema, t } from '@muster/values';

const GENERATED = '/etc/locale.gen';

export const localeName: Schema<string> = t.text.refined('a locale, such as en_US.UTF-8', (name) =>
  /^\w[\w.@-]*( [\w-]+)?$/.test(name) ? name : undefined,
);

/** As the C library compares them: `en_US.UTF-8 UTF-8` is `en_US.utf8`. */
function normalized(name: string): string {
  return (name.split(' ')[0] ?? '').replace(/\.[^@]*/, (codeset) => codeset.toLowerCase().replaceAll('-', ''));
}

function settingsFile({ grains }: MinionRuntime): string {
  return grains.get('os_family') === 'Debian' ? '/etc/default/locale' : '/etc/locale.conf';
}

export function systemLocale(runtime: MinionRuntime): string {
  return parseAssignments(readLines(settingsFile(runtime)).join('\n')).get('LANG') ?? '';
}

export function setSystemLocale(runtime: MinionRuntime, name: string): Promise<void> {
  const file = settingsFile(runtime);
  return writeLines(
    file,
    withLine(readLines(file), (line) => /^\s*LANG=/.test(line), `LANG="${name}"`),
  );
}

export async function availableLocales(runtime: MinionRuntime): Promise<string[]> {
  return (await runTool(runtime, ['locale', '-a'])).split('\n').filter(Boolean);
}

export async function hasLocale(runtime: MinionRuntime, name: string): Promise<boolean> {
  return (await availableLocales(runtime)).some((each) => normalized(each) === normalized(name));
}

export async function generateLocale(runtime: MinionRuntime, name: string): Promise<void> {
  const supported = readLines('/usr/share/i18n/SUPPORTED').find((line) => normalized(line) === normalized(name));
  if (existsSync(GENERATED) && hasTool('locale-gen')) {
    if (!supported) throw new ExecutionError(`${name} is not among the locales of /usr/share/i18n/SUPPORTED`);
    // Otherwise the next upgrade of the C library would drop it again.
    await writeLines(
      GENERATED,
      withLine(readLines(GENERATED), (line) => line.replace(/^\s*#/, '').trim() === supported, supported),
    );
    await runTool(runtime, ['locale-gen', '--keep-existing']);
  } else {
    const [locale = '', charmap = /\.([^@]+)/.exec(locale)?.[1] ?? 'UTF-8'] = (supported ?? name).split(' ');
    await runTool(runtime, ['localedef', '-i', locale.replace(/\.[^@]*/, ''), '-f', charmap, locale]);
  }
  if (!(await hasLocale(runtime, name))) throw new ExecutionError(`${name} is still missing after it was generated`);
}
