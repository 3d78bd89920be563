// Reads from a job's calls whether it only pretends, and makes the command that does the same for real.
import { splitWords } from '@muster/host';
import { callOf, type FunctionCall, reportedArguments, type StoredJob } from '@muster/protocol';
import { asksForDryRun, callArguments, isSwitchedOn, splitKeyword, type Value } from '@muster/values';
import type { Builtins } from '../catalogue.ts';
import { lineOf } from '../commands/command-line.ts';
import type { ApiParts } from '../context.ts';
import { hasDryRun, hasRunnerDryRun } from '../dry-run.ts';
import { ownCallOf } from './own.ts';

type Catalogues = Pick<ApiParts, 'catalogue' | 'runners'>;
type Pretence = 'dry_run' | 'mock';

const parametersOf = (builtins: Builtins, fun: string): string[] => Object.keys(builtins.get(fun)?.params ?? {});

/** The job with the keywords of its state calls marked as such, which they are not in the reports of Salt's minions. */
export function withMarkedKeywords(job: StoredJob, builtins: Builtins): StoredJob {
  // Only a job that a minion has started by itself has no delimiter.
  if (job.delimiter !== undefined) return job;
  const calls = job.calls.map((call) => {
    // The first argument of `state.high` and `state.low` is a dictionary, and must not be taken for keywords.
    if (call.words || !hasDryRun(call.fun) || parametersOf(builtins, call.fun)[0] === 'data') return call;
    const { positional, keywords } = reportedArguments(call);
    return callOf(call.fun, positional, keywords);
  });
  return { ...job, calls };
}

function pretenceOfCall(call: FunctionCall, builtins: Builtins): Pretence | undefined {
  const { args, kwargs } = callArguments(call.arg);
  const test: Value = kwargs.get('test') ?? args[parametersOf(builtins, call.fun).indexOf('test')] ?? null;
  if (call.fun === 'state.test' || asksForDryRun('test', test)) return 'dry_run';
  return isSwitchedOn(kwargs.get('mock')) ? 'mock' : undefined;
}

/** Nothing, if any of the job's calls acts for real. */
export function pretenceOf(job: StoredJob, { catalogue, runners }: Catalogues): Pretence | undefined {
  if (job.plan) return 'dry_run';
  const own = ownCallOf(job);
  if (own)
    return own.kind === 'runner' && hasRunnerDryRun(own.call.fun)
      ? pretenceOfCall(own.call, runners.functions)
      : undefined;
  const pretences = withMarkedKeywords(job, catalogue.functions).calls.map((call) =>
    hasDryRun(call.fun) ? pretenceOfCall(call, catalogue.functions) : undefined,
  );
  if (pretences.includes(undefined)) return undefined;
  return pretences.includes('dry_run') ? 'dry_run' : pretences[0];
}

/** The command without `test` and `mock`. Words that followed a `test` given by position get their names. */
export function forReal(
  { fun, args }: { fun: string; args: string },
  builtins: Builtins,
): { fun: string; args: string } {
  const parameters = parametersOf(builtins, fun);
  const testAt = parameters.indexOf('test');
  let position = -1;
  const words = splitWords(args).flatMap((word) => {
    const [keyword] = splitKeyword(word) ?? [];
    if (keyword !== undefined) return keyword === 'test' || keyword === 'mock' ? [] : [word];
    position++;
    if (testAt < 0 || position < testAt || position >= parameters.length) return [word];
    return position === testAt ? [] : [`${parameters[position]}=${word}`];
  });
  return { fun: fun === 'state.test' ? 'state.apply' : fun, args: lineOf(words) };
}
