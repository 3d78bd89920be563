import type { Grains, Machine } from './machine.ts';

/**
 * The abbreviation of the time zone now, such as CEST. A zone file ends with its current rule, written as in TZ:
 * `CET-1CEST,M3.5.0,M10.5.0/3`. `Intl` would cost tens of milliseconds, and lacks most abbreviations.
 */
function zoneAbbreviation(machine: Machine): string {
  const zone = machine.facts.env.TZ?.replace(/^:/, '');
  const file = zone === undefined ? '/etc/localtime' : zone.startsWith('/') ? zone : `/usr/share/zoneinfo/${zone}`;
  const rule = machine.read(file).split('\n').at(-1) || zone || '';
  const [, standard = 'UTC', sign, hours, minutes = '0', summer] =
    /^([A-Za-z]+|<[^>]+>)([+-]?)(\d+)(?::(\d+))?([A-Za-z]+|<[^>]+>)?/.exec(rule) ?? [];
  const standardOffset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  return (summer && new Date().getTimezoneOffset() !== standardOffset ? summer : standard).replace(/[<>]/g, '');
}

export function localeGrain(machine: Machine): Grains {
  const { LC_ALL, LC_CTYPE, LANG } = machine.facts.env;
  const [language, encoding] = (LC_ALL || LC_CTYPE || LANG || 'C').replace(/@.*/, '').split('.');
  const isPlain = language === 'C' || language === 'POSIX';
  return {
    defaultlanguage: isPlain ? (encoding ? 'en_US' : null) : language,
    defaultencoding: encoding?.replace(/^utf-?8$/i, 'UTF-8') ?? null,
    detectedencoding: 'utf-8',
    timezone: zoneAbbreviation(machine),
  };
}
