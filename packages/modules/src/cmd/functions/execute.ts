import { DEFAULT_OUTPUT_LIMIT, ExecutionError, type Host, logCommand, type ProcessResult } from '@muster/host';
import { type FunctionContext, renderText } from '@muster/runtime';
import { decodeAs, str } from '@muster/values';
import type { Command, CommandSettings } from './parameters.ts';
import { type Account, accountFor, argvFor, launchFor } from './prepare.ts';

/** What `cmd.run_all` returns. `retcode` is None for a command that was left running. */
export type Outcome = { pid: number; retcode: number | null; stdout: string; stderr: string };

function decoded(bytes: Buffer, { output_encoding, rstrip }: CommandSettings): string {
  const text = output_encoding ? decodeAs(bytes, output_encoding, 'replace') : bytes.toString();
  return rstrip ? text.trimEnd() : text;
}

function withNote(text: string, note: string): string {
  return text === '' ? note : `${text}\n${note}`;
}

function outcomeOf(result: ProcessResult, settings: CommandSettings): Outcome {
  const { pid, retcode } = result;
  const stderr = decoded(result.stderr, settings);
  let stdout = decoded(result.stdout, settings);
  if (result.truncated) stdout = withNote(stdout, `[Output beyond ${DEFAULT_OUTPUT_LIMIT / 2 ** 20} MiB was dropped]`);
  if (result.timedOut)
    return { pid, retcode: 1, stdout: withNote(stdout, `Timed out after ${settings.timeout} seconds`), stderr };
  const contains = (text: string, wanted: readonly string[] = []): boolean =>
    wanted.some((part) => part !== '' && text.includes(part));
  const succeeded =
    settings.success_retcodes?.includes(retcode) ||
    contains(stdout, settings.success_stdout) ||
    contains(stderr, settings.success_stderr);
  return { pid, retcode: succeeded ? 0 : retcode, stdout, stderr };
}

function conclude(outcome: Outcome, settings: CommandSettings, context: FunctionContext): Outcome {
  const shown = settings.hide_output ? { ...outcome, stdout: '', stderr: '' } : outcome;
  const { retcode, stdout, stderr } = shown;
  if (settings.output_loglevel !== 'quiet') context.log.debug({ retcode, stdout, stderr }, 'The command ended');
  if (!outcome.retcode || settings.ignore_retcode) return shown;
  if (settings.raise_err) {
    throw new ExecutionError(
      [`the command ended with status ${outcome.retcode}`, shown.stdout, shown.stderr].filter(Boolean).join('\n'),
    );
  }
  context.setRetcode(outcome.retcode);
  return shown;
}

/** Runs a command as the settings say, and passes its status on to the job. */
export async function execute(
  command: Command,
  settings: CommandSettings,
  context: FunctionContext,
  account?: Account,
  runner: { run: Host['runProcess'] } = { run: context.host.runProcess },
): Promise<Outcome> {
  const { template, stdin, timeout, keywords } = settings;
  // Trees pass arguments that Salt ignores. One such as `user=` deserves a word, since the command then runs as root.
  const ignored = [...keywords.keys()].map((name) => str(name)).filter((name) => !name.startsWith('__'));
  if (ignored.length > 0) context.log.warn(`Ignoring arguments that commands do not take: ${ignored.join(', ')}`);

  const render = async (text: string): Promise<string> =>
    template ? renderText(context, { text, engine: template, saltenv: settings.saltenv }) : text;
  const text = typeof command === 'string' ? await render(command) : await Promise.all(command.map(render));
  const launch = await launchFor(
    argvFor(text, settings, context),
    settings,
    account ?? (await accountFor({ ...settings, runas: settings.runas ?? context.runas })),
  );
  if (settings.output_loglevel !== 'quiet') logCommand(context, text, launch.cwd, settings.runas ?? context.runas);
  if (settings.bg) return { pid: await context.host.startProcess(launch), retcode: null, stdout: '', stderr: '' };
  const result = await runner.run({
    ...launch,
    stdin: settings.stdin_raw_newlines ? stdin : stdin?.replaceAll('\\n', '\n'),
    mergeStderr: settings.redirect_stderr,
    timeoutMs: timeout ? timeout * 1000 : undefined,
  });
  return conclude(outcomeOf(result, settings), settings, context);
}
