import { absolutePath, complaintOf, existing, splitWords, type ToolResult, tryTool } from '@muster/host';
import {
  blankable,
  count,
  defineCustomState as defineState,
  openSource,
  optionalText,
  type Plan,
  renderSource,
  type State,
  type StateContext,
  sourceList,
  templateVariables,
  templating,
  verification,
} from '@muster/runtime';
import { change, failed, unchanged } from '@muster/states';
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

async function planPatch(args: InferFields<typeof params>, context: StateContext): Promise<Plan> {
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
  const patch = (...more: string[]): Promise<ToolResult> => tryTool(context, [...common, ...more, ...place], { stdin });
  // With fuzz, a patch that only adds lines would apply a second time.
  if ((await patch('--dry-run', '--reverse', '--fuzz=0')).retcode === 0) return unchanged(`${name} is already patched`);
  const trial = await patch('--dry-run', '--forward');
  if (trial.retcode === 0) {
    return change({ comment: `${name} would be patched`, changes: changesOf(trial) }, async () => {
      const result = await patch('--forward', '--reject-file=-');
      const comment = result.retcode === 0 ? `${name} was patched` : complaintOf(result);
      return { result: result.retcode === 0, comment, changes: changesOf(result) };
    });
  }
  if ((await patch('--dry-run', '--reverse')).retcode === 0) return unchanged(`${name} is already patched`);
  const comment = `The patch does not apply to ${name}\n${complaintOf(trial)}`;
  if (!reject_file) return failed(comment);
  return change({ comment }, async () => {
    // The patched text is thrown away, so that nothing is half applied.
    const attempt = await patch('--forward', '--output=-', `--reject-file=${reject_file}`);
    return {
      result: false,
      comment: `The patch does not apply to ${name}\n${complaintOf({ ...attempt, stdout: '' })}`,
    };
  });
}

export function patchState(): State {
  return defineState({
    name: 'file.patch',
    summary: 'Apply a patch, unless it has been applied.',
    params,
    plan: planPatch,
  });
}
