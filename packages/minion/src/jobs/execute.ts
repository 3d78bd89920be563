import { funAndArg, type JobOrder, type JobResult, type JobReturn, maskedCopy, whyUnsendable } from '@muster/protocol';
import {
  type CallResult,
  type JobSummary,
  MaskedJob,
  type MinionRuntime,
  runJobCall,
  type Secrets,
} from '@muster/runtime';
import { callArguments, type Dict, isTruthy } from '@muster/values';

/** The `tgt_type` of a job that `salt-call` runs. No target from a master has it. */
export const LOCAL_CALL = 'caller';

/** The `tgt_type` of a job that the daemon starts itself. Its `tgt` is None if its return is not for the master. */
export const OWN_JOB = 'own';

export function summaryOf(job: JobOrder): JobSummary {
  const { jid, tgt, tgt_type, user, schedule, peer } = job;
  return { jid, ...funAndArg(job), tgt, tgt_type, user, ...(schedule && { schedule }), ...(peer && { peer }) };
}

export function failure(message: string, retcode = 1): JobResult {
  return { return: message, retcode, success: false, out: undefined };
}

/** `minion_blackout` in the pillar or the grains stops the master's jobs, apart from the one that can lift it. */
export function isBlackedOut({ pillar, grains }: MinionRuntime, job: JobOrder, fun: string): boolean {
  if (job.tgt_type === LOCAL_CALL || fun === 'saltutil.refresh_pillar') return false;
  return [pillar, grains].some(
    (data) =>
      isTruthy(data.get('minion_blackout') ?? false) && ![data.get('minion_blackout_whitelist')].flat().includes(fun),
  );
}

/** Runs a job's functions in order. One that fails does not stop the next. */
export async function executeJob(runtime: MinionRuntime, job: JobOrder): Promise<CallResult> {
  const summary = summaryOf(job);
  const returns: Dict = new Map();
  let retcode = 0;
  let success = true;
  for (const { fun, arg, words } of job.calls) {
    const result = isBlackedOut(runtime, job, fun)
      ? failure(
          `The minion is in blackout, so ${fun} did not run. Unset minion_blackout and run saltutil.refresh_pillar.`,
        )
      : await runJobCall(runtime, summary, fun, callArguments(arg, words));
    if (!job.multi) return result;
    returns.set(fun, result.return);
    retcode ||= result.retcode;
    success &&= result.success;
  }
  return { return: returns, retcode, success };
}

/** A result that the master would refuse becomes one that says so. */
function sendable({ return: value, retcode, success, out }: CallResult): JobResult {
  const result = { return: value, retcode, success, out };
  const why = whyUnsendable(result);
  return why
    ? failure(`The job ran and had the return code ${retcode}, but its return cannot be sent: ${why}`)
    : result;
}

/**
 * Masks the job's secret arguments in all that this process logs or reports. For jobs in the daemon, the master masks
 * them.
 */
export function withholdArguments({ services }: MinionRuntime, job: JobOrder): void {
  services.secrets.withhold(new MaskedJob(job).texts);
}

/** Builds a return with the whole value for whoever started the job, and a masked copy for everyone else. */
export function returnOf(jid: string, called: CallResult, secrets: Secrets): JobReturn {
  const result = sendable(called);
  return { jid, result, interrupted: false, masked: maskedCopy(result.return, secrets.shared(result.return)) };
}
