import { optionKind, refusalOfJob } from '@muster/config';
import { type ReturnerChoice, returnerChoice } from '@muster/protocol';
import { type Dict, isDict, isList, isTruthy, messageOf, type Schema, str, t, type Value } from '@muster/values';
import { Cron } from 'croner';
import { flag, oneOrMore, seconds } from '../parameters/common.ts';
import {
  cronPatternOf,
  invalidSchedule,
  isWithin,
  localTime,
  type Moment,
  onDayOf,
  readFormatted,
  readMoment,
} from './times.ts';

export interface ScheduledCall {
  readonly fun: string;
  readonly args: readonly Value[];
  readonly keywords: Dict;
}

export interface ScheduledJob {
  readonly name: string;
  readonly calls: readonly ScheduledCall[];
  readonly isEnabled: boolean;
  readonly maxRunning: number;
  readonly runsOnStart: boolean;
  readonly returnsToMaster: boolean;
  readonly metadata: Value | undefined;
  readonly returners: ReturnerChoice;
  /** Absent for a job that goes by the calendar. */
  readonly intervalMs: number | undefined;
  /** The calendar's first time after this one. Nothing if there is none. */
  nextAfter(milliseconds: number): number | undefined;
  drawSplayMs(): number;
  isAllowedAt(milliseconds: number): boolean;
}

const UNIT_SECONDS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400 };

function specSchema() {
  const moment: Schema<Moment> = t.text.refined('a time', readMoment);
  const range = t.record({ start: moment, end: moment, invert: flag.default(false) }).optional();
  const amount = seconds.default(0);
  const splay = t.custom('seconds, or a dictionary with start and end', (value) =>
    isDict(value) ? t.record({ start: amount, end: seconds }).read(value) : { start: 0, end: seconds.read(value) },
  );
  return t.record({
    function: oneOrMore,
    seconds: amount,
    minutes: amount,
    hours: amount,
    days: amount,
    cron: t.text.optional(),
    when: oneOrMore.default([]),
    once: t.text.optional(),
    once_fmt: t.text.optional(),
    timezone: t.text.optional(),
    splay: splay.default({ start: 0, end: 0 }),
    range,
    skip_during_range: range,
    after: moment.optional(),
    until: moment.optional(),
    maxrunning: t.int.default(1),
    enabled: flag.default(true),
    run_on_start: flag.default(false),
    return_job: flag.default(true),
    metadata: t.any.optional(),
    returner: optionKind.returners.default([]),
    return_config: t.text.optional(),
    return_kwargs: t.dict.optional(),
  });
}

/** Every key that a job may have. */
export const JOB_KEYS: readonly string[] =
  `name function args kwargs job_args job_kwargs seconds minutes hours days cron when once once_fmt
  timezone splay range skip_during_range after until maxrunning enabled run_on_start return_job metadata jid_include
  returner return_config return_kwargs`.split(/\s+/);

/** The returners of every scheduled job. As in Salt, the pillar may name them. */
export function scheduleReturners(config: { readonly schedule_returner: string[] }, pillar: Dict): string[] {
  return config.schedule_returner.length > 0
    ? config.schedule_returner
    : [pillar.get('schedule_returner') || []].flat().map(str);
}

function callsOf(functions: readonly string[], spec: Dict): ScheduledCall[] {
  const [args, keywords] = [
    spec.get('args') ?? spec.get('job_args') ?? [],
    spec.get('kwargs') ?? spec.get('job_kwargs') ?? new Map(),
  ];
  return functions.map((fun, position) => {
    const own = (given: Value): Value => (functions.length > 1 && isList(given) ? (given[position] ?? null) : given);
    const items = own(args);
    return {
      fun,
      args: isList(items) ? items : items === null ? [] : [items],
      keywords: t.dict.default(new Map()).readAt('kwargs', own(keywords)),
    };
  });
}

function calendarsOf(patterns: readonly string[], timezone: string | undefined): Cron[] {
  try {
    localTime(0, timezone);
    return patterns.map((pattern) => new Cron(pattern, { timezone, sloppyRanges: true }));
  } catch (error) {
    throw invalidSchedule(messageOf(error));
  }
}

/** `whens` gives names to times. */
export function readScheduledJob(name: string, given: Value, whens: Dict = new Map()): ScheduledJob {
  const spec = specSchema().read(given);
  const refusal = refusalOfJob(given);
  if (refusal) throw invalidSchedule(refusal);
  const { cron, once, once_fmt, timezone, splay, range, skip_during_range: skip, after, until } = spec;
  const interval = Object.entries(UNIT_SECONDS).reduce(
    (sum, [unit, size]) => sum + spec[unit as keyof typeof UNIT_SECONDS] * size,
    0,
  );
  if ([interval, cron, once, spec.when].filter((way) => isTruthy(way ?? null)).length !== 1) {
    throw invalidSchedule('give exactly one of an interval (seconds, minutes, hours, days), cron, when and once');
  }
  const single = once === undefined ? [] : [once_fmt ? readFormatted(once, once_fmt) : readMoment(once)];
  if (single.some(({ date }) => date === undefined))
    throw invalidSchedule(`once needs a date, as in 2030-01-31T17:00:00, not '${once}'`);
  const moments = [...single, ...spec.when.map((text) => readMoment(str(whens.get(text) ?? text)))];
  const calendars = calendarsOf(cron ? [cron] : moments.map(cronPatternOf), timezone);
  return {
    name,
    calls: callsOf(spec.function, t.dict.read(given)),
    isEnabled: spec.enabled,
    maxRunning: spec.maxrunning,
    runsOnStart: spec.run_on_start,
    returnsToMaster: spec.return_job,
    metadata: spec.metadata,
    returners: returnerChoice({ ret_config: spec.return_config, ret_kwargs: spec.return_kwargs }, spec.returner),
    intervalMs: interval > 0 ? interval * 1000 : undefined,
    nextAfter(milliseconds) {
      const times = calendars.flatMap((calendar) => calendar.nextRun(new Date(milliseconds))?.getTime() ?? []);
      return times.length > 0 ? Math.min(...times) : undefined;
    },
    drawSplayMs: () => (splay.start + Math.random() * (splay.end - splay.start)) * 1000,
    isAllowedAt(milliseconds) {
      if (!(range || skip || after || until)) return true;
      const now = localTime(milliseconds, timezone);
      if ((after && now <= onDayOf(now, after)) || (until && now >= onDayOf(now, until))) return false;
      return (
        !(skip && isWithin(now, skip.start, skip.end)) &&
        (!range || isWithin(now, range.start, range.end) !== range.invert)
      );
    },
  };
}
