import { readFileSync } from 'node:fs';
import { hostOfRuntime, sendToReturners } from '@muster/custom';
import { ExecutionError } from '@muster/host';
import { callOf, decode, returnerChoice } from '@muster/protocol';
import {
  defineFunction,
  Entries,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  JOB_KEYS,
  jobSpecsOf,
  type MinionRuntime,
  moot,
  nearestNames,
  type Observer,
  readScheduledJob,
  runJobCall,
  type ScheduledJob,
  scheduleReturners,
  scheduleStatusFile,
} from '@muster/runtime';
import { strftime } from '@muster/templates';
import {
  callArguments,
  type Dict,
  dict,
  dumpYaml,
  equals,
  isDict,
  keywordsAsTyped,
  type Plain,
  type Remainder,
  str,
  t,
} from '@muster/values';

export const persist = flag.default(true).about('With False, the change lasts until the daemon starts again.');

export const offline = moot('A schedule can be changed whether or not the daemon runs.');

/** `schedule.list` adds these, and clients such as SaltGUI send a listed job back to change it. */
const STATUS_KEYS = ['next_run', 'last_run', 'last_jid', 'last_outcome', 'error'];

function whensOf({ pillar, grains }: Observer): Dict | undefined {
  return [pillar.get('whens'), grains.get('whens')].find(isDict);
}

/** A job as Salt stores it. It is checked here, so that a mistake is an error now and not a job that never runs. */
export function jobSpec(runtime: Observer, name: string, keywords: Dict): Dict {
  const spec = dict({ name, maxrunning: 1, enabled: true, jid_include: true });
  for (const [key, value] of keywords) {
    if (STATUS_KEYS.includes(str(key))) continue;
    if (!JOB_KEYS.includes(str(key)))
      throw new ExecutionError(
        `a scheduled job has no setting ${str(key)}${nearestNames(str(key), JOB_KEYS).map((near) => `. Did you mean ${near}?`)[0] ?? ''}`,
      );
    spec.set(str(key).replace(/^job_/, ''), value);
  }
  if (name === 'enabled') throw new ExecutionError('a job cannot be named enabled');
  readScheduledJob(name, spec, whensOf(runtime));
  return spec;
}

/** YAML takes `16:10` for a number in base 60. */
function timesAsTyped(given: Remainder): Dict {
  return keywordsAsTyped(given, { when: t.text, once: t.text, after: t.text, until: t.text });
}

/** What the daemon last noted. A time that has passed was noted by one that no longer runs. */
function statusOf(runtime: MinionRuntime, name: string, read: () => ScheduledJob): Dict {
  let noted: Dict | undefined;
  try {
    noted = t.dict.read(
      t
        .record({ jobs: t.dict })
        .read(decode(readFileSync(scheduleStatusFile(runtime.config))))
        .jobs.get(name),
    );
  } catch {
    // No daemon has seen this job.
  }
  if (noted && (noted.get('next_run') === null || Date.parse(str(noted.get('next_run') ?? '')) >= Date.now() - 1000))
    return noted;
  try {
    const next = read().nextAfter(Date.now());
    return new Map(noted).set('next_run', next === undefined ? null : new Date(next).toISOString());
  } catch (error) {
    return dict({ next_run: null, error: String(error) });
  }
}

function listed(runtime: MinionRuntime, schedule: Dict): Map<string, Dict> {
  return new Map(
    jobSpecsOf(schedule).map(([name, spec]) => {
      const status = statusOf(runtime, name, () => readScheduledJob(name, spec, whensOf(runtime)));
      return [name, new Map([...dict({ name, enabled: true }), ...(isDict(spec) ? spec : []), ...status])];
    }),
  );
}

async function runHere({ name, calls, returners, metadata }: ScheduledJob, context: FunctionContext): Promise<Plain> {
  const { config, pillar, services } = context;
  const chosen = returnerChoice(returners, scheduleReturners(config, pillar));
  const job = { jid: '', tgt: context.config.id, tgt_type: 'glob', user: 'schedule', ...context.job, schedule: name };
  for (const { fun, args, keywords } of calls) {
    const call = callOf(fun, args, keywords);
    const { arg } = call;
    const result = await runJobCall(context, { ...job, fun, arg }, fun, callArguments(arg));
    const returned = {
      ...job,
      ...chosen,
      calls: [call],
      multi: false,
      metadata,
      secrets: services.secrets.foundIn(arg),
    };
    const ending = { result, masked: services.secrets.shared(result.return) };
    const [missed] = await sendToReturners(hostOfRuntime(context), config.id, returned, ending);
    if (!result.success) return { result: false, comment: `${name} ran here, and ${fun} failed` };
    if (missed) return { result: false, comment: `${name} ran here, and the returner ${missed} failed` };
  }
  return { result: true, comment: `${name} ran here, since no daemon is running` };
}

export function scheduleFunctions(): ExecutionFunction[] {
  const options = { persist, test: t.boolean.default(false), offline };
  const named = { example: 'nightly', params: { name: t.text }, options };
  const missing = (name: string): Plain => ({
    result: false,
    comment: `There is no scheduled job ${name}.`,
    changes: {},
  });
  const done = async (
    test: boolean,
    changes: Record<string, Plain>,
    comment: string,
    act: () => Promise<void>,
  ): Promise<Plain> => {
    if (!test) await act();
    return { result: true, comment: test ? `Not done, since this is a test: ${comment}` : comment, changes };
  };
  const switching = (verb: 'enable' | 'disable'): ExecutionFunction[] => [
    defineFunction({
      name: `schedule.${verb}_job`,
      summary: `${verb === 'enable' ? 'Let a scheduled job run' : 'Keep a scheduled job from running'}.`,
      ...named,
      run({ name, test, persist }, context) {
        const entries = new Entries(context, 'schedule');
        return entries.all.has(name)
          ? done(test, { [name]: `${verb}d` }, `${verb}d ${name}`, () =>
              entries.switch(name, verb === 'enable', persist),
            )
          : missing(name);
      },
    }),
    defineFunction({
      name: `schedule.${verb}`,
      summary: `${verb === 'enable' ? 'Let the schedule run' : 'Keep every scheduled job from running'}.`,
      options,
      run: ({ test, persist }, context) =>
        done(test, { schedule: `${verb}d` }, `${verb}d the schedule`, () =>
          new Entries(context, 'schedule').switch('enabled', verb === 'enable', persist),
        ),
    }),
  ];
  return [
    ...switching('enable'),
    ...switching('disable'),
    defineFunction({
      name: 'schedule.list',
      hasSecretReturn: true,
      summary: "Give the scheduled jobs, with each one's next run and last outcome.",
      params: {
        show_all: moot('The jobs that are listed are all that users can schedule.'),
        show_disabled: flag.default(true),
        where: t.oneOf(['opts', 'pillar']).optional(),
        return_yaml: flag.default(true),
        offline,
      },
      run({ show_disabled, where, return_yaml }, context) {
        const { all, own } = new Entries(context, 'schedule');
        const isShown = ([name, job]: [string, Dict]): boolean =>
          (show_disabled || job.get('enabled') !== false) && (!where || own.has(name) === (where === 'opts'));
        const jobs: Dict = new Map([...listed(context, all)].filter(isShown));
        if (all.has('enabled')) jobs.set('enabled', all.get('enabled') ?? null);
        return return_yaml ? dumpYaml(dict({ schedule: jobs }), { flow: false }) : jobs;
      },
    }),
    defineFunction({
      name: 'schedule.add',
      forwardsTo: 'function',
      summary: 'Add a scheduled job. Further keywords are its settings.',
      ...named,
      example: 'nightly function=state.apply when=2:00am splay=600',
      keywords: true,
      run({ name, test, persist, ...given }, context) {
        const [entries, spec] = [new Entries(context, 'schedule'), jobSpec(context, name, timesAsTyped(given))];
        if (entries.all.has(name))
          return { result: false, comment: `The scheduled job ${name} exists already.`, changes: {} };
        return done(test, { [name]: 'added' }, `added ${name}`, () => entries.set(name, spec, persist));
      },
    }),
    defineFunction({
      name: 'schedule.modify',
      forwardsTo: 'function',
      summary: "Replace a scheduled job's settings.",
      ...named,
      example: 'nightly hours=12',
      keywords: true,
      run({ name, test, persist, ...given }, context) {
        const entries = new Entries(context, 'schedule');
        const old = entries.all.get(name);
        if (!isDict(old)) return missing(name);
        const spec = jobSpec(
          context,
          name,
          new Map([['function', old.get('function') ?? null], ...timesAsTyped(given)]),
        );
        if (equals(old, spec)) return { result: true, comment: `${name} has these settings.`, changes: {} };
        return done(test, { [name]: { old, new: spec } }, `modified ${name}`, () => entries.set(name, spec, persist));
      },
    }),
    defineFunction({
      name: 'schedule.delete',
      summary: 'Remove a scheduled job.',
      ...named,
      run({ name, test, persist }, context) {
        const entries = new Entries(context, 'schedule');
        return entries.all.has(name)
          ? done(test, { [name]: 'removed' }, `removed ${name}`, () => entries.remove([name], persist))
          : missing(name);
      },
    }),
    defineFunction({
      name: 'schedule.purge',
      summary: "Remove every scheduled job but the pillar's.",
      options,
      run({ test, persist }, context) {
        const entries = new Entries(context, 'schedule');
        const names = jobSpecsOf(entries.own).map(([name]) => name);
        return done(
          test,
          Object.fromEntries(names.map((name) => [name, 'removed'])),
          `removed ${names.length} jobs`,
          () => entries.remove(names, persist),
        );
      },
    }),
    defineFunction({
      name: 'schedule.run_job',
      summary: 'Have the daemon start a scheduled job now. Without a daemon, run it and wait for it.',
      example: 'nightly',
      params: { name: t.text, force: flag.default(false).about('Even if it is disabled.') },
      async run({ name, force }, context) {
        const entries = new Entries(context, 'schedule');
        if (!entries.all.has(name)) return missing(name);
        if (!entries.isEnabled(name) && !force) return { result: false, comment: `${name} is disabled.` };
        if (await context.services.daemon.runScheduledJob(name)) return { result: true, comment: `started ${name}` };
        return runHere(readScheduledJob(name, entries.all.get(name) ?? null, whensOf(context)), context);
      },
    }),
    defineFunction({
      name: 'schedule.is_enabled',
      summary: 'Give a job if it is scheduled, or without a name, whether the schedule runs.',
      params: { name: t.text.optional() },
      run({ name }, context) {
        const entries = new Entries(context, 'schedule');
        return name === undefined ? entries.isEnabled('enabled') : (listed(context, entries.all).get(name) ?? {});
      },
    }),
    defineFunction({
      name: 'schedule.show_next_fire_time',
      summary: "Give a job's next run.",
      ...named,
      run({ name }, context) {
        const job = listed(context, new Entries(context, 'schedule').all).get(name);
        return job ? { result: true, next_fire_time: job.get('next_run') ?? null } : missing(name);
      },
    }),
    defineFunction({
      name: 'schedule.job_status',
      hasSecretReturn: true,
      summary: "Give a job's settings, with its next and last run.",
      example: 'nightly',
      params: { name: t.text, time_fmt: t.text.default('%Y-%m-%dT%H:%M:%S') },
      run({ name, time_fmt }, context) {
        const job = listed(context, new Entries(context, 'schedule').all).get(name);
        if (!job) return {};
        const [next, last] = ['next_run', 'last_run'].map((key) => {
          const time = job.get(key);
          return time && strftime(time_fmt, Date.parse(str(time)) / 1000);
        });
        return new Map([...job, ...dict({ _next_fire_time: next, _last_run: last })]);
      },
    }),
    defineFunction({
      name: 'schedule.save',
      summary: 'Keep the changes that were made with persist=False.',
      options,
      run: ({ test }, context) => done(test, {}, 'saved', () => new Entries(context, 'schedule').save()),
    }),
    defineFunction({
      name: 'schedule.reload',
      summary: 'Have the daemon read its schedule again.',
      run: (_, { services }) => done(false, {}, 'reloaded', () => services.daemon.refreshAutomation()),
    }),
  ];
}
