import { type CallResult, type JobSummary, type MinionRuntime, runJobCall } from '@muster/modules';
import { encodeWithinLimits, funAndArg, type JobOrder, type JobResult } from '@muster/protocol';
import { callArguments, type Dict, messageOf } from '@muster/values';

export function summaryOf(job: JobOrder): JobSummary {
  const { jid, tgt, tgt_type, user } = job;
  return { jid, ...funAndArg(job), tgt, tgt_type, user };
}

export function failure(message: string, retcode = 1): JobResult {
  return { return: message, retcode, success: false, out: undefined };
}

/** Runs a job's functions in order. One that fails does not stop the next. */
export async function executeJob(runtime: MinionRuntime, job: JobOrder): Promise<CallResult> {
  const summary = summaryOf(job);
  const returns: Dict = new Map();
  let retcode = 0;
  let success = true;
  for (const { fun, arg, words } of job.calls) {
    const result = await runJobCall(runtime, summary, fun, callArguments(arg, words));
    if (!job.multi) return result;
    returns.set(fun, result.return);
    retcode ||= result.retcode;
    success &&= result.success;
  }
  return { return: returns, retcode, success };
}

/** A result that the master would refuse becomes one that says so. */
export function sendable({ return: value, retcode, success, out }: CallResult): JobResult {
  const result = { return: value, retcode, success, out };
  try {
    // Wrapped deeper and padded, since it travels inside other messages.
    encodeWithinLimits([[[[[[result, Buffer.alloc(1024)]]]]]]);
    return result;
  } catch (error) {
    return failure(
      `The job ran and had the return code ${retcode}, but its return cannot be sent: ${messageOf(error)}`,
    );
  }
}
