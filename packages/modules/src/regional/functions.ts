import { runQuery } from '@muster/host';
import { defineFunction, type ExecutionFunction, succeeds } from '@muster/runtime';
import { t } from '@muster/values';
import { availableLocales, generateLocale, hasLocale, localeName, setSystemLocale, systemLocale } from './locale.ts';
import { currentZone, isClockInUtc, setClockInUtc, setZone, zoneName } from './timezone.ts';

export function regionalFunctions(): ExecutionFunction[] {
  const zone = { example: 'Europe/Oslo', params: { timezone: zoneName } };
  const locale = { example: 'en_US.UTF-8', params: { locale: localeName } };
  const dated = (name: string, summary: string, format: string): ExecutionFunction =>
    defineFunction({ name, summary, run: async (_, context) => (await runQuery(context, ['date', format])).trim() });
  return [
    defineFunction({ name: 'timezone.get_zone', summary: 'Give the time zone.', run: currentZone }),
    dated('timezone.get_zonecode', "Give the time zone's abbreviation.", '+%Z'),
    dated('timezone.get_offset', 'Give the offset from UTC.', '+%z'),
    defineFunction({
      name: 'timezone.zone_compare',
      summary: 'Tell whether this is the time zone.',
      ...zone,
      run: ({ timezone }) => currentZone() === timezone,
    }),
    defineFunction({
      name: 'timezone.set_zone',
      summary: 'Set the time zone.',
      ...zone,
      run: ({ timezone }, context) => setZone(context, timezone).then(() => true),
    }),
    defineFunction({
      name: 'timezone.get_hwclock',
      summary: 'Say whether the hardware clock runs in UTC or localtime.',
      run: () => (isClockInUtc() ? 'UTC' : 'localtime'),
    }),
    defineFunction({
      name: 'timezone.set_hwclock',
      summary: 'Have the hardware clock read as UTC or localtime.',
      example: 'UTC',
      params: { clock: t.oneOf(['UTC', 'localtime']) },
      run: ({ clock }, context) => setClockInUtc(context, clock === 'UTC').then(() => true),
    }),
    defineFunction({
      name: 'locale.get_locale',
      summary: 'Give the default locale.',
      run: (_, context) => systemLocale(context),
    }),
    defineFunction({
      name: 'locale.list_avail',
      summary: 'List the generated locales.',
      run: (_, context) => availableLocales(context),
    }),
    defineFunction({
      name: 'locale.avail',
      summary: 'Tell whether a locale is generated.',
      ...locale,
      run: (bound, context) => hasLocale(context, bound.locale),
    }),
    defineFunction({
      name: 'locale.set_locale',
      summary: 'Set the default locale.',
      ...locale,
      run: (bound, context) => setSystemLocale(context, bound.locale).then(() => true),
    }),
    defineFunction({
      name: 'locale.gen_locale',
      summary: 'Generate a locale.',
      ...locale,
      run: (bound, context) => succeeds(context, () => generateLocale(context, bound.locale)),
    }),
  ];
}
