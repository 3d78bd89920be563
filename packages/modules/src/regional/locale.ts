import { ExecutionError, parseAssignments, runQuery, runTool, withLine } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { type Schema, t } from '@muster/values';

const GENERATED = '/etc/locale.gen';

export const localeName: Schema<string> = t.text.refined('a locale, such as en_US.UTF-8', (name) =>
  /^\w[\w.@-]*( [\w-]+)?$/.test(name) ? name : undefined,
);

/** As the C library compares them: `en_US.UTF-8 UTF-8` is `en_US.utf8`. */
function normalized(name: string): string {
  return (name.split(' ')[0] ?? '').replace(/\.[^@]*/, (codeset) => codeset.toLowerCase().replaceAll('-', ''));
}

function settingsFile({ grains }: Observer): string {
  return grains.get('os_family') === 'Debian' ? '/etc/default/locale' : '/etc/locale.conf';
}

export function systemLocale(runtime: Observer): string {
  return parseAssignments(runtime.host.readLines(settingsFile(runtime)).join('\n')).get('LANG') ?? '';
}

export function setSystemLocale(runtime: MinionRuntime, name: string): Promise<void> {
  const file = settingsFile(runtime);
  return runtime.host.writeLines(
    file,
    withLine(runtime.host.readLines(file), (line) => /^\s*LANG=/.test(line), `LANG="${name}"`),
  );
}

export async function availableLocales(runtime: Observer): Promise<string[]> {
  return (await runQuery(runtime, ['locale', '-a'])).split('\n').filter(Boolean);
}

export async function hasLocale(runtime: Observer, name: string): Promise<boolean> {
  return (await availableLocales(runtime)).some((each) => normalized(each) === normalized(name));
}

export async function generateLocale(runtime: MinionRuntime, name: string): Promise<void> {
  const supported = runtime.host
    .readLines('/usr/share/i18n/SUPPORTED')
    .find((line) => normalized(line) === normalized(name));
  if (runtime.host.exists(GENERATED) && runtime.host.hasTool('locale-gen')) {
    if (!supported) throw new ExecutionError(`${name} is not among the locales of /usr/share/i18n/SUPPORTED`);
    // Otherwise the next upgrade of the C library would drop it again.
    await runtime.host.writeLines(
      GENERATED,
      withLine(runtime.host.readLines(GENERATED), (line) => line.replace(/^\s*#/, '').trim() === supported, supported),
    );
    await runTool(runtime, ['locale-gen', '--keep-existing']);
  } else {
    const [locale = '', charmap = /\.([^@]+)/.exec(locale)?.[1] ?? 'UTF-8'] = (supported ?? name).split(' ');
    await runTool(runtime, ['localedef', '-i', locale.replace(/\.[^@]*/, ''), '-f', charmap, locale]);
  }
  if (!(await hasLocale(runtime, name))) throw new ExecutionError(`${name} is still missing after it was generated`);
}
