import { defineState, flag, planSteps, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { generateLocale, hasLocale, localeName, setSystemLocale, systemLocale } from './locale.ts';
import { currentZone, isClockInUtc, isKnownZone, setClockInUtc, setZone, zoneName } from './timezone.ts';

export function regionalStates(): State[] {
  return [
    defineState({
      name: 'timezone.system',
      previewsAside: true,
      summary: "Set the machine's time zone.",
      params: {
        name: zoneName,
        utc: flag
          .optional()
          .default(true)
          .ifEmpty(undefined)
          .about('Whether the hardware clock runs in UTC. Empty leaves that as it is.'),
      },
      plan({ name, utc = isClockInUtc() }) {
        const [movesZone, movesClock] = [currentZone() !== name, isClockInUtc() !== utc];
        if (!movesZone && !movesClock) return unchanged(`The time zone is ${name}`);
        if (movesZone && !isKnownZone(name)) return blocked(`There is no time zone ${name} in /usr/share/zoneinfo`);
        const verb = `set to ${name}`;
        return planSteps('The time zone', [
          movesZone ? { verb, changes: { timezone: name }, apply: (acting) => setZone(acting, name) } : undefined,
          movesClock ? { verb, changes: { utc }, apply: (acting) => setClockInUtc(acting, utc) } : undefined,
        ]);
      },
    }),
    defineState({
      name: 'locale.system',
      summary: "Set the machine's default locale.",
      params: { name: localeName },
      plan: ({ name }, context) =>
        systemLocale(context) === name
          ? unchanged(`The locale is ${name}`)
          : planSteps('The locale', [
              { verb: `set to ${name}`, changes: { locale: name }, apply: (acting) => setSystemLocale(acting, name) },
            ]),
    }),
    defineState({
      name: 'locale.present',
      summary: 'Make sure that a locale is generated.',
      params: { name: localeName },
      plan: async ({ name }, context) =>
        (await hasLocale(context, name))
          ? unchanged(`The locale ${name} exists`)
          : planSteps(`The locale ${name}`, [
              { verb: 'generated', changes: { locale: name }, apply: (acting) => generateLocale(acting, name) },
            ]),
    }),
  ];
}
