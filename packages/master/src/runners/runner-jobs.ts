import { hostname } from 'node:os';
import { Secrets } from '@muster/modules';
import { type FunctionCall, type JobResult, tags } from '@muster/protocol';
import { callArguments, dict, MusterError, messageOf, type Value } from '@muster/values';
import { type JobLedger, outcomeOf } from '../jobs/ledger.ts';
import type { Runner, RunnerParts } from './context.ts';

export interface RunnerRequest {
  readonly call: FunctionCall;
  readonly user: string;
  readonly async: boolean;
}

async function invoke(
  runner: Runner,
  { arg, words }: FunctionCall,
  parts: RunnerParts,
  secrets: Secrets,
): Promise<JobResult> {
  let out = runner.outputter;
  const setOutputter = (name: string): void => {
    out = name;
  };
  try {
    const value = await runner.invoke(callArguments(arg, words), { ...parts, setOutputter, secrets });
    return { return: value, retcode: 0, success: true, out };
  } catch (err) {
    if (!(err instanceof MusterError)) parts.log.error({ err, runner: runner.name }, 'A runner failed');
    return { return: `${runner.name}: ${messageOf(err)}`, retcode: 1, success: false, out: undefined };
  }
}

/** A runner's events show its keywords as a plain dictionary. */
function funArgs({ arg }: FunctionCall): Value[] {
  const { args, kwargs } = callArguments(arg);
  return kwargs.size > 0 ? [...args, new Map(kwargs)] : [...args];
}

/** Runs a runner as a job of the master's own, with Salt's events around it. */
export async function runRunner(
  { call, user, async }: RunnerRequest,
  parts: RunnerParts,
  ledger: JobLedger,
): Promise<{ jid: string; result: JobResult | undefined }> {
  const { store, bus, runners } = parts;
  const runner = runners.get(call.fun);
  if (!runner) throw new MusterError('UNKNOWN_FUNCTION', `'${call.fun}' is not available.`);
  const id = `${hostname()}_master`;
  const fun = `runner.${call.fun}`;
  // The arguments of `nacl.*` are plain text and keys.
  const recorded = call.fun.startsWith('nacl.') ? { fun, arg: [], words: undefined } : { ...call, fun };
  const secrets = new Secrets();
  const job = ledger.newJob({ calls: [recorded], multi: false, tgt: id, tgt_type: 'list', user, progress: false });
  const { jid } = job;
  const about = { fun, jid, user, fun_args: funArgs(recorded) };
  const start = [ledger.startedBy(id, job), bus.event(tags.runnerNew(jid), about)];
  // Someone who waits gets the answer even while the store cannot be written.
  if (async) await store.write(start);
  else store.record(start);

  const finished = invoke(runner, call, parts, secrets).then((result) => {
    const shown = bus.trimmed(secrets.mask(result.return));
    const event = bus.event(tags.runnerReturn(jid), { ...about, return: shown, success: result.success });
    // A large answer that has been read, such as another job's returns, is not stored a second time.
    const stored = {
      ...result,
      return: dict({ ...about, return: async ? result.return : shown, success: result.success }),
    };
    store.record([{ op: 'result', jid, id, outcome: outcomeOf(result), result: stored, event }]);
    return result;
  });
  return { jid, result: async ? undefined : await finished };
}
