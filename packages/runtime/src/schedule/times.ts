import { MusterError } from '@muster/values';

/** A time as people write it in a schedule, in the job's own time zone. */
export interface Moment {
  /** YYYY-MM-DD */
  readonly date: string | undefined;
  /** 0 is Sunday. */
  readonly weekday: number | undefined;
  /** HH:MM:SS */
  readonly time: string;
}

const WEEKDAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const MOMENT =
  /^(?:(?<weekday>(?:sun|mon|tue|wed|thu|fri|sat))[a-z]*,?\s*)?(?:(?:(?<iso>\d{4}-\d\d?-\d\d?)|(?<us>\d\d?\/\d\d?\/\d{4}))[t\s]*)?(?:(?<hour>\d\d?)(?=:|\s*[ap]m)(?::(?<minute>\d\d))?(?::(?<second>\d\d))?\s*(?<half>[ap]m)?)?$/;

export function invalidSchedule(problem: string): MusterError {
  return new MusterError('INVALID_SCHEDULE', problem);
}

const padded = (number: string | number): string => String(number).padStart(2, '0');

export function readMoment(text: string): Moment {
  const {
    weekday,
    iso,
    us,
    hour = '0',
    minute = '0',
    second = '0',
    half,
  } = MOMENT.exec(text.trim().toLowerCase())?.groups ?? {};
  const [year, month, day] = iso?.split('-') ?? (us ? [2, 0, 1].map((position) => us.split('/')[position]) : []);
  const date = year && `${year}-${padded(month ?? '')}-${padded(day ?? '')}`;
  const hours = half ? (Number(hour) % 12) + (half === 'pm' ? 12 : 0) : Number(hour);
  const isDate = !date || (!Number.isNaN(Date.parse(date)) && new Date(date).toISOString().startsWith(date));
  const isTime = Number(hour) <= (half ? 12 : 23) && Number(minute) < 60 && Number(second) < 60;
  if (!text.trim() || !MOMENT.test(text.trim().toLowerCase()) || !isDate || !isTime) {
    throw invalidSchedule(
      `'${text}' is not a time such as '5:00pm', 'Monday 17:00' or '2030-01-31 17:00'. In YAML, put it in quotes.`,
    );
  }
  return {
    date,
    weekday: weekday ? WEEKDAYS.indexOf(weekday) : undefined,
    time: [hours, minute, second].map(padded).join(':'),
  };
}

/** Reads a time by a format with %Y, %m, %d, %H, %M and %S in it. */
export function readFormatted(text: string, format: string): Moment {
  const source = format.replace(/%([YmdHMS])|[^\w\s]/g, (whole, letter?: string) =>
    letter ? `(?<${letter}>\\d{${letter === 'Y' ? 4 : '1,2'}})` : `\\${whole}`,
  );
  const parts = new RegExp(`^${source}$`).exec(text)?.groups;
  if (!parts) throw invalidSchedule(`'${text}' is not of the form ${format}`);
  return readMoment(
    `${parts.Y}-${parts.m}-${parts.d} ${[parts.H, parts.M, parts.S].map((part) => padded(part ?? 0)).join(':')}`,
  );
}

export function cronPatternOf({ date, weekday, time }: Moment): string {
  const [year = '*', month = '*', day = '*'] = date?.split('-').map(Number) ?? [];
  return [...time.split(':').map(Number).reverse(), day, month, date ? '*' : (weekday ?? '*'), year].join(' ');
}

/** YYYY-MM-DD HH:MM:SS, which sorts as time does. */
export function localTime(milliseconds: number, timeZone: string | undefined): string {
  // Formatting by locale would load megabytes of tables into every daemon.
  if (timeZone) return new Date(milliseconds).toLocaleString('sv', { timeZone });
  const shifted = milliseconds - new Date(milliseconds).getTimezoneOffset() * 60_000;
  return new Date(shifted).toISOString().slice(0, 19).replace('T', ' ');
}

/** A moment without a date stands for that time on the same day. */
export function onDayOf(now: string, { date, time }: Moment): string {
  return `${date ?? now.slice(0, 10)} ${time}`;
}

/** A range without dates may run past midnight. */
export function isWithin(now: string, start: Moment, end: Moment): boolean {
  const [from, to] = [onDayOf(now, start), onDayOf(now, end)];
  return from <= to ? now >= from && now <= to : now >= from || now <= to;
}
