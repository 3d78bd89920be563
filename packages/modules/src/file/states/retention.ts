import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { decodeText, existing, isFolder } from '@muster/host';
import { blankable, count, defineState, planSteps, type State } from '@muster/runtime';
import { blocked, unchanged } from '@muster/states';
import { compareText, str, t } from '@muster/values';
import { timeReader } from '../dated-names.ts';
import { targetPath } from './parameters.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

export interface Dated {
  readonly name: string;
  readonly time: number;
  /** The time on the wall, as if it were in UTC. */
  readonly wall: number;
}

/** For each rule, the period that a file lies in. */
const PERIODS = {
  most_recent: ({ time }: Dated) => time,
  first_of_hour: ({ wall }: Dated) => Math.floor(wall / HOUR_MS),
  first_of_day: ({ wall }: Dated) => Math.floor(wall / DAY_MS),
  // 1970 began three days after a Monday.
  first_of_week: ({ wall }: Dated) => Math.floor((wall / DAY_MS + 3) / 7),
  first_of_month: ({ wall }: Dated) => new Date(wall).getUTCFullYear() * 12 + new Date(wall).getUTCMonth(),
  first_of_year: ({ wall }: Dated) => new Date(wall).getUTCFullYear(),
};

type Rule = readonly [period: keyof typeof PERIODS, periods: number];

/** Rules that keep nothing are refused, since they are what a missing pillar value renders to. */
const retain = t.dict.refined(`a dictionary that keeps something, by ${Object.keys(PERIODS).join(', ')}`, (given) => {
  const names = t.oneOf(Object.keys(PERIODS) as Rule[0][]);
  const rules = [...given].map(([key, n]): Rule => [names.read(key), str(n) === 'all' ? Infinity : count.read(n)]);
  return rules.some(([, periods]) => periods > 0) ? rules : undefined;
});

/**
 * Salt files a week under the calendar year and the ISO week's number, and takes its earliest weekday. Around the
 * new year that is another choice than the first of each week, and those files are kept as well.
 */
function firstsOfSaltsWeeks(files: readonly Dated[]): number[] {
  const filed = files.map(({ time, wall }) => {
    const weekday = (new Date(wall).getUTCDay() + 6) % 7;
    const thursday = wall + (3 - weekday) * DAY_MS;
    const number = Math.floor((thursday - Date.UTC(new Date(thursday).getUTCFullYear())) / DAY_MS / 7);
    return { time, weekday, week: new Date(wall).getUTCFullYear() * 100 + number };
  });
  filed.sort((a, b) => b.week - a.week || b.weekday - a.weekday || b.time - a.time);
  return [...new Map(filed.map(({ week, time }) => [week, time])).values()];
}

/** The times of the files to keep. Files of one time stay or go together. */
export function retainedTimes(files: readonly Dated[], rules: readonly Rule[]): Set<number> {
  const newestFirst = files.toSorted((a, b) => b.time - a.time);
  return new Set(
    rules.flatMap(([rule, periods]) => {
      // A later entry replaces an earlier one, so each period is left with its first file.
      const firsts = new Map(newestFirst.map((file) => [PERIODS[rule](file), file.time]));
      if (rule !== 'first_of_week') return [...firsts.values()].slice(0, periods);
      // Salt does not count the newest week.
      return [[...firsts.values()], firstsOfSaltsWeeks(files)].flatMap((times) => times.slice(0, periods + 1));
    }),
  );
}

function wallClock(timeZone: string | undefined): (time: number) => number {
  // Swedish dates are written as ISO 8601 writes them.
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  return (time) => Date.parse(`${format.format(time).replace(' ', 'T')}Z`);
}

export function retentionState(): State {
  return defineState({
    name: 'file.retention_schedule',
    summary: 'Remove the backups in a folder that a schedule does not keep.',
    params: {
      name: targetPath,
      retain: retain.about('For each rule, a number or all. first_of_week keeps one week more than its number.'),
      strptime_format: blankable(t.text).about('Reads the time from the name, and leaves names that do not fit.'),
      timezone: blankable(t.text).about("Such as Europe/Berlin, for times of modification. By default the machine's."),
    },
    plan({ name: folder, retain, strptime_format, timezone }) {
      if (!isFolder(folder)) return blocked(`${folder} is not a folder`);
      const timeIn = strptime_format === undefined ? undefined : timeReader(strptime_format);
      const wallOf = timeIn ? (time: number) => time : wallClock(timezone);
      const ignored = ['.', '..'];
      const files: Dated[] = [];
      for (const name of readdirSync(folder, 'buffer').map((bytes) => decodeText(bytes))) {
        const time = timeIn ? timeIn(name) : existing(join(folder, name), false).mtimeMs;
        if (time === undefined) ignored.push(name);
        else files.push({ name, time, wall: wallOf(time) });
      }
      const kept = retainedTimes(files, retain);
      const descending = (names: string[]): string[] => names.sort((a, b) => compareText(b, a));
      const namesIf = (isKept: boolean): string[] =>
        descending(files.filter(({ time }) => kept.has(time) === isKept).map(({ name }) => name));
      const deleted = namesIf(false);
      if (deleted.length === 0) return unchanged(`${folder} has no backups to remove`);
      return planSteps(folder, [
        {
          verb: `cleared of ${deleted.length} of its ${files.length} backups`,
          changes: { retained: namesIf(true), deleted, ignored: descending(ignored) },
          async apply({ host }) {
            for (const name of deleted) await host.removePath(join(folder, name));
          },
        },
      ]);
    },
  });
}
