import type { ToolResult } from '@muster/host';
import { MusterError } from '@muster/values';
import type { FunctionContext } from './context.ts';

/** Fails the job without throwing, which would end the render of a template that calls the function. Gives the reason. */
export function noteFailure(context: FunctionContext, reason: string): string {
  const shown = context.services.secrets.maskText(reason);
  context.log.error(shown);
  context.setRetcode(1, shown);
  return shown;
}

/** For a function that returns the reason if it fails. */
export async function orReason<T>(context: FunctionContext, work: () => Promise<T>): Promise<T | string> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    return noteFailure(context, error.message);
  }
}

/** For a function that returns True, or the reason if it fails. */
export function trueOrReason(context: FunctionContext, work: () => Promise<unknown>): Promise<true | string> {
  return orReason(context, () => work().then((): true => true));
}

/** For a function that returns a fixed value if it fails. */
export async function orElse<T, const F>(
  context: FunctionContext,
  fallback: F,
  work: () => Promise<T>,
): Promise<T | F> {
  const outcome = await orReason(context, async () => ({ value: await work() }));
  return typeof outcome === 'string' ? fallback : outcome.value;
}

/** For a function that returns True, or False if it fails. */
export function succeeds(context: FunctionContext, work: () => Promise<unknown>): Promise<boolean> {
  return orElse(context, false, () => work().then(() => true));
}

/** For a function that returns how its command ended, as `cmd.run_all` does. The job ends as the command did. */
export function commandReport(
  context: FunctionContext,
  { pid, retcode, stdout, stderr }: ToolResult,
): { pid: number; retcode: number; stdout: string; stderr: string } {
  context.setRetcode(retcode);
  return { pid, retcode, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
}

/** The function is itself a job, and not one of `salt-call`. Scripts rely on the exit code that Salt gives for a few of those. */
export function isDaemonJob({ job, config }: FunctionContext): boolean {
  return job !== undefined && config.opts.get('__cli') !== 'salt-call';
}
