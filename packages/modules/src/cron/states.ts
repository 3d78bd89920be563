import { oneLine, oneWord } from '@muster/host';
import {
  blankable,
  defineState,
  flag,
  orFalse,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
  withoutTool,
  withoutUser,
} from '@muster/runtime';
import { unchanged } from '@muster/states';
import { t } from '@muster/values';
import {
  type Crontab,
  readCrontab,
  renderCrontab,
  TIME_FIELDS,
  withJob,
  withoutJob,
  withVariable,
  writeCrontab,
} from './crontab.ts';
import { crontabFileState } from './file-state.ts';

interface Entry {
  readonly name: string;
  readonly user: string;
}

async function planEdit(
  { name, user }: Entry,
  verb: 'written' | 'removed',
  context: PlanContext,
  edit: (table: Crontab) => Crontab | undefined,
): Promise<Plan> {
  const obstacle = withoutTool(context, 'crontab') ?? (await withoutUser(user));
  if (obstacle && verb === 'written') return obstacle;
  const edited = obstacle ? undefined : edit(await readCrontab(context, user));
  if (!edited) return unchanged(`The crontab of ${user} is as it should be`);
  return planSteps(`${name}, in the crontab of ${user},`, [
    { verb, changes: { [user]: name }, apply: (acting) => writeCrontab(acting, user, renderCrontab(edited)) },
  ]);
}

export function cronStates(): State[] {
  const user = t.text.default('root');
  const field = oneWord.default('*');
  const identifier = orFalse(oneLine)
    .default(false)
    .ifEmpty('')
    .about('What the job is known by. By default, its command.');
  const special = blankable(
    t.text.refined('a word such as @reboot', (word) => (/^@\w+$/.test(word) ? word : undefined)),
  );
  const variable = t.text.refined('the name of a variable', (name) => (/^\w+$/.test(name) ? name : undefined));
  return [
    defineState({
      name: 'cron.present',
      previewsAside: true,
      summary: "Make sure that a user's crontab has a job.",
      params: {
        name: oneLine.about('The command.'),
        user,
        minute: field.about('Like the next four, this may be random, or from:to for a number drawn once.'),
        hour: field,
        daymonth: field,
        month: field,
        dayweek: field,
        comment: t.text.optional(),
        commented: flag.default(false).about('Keeps the job in the table but disabled.'),
        identifier,
        special,
      },
      plan(args, context) {
        const { name, comment, commented, special } = args;
        const when = special ? [special] : TIME_FIELDS.map((key) => args[key]);
        const job = {
          cmd: name,
          when,
          comment,
          commented,
          identifier: args.identifier === false ? name : args.identifier || undefined,
        };
        // Another state of this run may want the same command under its default identifier. That job is not up for adoption.
        const claim = `cron job of ${args.user}: ${name}`;
        const mayAdopt = !context.run.facts.has(claim);
        if (job.identifier === name) context.run.facts.set(claim, true);
        return planEdit(args, 'written', context, (table) => withJob(table, job, mayAdopt));
      },
    }),
    defineState({
      name: 'cron.absent',
      previewsAside: true,
      summary: "Make sure that a user's crontab lacks a job.",
      params: {
        name: oneLine,
        user,
        identifier,
        special: special.about('Removes the job only if it runs at this time.'),
      },
      keywords: true,
      plan: (args, context) =>
        planEdit(args, 'removed', context, (table) =>
          withoutJob(table, args.name, args.identifier || args.name, [args.special]),
        ),
    }),
    defineState({
      name: 'cron.env_present',
      previewsAside: true,
      summary: "Make sure that a user's crontab sets a variable.",
      params: { name: variable, value: oneLine.default(''), user },
      plan: (args, context) =>
        planEdit(args, 'written', context, (table) => withVariable(table, args.name, args.value)),
    }),
    defineState({
      name: 'cron.env_absent',
      previewsAside: true,
      summary: "Make sure that a user's crontab does not set a variable.",
      params: { name: variable, user },
      plan: (args, context) => planEdit(args, 'removed', context, (table) => withVariable(table, args.name, undefined)),
    }),
    crontabFileState(),
  ];
}
