// The minion and the master share this scheduler. `job.ts` reads a job's settings, and `times.ts` works out when it is
// due next. `entries.ts` finds a minion's jobs and beacons, and `manage.ts` edits them for the `schedule` and `beacons`
// functions.
import type { Logger } from '@muster/config';
import { type Dict, dict, equals, isDict, messageOf, str, type Value } from '@muster/values';
import { readScheduledJob, type ScheduledJob } from './job.ts';

/** The wall clock may be set while a timer runs, so it is looked at this often. */
const LONGEST_SLEEP_MS = 10_000;
/** Settings of the whole schedule, which stand among its jobs. */
const SETTINGS: readonly Value[] = ['enabled', 'skip_during_range', 'splay', 'skip_function'];

export interface SchedulerParts {
  readonly log: Logger;
  /** Resolves when the job has ended. Without `jid` if that is not known yet: `noteJid` then tells it. */
  start(job: ScheduledJob): Promise<{ jid?: string | undefined; outcome: string }>;
  /** How many runs of the job an earlier process left running. */
  adopted?(name: string): number;
  onChange?(): void;
}

/** What a scheduler needs to carry on where another has stopped. Times are those of the wall clock. */
export interface Handover {
  readonly lastRuns: ReadonlyMap<string, number>;
  /** What was due since then, and has not run, is made up for. */
  readonly since: number;
}

interface Entry {
  readonly spec: Value;
  readonly job: ScheduledJob | undefined;
  readonly error?: string;
  /** An interval goes by the steady clock, so that setting the time neither hurries nor holds it. */
  due?: { at: number; unsplayed: number; isSteady: boolean } | undefined;
}

export function jobSpecsOf(schedule: Dict): [string, Value][] {
  const inherited = [...schedule].filter(([key]) => SETTINGS.includes(key) && key !== 'enabled');
  return [...schedule]
    .filter(([key]) => !SETTINGS.includes(key))
    .map(([name, spec]) => [str(name), isDict(spec) ? new Map([...inherited, ...spec]) : spec]);
}

/** Starts jobs when they are due. A time that passed while it was not running is not made up for. */
export class Scheduler {
  #entries = new Map<string, Entry>();
  readonly #running = new Map<string, number>();
  /** By job: `last_run`, `last_jid` and `last_outcome`. */
  readonly history = new Map<string, Dict>();
  #whens: Value = null;
  #isEnabled = true;
  #isStarted = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly parts: SchedulerParts) {}

  /** A job that has not changed keeps its time. */
  update(schedule: Dict, settings: Dict): void {
    const whens = settings.get('whens') ?? null;
    const kept = equals(whens, this.#whens) ? this.#entries : new Map<string, Entry>();
    this.#whens = whens;
    this.#isEnabled = schedule.get('enabled') !== false;
    this.#entries = new Map(
      jobSpecsOf(schedule).map(([name, spec]) => {
        const old = kept.get(name);
        return [name, old && equals(old.spec, spec) ? old : this.#entryFor(name, spec)];
      }),
    );
    this.#sleep();
    this.parts.onChange?.();
  }

  start(): void {
    this.#isStarted = true;
    this.#sleep();
  }

  /** Starts in place of another scheduler with the same jobs. */
  takeOver(handover: Handover): void {
    for (const [name, entry] of this.#entries)
      if (entry.job) entry.due = this.#dueAfter(entry.job, handover.lastRuns.get(name), handover);
    this.start();
  }

  stop(): void {
    this.#isStarted = false;
    clearTimeout(this.#timer);
  }

  /** Gives whether there is such a job. */
  runNow(name: string): boolean {
    const job = this.#entries.get(name)?.job;
    if (job) void this.#run(job);
    return job !== undefined;
  }

  /** Each job's own settings, with its next run and its last. */
  describe(): Dict {
    return new Map(
      [...this.#entries].map(([name, { spec }]) => [
        name,
        new Map([...(isDict(spec) ? spec : []), ...this.statusOf(name)]),
      ]),
    );
  }

  noteJid(name: string, jid: string): void {
    this.history.set(name, new Map(this.history.get(name)).set('last_jid', jid));
    this.parts.onChange?.();
  }

  statuses(): Dict {
    return new Map([...this.#entries.keys()].map((name) => [name, this.statusOf(name)]));
  }

  statusOf(name: string): Dict {
    const { job, due, error } = this.#entries.get(name) ?? {};
    const next =
      due && job?.isEnabled && this.#isEnabled ? new Date(Date.now() + this.#untilDue(due)).toISOString() : null;
    return new Map([...dict({ next_run: next, error }), ...(this.history.get(name) ?? [])]);
  }

  #entryFor(name: string, spec: Value): Entry {
    try {
      const job = readScheduledJob(name, spec, isDict(this.#whens) ? this.#whens : undefined);
      const isFirst = job.runsOnStart && !this.#entries.has(name);
      return { spec, job, due: isFirst ? this.#dueIn(job, 0) : this.#nextDue(job) };
    } catch (error) {
      this.parts.log.error(`The scheduled job ${name} will not run: ${messageOf(error)}`);
      return { spec, job: undefined, error: messageOf(error) };
    }
  }

  #dueIn(job: ScheduledJob, ms: number): Entry['due'] {
    const unsplayed = performance.now() + ms;
    return { at: unsplayed + job.drawSplayMs(), unsplayed, isSteady: true };
  }

  #dueAfter(job: ScheduledJob, lastRun: number | undefined, { since }: Handover): Entry['due'] {
    const { intervalMs } = job;
    if (lastRun === undefined && job.runsOnStart) return this.#dueIn(job, 0);
    if (intervalMs !== undefined) {
      const passed = Math.max(0, Date.now() - (lastRun ?? Date.now()));
      return this.#dueIn(job, Math.max(0, intervalMs - passed));
    }
    const unsplayed = job.nextAfter(Math.max(since, lastRun ?? 0));
    return unsplayed === undefined ? undefined : { at: unsplayed + job.drawSplayMs(), unsplayed, isSteady: false };
  }

  #nextDue(job: ScheduledJob, last?: Entry['due']): Entry['due'] {
    const { intervalMs } = job;
    const now = performance.now();
    const onBeat = intervalMs === undefined ? undefined : (last?.unsplayed ?? now) + intervalMs;
    const unsplayed =
      onBeat === undefined
        ? job.nextAfter(Math.max(Date.now(), last && !last.isSteady ? last.unsplayed : 0))
        : onBeat > now
          ? onBeat
          : now + (intervalMs ?? 0);
    return unsplayed === undefined
      ? undefined
      : { at: unsplayed + job.drawSplayMs(), unsplayed, isSteady: intervalMs !== undefined };
  }

  #untilDue({ at, isSteady }: NonNullable<Entry['due']>): number {
    return at - (isSteady ? performance.now() : Date.now());
  }

  #sleep(): void {
    clearTimeout(this.#timer);
    const waits = [...this.#entries.values()].flatMap(({ due }) => (due ? [this.#untilDue(due)] : []));
    if (this.#isStarted && waits.length > 0)
      this.#timer = setTimeout(() => this.#wake(), Math.max(1, Math.min(LONGEST_SLEEP_MS, ...waits)));
  }

  #wake(): void {
    for (const entry of this.#entries.values()) {
      const { job, due } = entry;
      if (!job || !due || this.#untilDue(due) > 0) continue;
      entry.due = this.#nextDue(job, due);
      if (this.#isEnabled && job.isEnabled && job.isAllowedAt(Date.now())) void this.#run(job);
      this.parts.onChange?.();
    }
    this.#sleep();
  }

  async #run(job: ScheduledJob): Promise<void> {
    const { name, maxRunning } = job;
    const { log, start, adopted, onChange } = this.parts;
    const count = (step: number): unknown => this.#running.set(name, (this.#running.get(name) ?? 0) + step);
    if ((this.#running.get(name) ?? 0) + (adopted?.(name) ?? 0) >= maxRunning) {
      log.info(`The scheduled job ${name} is skipped, since it is still running`);
      return;
    }
    const last_run = new Date().toISOString();
    count(1);
    const { jid, outcome } = await start(job).catch((error) => {
      log.error(`The scheduled job ${name} did not start: ${messageOf(error)}`);
      return { jid: undefined, outcome: 'not_started' };
    });
    count(-1);
    const last_jid = jid ?? (job.returnsToMaster ? this.history.get(name)?.get('last_jid') : undefined);
    this.history.set(name, dict({ last_run, last_jid, last_outcome: outcome }));
    onChange?.();
  }
}
