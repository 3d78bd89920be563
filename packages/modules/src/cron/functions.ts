import { oneLine, oneWord } from '@muster/host';
import {
  blankable,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  orReason,
} from '@muster/runtime';
import { type Plain, t } from '@muster/values';
import {
  type CronJob,
  type Crontab,
  predecessorsOf,
  rawCrontab,
  readCrontab,
  renderCrontab,
  TIME_FIELDS,
  withJob,
  withoutJob,
  withVariable,
  writeCrontab,
} from './crontab.ts';

function described({ when, cmd, identifier, comment, commented }: CronJob): Plain {
  const times =
    when.length === 1
      ? { spec: when[0] }
      : Object.fromEntries(TIME_FIELDS.map((key, position) => [key, when[position]]));
  return { ...times, cmd, identifier: identifier ?? null, comment: comment ?? null, commented };
}

/** Saves an edit and gives `done`, or gives `otherwise` if there is none, or the reason if crontab refuses it. */
function saved(
  context: FunctionContext,
  user: string,
  edited: Crontab | undefined,
  done: string,
  otherwise: string,
): Promise<string> | string {
  return edited
    ? orReason(context, () => writeCrontab(context, user, renderCrontab(edited)).then(() => done))
    : otherwise;
}

async function setJob(context: FunctionContext, user: string, job: CronJob): Promise<string> {
  const table = await readCrontab(context, user);
  return saved(
    context,
    user,
    withJob(table, job),
    predecessorsOf(table, job).length > 0 ? 'updated' : 'new',
    'present',
  );
}

export function cronFunctions(): ExecutionFunction[] {
  const user = t.text;
  const job = {
    cmd: oneLine,
    commented: flag.default(false),
    comment: t.text.optional(),
    identifier: blankable(oneLine),
  };
  const filter = oneWord.optional().about('Removes the job only if its field is this.');
  const list = defineFunction({
    name: 'cron.list_tab',
    summary: "Give the parts of a user's crontab.",
    example: 'root',
    params: { user },
    async run(bound, context) {
      const { pre, env, jobs } = await readCrontab(context, bound.user);
      const having = (fields: number): Plain[] => jobs.filter(({ when }) => when.length === fields).map(described);
      return {
        pre,
        crons: having(TIME_FIELDS.length),
        special: having(1),
        env: [...env].map(([name, value]) => ({ name, value })),
      };
    },
  });
  return [
    list,
    { ...list, name: 'cron.ls' },
    defineFunction({
      name: 'cron.raw_cron',
      summary: "Give a user's crontab as text.",
      example: 'root',
      params: { user },
      run: (bound, context) => rawCrontab(context, bound.user),
    }),
    defineFunction({
      name: 'cron.set_job',
      summary: "Add a job to a user's crontab, or change it.",
      example: "root 0 3 '*' '*' '*' /usr/local/bin/backup",
      params: { user, minute: oneWord, hour: oneWord, daymonth: oneWord, month: oneWord, dayweek: oneWord, ...job },
      run: (bound, context) => setJob(context, bound.user, { ...bound, when: TIME_FIELDS.map((key) => bound[key]) }),
    }),
    defineFunction({
      name: 'cron.set_special',
      summary: 'The same for a time such as @reboot.',
      example: 'root @reboot /usr/local/bin/warm-up',
      params: { user, special: oneWord, ...job },
      run: (bound, context) => setJob(context, bound.user, { ...bound, when: [bound.special] }),
    }),
    defineFunction({
      name: 'cron.rm_job',
      summary: "Remove a job from a user's crontab.",
      example: 'root /usr/local/bin/backup',
      params: {
        user,
        cmd: oneLine,
        minute: filter,
        hour: filter,
        daymonth: filter,
        month: filter,
        dayweek: filter,
        identifier: job.identifier,
      },
      async run(bound, context) {
        const times = TIME_FIELDS.map((key) => bound[key]);
        const edited = withoutJob(await readCrontab(context, bound.user), bound.cmd, bound.identifier, times);
        return saved(context, bound.user, edited, 'removed', 'absent');
      },
    }),
    defineFunction({
      name: 'cron.set_env',
      summary: "Set a variable in a user's crontab.",
      example: 'root MAILTO ops@example.com',
      params: { user, name: oneWord, value: oneLine.default('') },
      async run(bound, context) {
        const table = await readCrontab(context, bound.user);
        const done = table.env.has(bound.name) ? 'updated' : 'new';
        return saved(context, bound.user, withVariable(table, bound.name, bound.value), done, 'present');
      },
    }),
    defineFunction({
      name: 'cron.rm_env',
      summary: "Remove a variable from a user's crontab.",
      example: 'root MAILTO',
      params: { user, name: oneWord },
      run: async ({ user, name }, context) =>
        saved(context, user, withVariable(await readCrontab(context, user), name, undefined), 'removed', 'absent'),
    }),
  ];
}
