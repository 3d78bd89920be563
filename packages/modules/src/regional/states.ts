import { defineCustomState as defineState, flag, foreseen, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { generateLocale, hasLocale, localeName, setSystemLocale, systemLocale } from './locale.ts';
import { currentZone, isClockInUtc, isKnownZone, setClockInUtc, setZone, zoneName } from './timezone.ts';

export function regionalStates(): State[] {
  return [
    defineState({
      name: 'timezone.system',
      summary: "Set the machine's time zone.",
      params: {
        name: zoneName,
        utc: flag
          .optional()
          .default(true)
          .ifEmpty(undefined)
          .about('Whether the hardware clock runs in UTC. Empty leaves that as it is.'),
      },
      plan({ name, utc = isClockInUtc() }, context) {
        const [movesZone, movesClock] = [currentZone() !== name, isClockInUtc() !== utc];
        if (!movesZone && !movesClock) return unchanged(`The time zone is ${name}`);
        if (movesZone && !isKnownZone(name)) return blocked(`There is no time zone ${name} in /usr/share/zoneinfo`);
        const changes = { timezone: movesZone ? name : undefined, utc: movesClock ? utc : undefined };
        return foreseen({ subject: 'The time zone', verb: `set to ${name}`, changes }, async () => {
          if (movesZone) await setZone(context, name);
          if (movesClock) await setClockInUtc(context, utc);
        });
      },
    }),
    defineState({
      name: 'locale.system',
      summary: "Set the machine's default locale.",
      params: { name: localeName },
      plan: ({ name }, context) =>
        systemLocale(context) === name
          ? unchanged(`The locale is ${name}`)
          : foreseen({ subject: 'The locale', verb: `set to ${name}`, changes: { locale: name } }, () =>
              setSystemLocale(context, name),
            ),
    }),
    defineState({
      name: 'locale.present',
      summary: 'Make sure that a locale is generated.',
      params: { name: localeName },
      plan: async ({ name }, context) =>
        (await hasLocale(context, name))
          ? unchanged(`The locale ${name} exists`)
          : foreseen({ subject: `The locale ${name}`, verb: 'generated', changes: { locale: name } }, () =>
              generateLocale(context, name),
            ),
    }),
  ];
}
