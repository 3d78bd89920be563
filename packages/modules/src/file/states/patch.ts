import { absolutePath, complaintOf, existing, splitWords, type ToolResult, tryQuery, tryTool } from '@muster/host';
import {
  blankable,
  count,
  defineState,
  openSource,
  optionalText,
  type Plan,
  type PlanContext,
  planChange,
  planSteps,
  renderSource,
  type State,
  sourceList,
  templateVariables,
  templating,
  verification,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';

/** They would defeat the trial runs that tell whether the patch is needed. */
const RESERVED = /^(-[A-Za-z]*[NRro]|--(forward|reverse|reject-file|output))/;

const params = {
  name: absolutePath.about('The file, or the directory for a patch of several files.'),
  source: sourceList,
  ...verification,
  ...templating,
  options: t.text.default('').about('Further options for the patch program.'),
  strip: blankable(count).about('How many leading parts to remove from the paths in the patch.'),
  reject_file: blankable(absolutePath).about('Where to keep the parts of a patch that do not apply.'),
  saltenv: optionalText,
};

const changesOf = ({ pid, retcode, stdout, stderr }: ToolResult) => ({
  pid,
  retcode,
  stdout: stdout.trimEnd(),
  stderr: stderr.trimEnd(),
});

async function planPatch(args: InferFields<typeof params>, context: PlanContext): Promise<Plan> {
  const { name, template, strip, reject_file, saltenv = context.saltenv } = args;
  const options = splitWords(args.options);
  const reserved = options.find((option) => RESERVED.test(option));
  if (reserved) return failed(`The option ${reserved} cannot be used`);
  const place = existing(name).isDirectory() ? ['-d', name] : [name];
  const file = await openSource(context, args.source, { ...args, saltenv });
  const stdin = template
    ? await renderSource(file, { engine: template, variables: templateVariables(args, context, { name }) }, context)
    : await file.read();
  const common = [
    'patch',
    '--force',
    '--no-backup-if-mismatch',
    ...(strip === undefined ? [] : [`-p${strip}`]),
    ...options,
  ];
  const argvWith = (...more: string[]): string[] => [...common, ...more, ...place];
  const trialOf = (...more: string[]): Promise<ToolResult> =>
    tryQuery(context, argvWith('--dry-run', ...more), { stdin });
  // With fuzz, a patch that only adds lines would apply a second time.
  if ((await trialOf('--reverse', '--fuzz=0')).retcode === 0) return unchanged(`${name} is already patched`);
  const trial = await trialOf('--forward');
  if (trial.retcode === 0) {
    return planSteps(name, [
      {
        verb: 'patched',
        changes: changesOf(trial),
        async apply(acting) {
          const result = await tryTool(acting, argvWith('--forward', '--reject-file=-'), { stdin });
          const failure = result.retcode === 0 ? {} : { result: false, comment: complaintOf(result) };
          return { ...failure, changes: changesOf(result) };
        },
      },
    ]);
  }
  if ((await trialOf('--reverse')).retcode === 0) return unchanged(`${name} is already patched`);
  const comment = `The patch does not apply to ${name}\n${complaintOf(trial)}`;
  if (!reject_file) return failed(comment);
  return planChange(
    { would: comment, done: comment },
    {
      changes: { reject_file },
      async apply(acting) {
        // The patched text is thrown away, so that nothing is half applied.
        const attempt = await tryTool(acting, argvWith('--forward', '--output=-', `--reject-file=${reject_file}`), {
          stdin,
        });
        return {
          result: false,
          comment: `The patch does not apply to ${name}\n${complaintOf({ ...attempt, stdout: '' })}`,
        };
      },
    },
  );
}

export function patchState(): State {
  return defineState({
    name: 'file.patch',
    summary: 'Apply a patch, unless it has been applied.',
    params,
    plan: planPatch,
  });
}
