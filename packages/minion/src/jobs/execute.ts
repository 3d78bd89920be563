import {
  type FunctionCall,
  funAndArg,
  type JobOrder,
  type JobResult,
  type JobReturn,
  maskedCopy,
  type StateRun,
  whyUnsendable,
} from '@muster/protocol';
import {
  type CallResult,
  type JobSummary,
  MaskedJob,
  type MinionRuntime,
  runJobCall,
  type Secrets,
} from '@muster/runtime';
import { type CallArguments, callArguments, type Dict, isList, isTruthy } from '@muster/values';

/** The `tgt_type` of a job that `salt-call` runs. No target from a master has it. */
export const LOCAL_CALL = 'caller';

/** The `tgt_type` of a job that the daemon starts itself. Its `tgt` is None if its return is not for the master. */
export const OWN_JOB = 'own';

export function summaryOf(job: JobOrder): JobSummary {
  const { jid, tgt, tgt_type, user, schedule, peer, plan, applies_plan, yields } = job;
  return {
    jid,
    ...funAndArg(job),
    tgt,
    tgt_type,
    user,
    ...(schedule && { schedule }),
    ...(peer && { peer }),
    ...(plan && { plan }),
    ...(applies_plan && { applies_plan }),
    ...(yields && { yields }),
  };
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

export interface JobEnding extends CallResult {
  readonly stateRuns?: StateRun[] | undefined;
}

/** What holds for a call that applies states, until the function says more. */
function unbegunRun(fun: string, { kwargs }: CallArguments): StateRun {
  return { fun, whole: false, dry: fun === 'state.test' || kwargs.get('test') === true, always: [] };
}

async function executeCall(
  runtime: MinionRuntime,
  job: JobOrder,
  { fun, arg, words }: FunctionCall,
): Promise<JobEnding> {
  const given = callArguments(arg, words);
  const run =
    fun.startsWith('state.') && runtime.tables.functions.get(fun)?.appliesStates ? unbegunRun(fun, given) : undefined;
  // Any other function would do its ordinary work, which is not what was asked for.
  if ((job.plan || job.applies_plan || job.yields) && (!run || job.multi))
    return failure(
      `${fun} did not run, since a plan or a check must be one call of a built-in function that applies states.`,
    );
  const result = isBlackedOut(runtime, job, fun)
    ? failure(
        `The minion is in blackout, so ${fun} did not run. Unset minion_blackout and run saltutil.refresh_pillar.`,
      )
    : await runJobCall(runtime, summaryOf(job), fun, given, run && ((description) => Object.assign(run, description)));
  if (!run) return result;
  // The outputter for states would call the reasons for refusing a plan a failure to compile.
  const isPlanRefused = job.applies_plan !== undefined && isList(result.return);
  return { ...result, ...(isPlanRefused && { out: 'nested' }), stateRuns: [{ ...run, ended: Date.now() }] };
}

/** Runs a job's functions in order. One that fails does not stop the next. */
export async function executeJob(runtime: MinionRuntime, job: JobOrder): Promise<JobEnding> {
  const returns: Dict = new Map();
  // As with the returns, a function's last call counts.
  const runs = new Map<string, StateRun>();
  let retcode = 0;
  let success = true;
  for (const call of job.calls) {
    const result = await executeCall(runtime, job, call);
    if (!job.multi) return result;
    returns.set(call.fun, result.return);
    for (const run of result.stateRuns ?? []) runs.set(run.fun, run);
    retcode ||= result.retcode;
    success &&= result.success;
  }
  return { return: returns, retcode, success, stateRuns: runs.size > 0 ? [...runs.values()] : undefined };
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
export function returnOf(jid: string, called: JobEnding, secrets: Secrets): JobReturn {
  const result = sendable(called);
  const masked = maskedCopy(result.return, secrets.shared(result.return));
  // A run whose results are lost shows nothing about the machine.
  const state_runs = called.stateRuns?.map((run) =>
    result.return === called.return ? run : { ...run, whole: false, always: [] },
  );
  return { jid, result, interrupted: false, masked, state_runs };
}
