import { DEFAULT_OUTPUT_LIMIT, ExecutionError, type ProcessResult } from '@muster/host';
import type { FunctionContext } from '@muster/runtime';
import { decodeAs } from '@muster/values';
import type { CommandSettings } from './parameters.ts';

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

/** What a command that has ended gives its function, and its status for the job. */
export function conclude(
  result: ProcessResult,
  settings: CommandSettings,
  context: Pick<FunctionContext, 'log' | 'setRetcode'>,
): Outcome {
  const outcome = outcomeOf(result, settings);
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
