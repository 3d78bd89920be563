import { failed, type Plan, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { textDiff } from '../files/diff.ts';
import { terminated } from '../files/text.ts';
import { parseSource, readSource } from '../functions/sources.ts';
import { withheld } from '../masking/files.ts';
import { flag, unused } from '../parameters.ts';
import { renderText } from '../rendering.ts';
import {
  type Crontab,
  rawCrontab,
  readCrontab,
  renderCrontab,
  TIME_FIELDS,
  withJob,
  withoutJob,
  withVariable,
  writeCrontab,
} from '../settings/crontab.ts';
import { oneLine, oneWord } from '../settings/lines.ts';
import { defineState, type State, type StateContext } from './define.ts';
import { templating } from './file/parameters.ts';
import { templateVariables } from './file/templates.ts';
import { foreseen, withoutTool, withoutUser } from './support.ts';

interface Entry {
  readonly name: string;
  readonly user: string;
}

async function planEdit(
  { name, user }: Entry,
  verb: 'written' | 'removed',
  context: StateContext,
  edit: (table: Crontab) => Crontab | undefined,
): Promise<Plan> {
  const obstacle = withoutTool('crontab') ?? (await withoutUser(user));
  if (obstacle && verb === 'written') return obstacle;
  const edited = obstacle ? undefined : edit(await readCrontab(context, user));
  if (!edited) return unchanged(`The crontab of ${user} is as it should be`);
  return foreseen({ subject: `${name}, in the crontab of ${user},`, verb, changes: { [user]: name } }, () =>
    writeCrontab(context, user, renderCrontab(edited)),
  );
}

export function cronStates(): State[] {
  const user = t.text.default('root');
  const field = oneWord.default('*');
  const identifier = t
    .custom<string | false>('text on one line', (value) => (value === false ? false : oneLine.traits.convert(value)))
    .default(false)
    .about('What the job is known by. By default, its command.');
  const variable = t.text.refined('the name of a variable', (name) => (/^\w+$/.test(name) ? name : undefined));
  return [
    defineState({
      name: 'cron.present',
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
        special: t.text
          .refined('a word such as @reboot', (word) => (/^@\w+$/.test(word) ? word : undefined))
          .optional(),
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
        return planEdit(args, 'written', context, (table) => withJob(table, job));
      },
    }),
    defineState({
      name: 'cron.absent',
      summary: "Make sure that a user's crontab lacks a job.",
      params: { name: oneLine, user, identifier, special: unused },
      keywords: true,
      plan: (args, context) =>
        planEdit(args, 'removed', context, (table) =>
          withoutJob(table, args.name, args.identifier === false ? args.name : args.identifier),
        ),
    }),
    defineState({
      name: 'cron.env_present',
      summary: "Make sure that a user's crontab sets a variable.",
      params: { name: variable, value: oneLine.default(''), user },
      plan: (args, context) =>
        planEdit(args, 'written', context, (table) => withVariable(table, args.name, args.value)),
    }),
    defineState({
      name: 'cron.env_absent',
      summary: "Make sure that a user's crontab does not set a variable.",
      params: { name: variable, user },
      plan: (args, context) => planEdit(args, 'removed', context, (table) => withVariable(table, args.name, undefined)),
    }),
    defineState({
      name: 'cron.file',
      summary: "Make a file a user's whole crontab.",
      params: { name: t.text.about('A salt:// source or a path on the minion.'), user, ...templating },
      async plan(args, context) {
        const { name, template } = args;
        const source = parseSource(context, name, context.saltenv);
        if (source.kind === 'url')
          return failed('cron.file does not download. Fetch the file with file.managed, which checks its hash.');
        const obstacle = withoutTool('crontab') ?? (await withoutUser(args.user));
        if (obstacle) return obstacle;
        const text = (await readSource(context, name, context.saltenv))?.toString();
        if (text === undefined) return failed(`There is no file ${name}`);
        const rendering = {
          text,
          path: source.path,
          saltenv: context.saltenv,
          variables: templateVariables(args, context),
        };
        const wanted = terminated(
          template ? await renderText(context, { ...rendering, engine: template }) : text,
        ).replaceAll('\r\n', '\n');
        const present = await rawCrontab(context, args.user);
        if (present === wanted) return unchanged(`The crontab of ${args.user} is as it should be`);
        const report = {
          subject: `The crontab of ${args.user}`,
          verb: 'replaced',
          changes: { diff: withheld(context, textDiff(present, wanted)) },
          previewsChanges: true,
        };
        return foreseen(report, () => writeCrontab(context, args.user, wanted));
      },
    }),
  ];
}
