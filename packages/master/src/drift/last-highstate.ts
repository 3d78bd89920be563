// Finds a minion's last real highstate among the stored jobs. The store does not keep how a minion described a run, so
// each is inferred from its call and its results. Only for the newest whole run does the drift record have the minion's word.
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { type FunctionCall, type Highstate, reportedArguments } from '@muster/protocol';
import { isDict, isList, isTruthy, type Value } from '@muster/values';
import { shownJob } from '../jobs/masking.ts';
import type { JobRecord, Store, StoredOutcome } from '../store/store.ts';
import { changesOf, type Findings, findingsOf, partOf } from './findings.ts';
import { inferredRun } from './inference.ts';
import { decodeHead } from './record.ts';

type Reads = Pick<Store, 'drift' | 'job' | 'outcomeOn' | 'outcomesOfMinion'>;

const SEARCH_MS = 2000;
/** As a state run that is a job by itself has them. */
const RETCODE = { succeeded: 0, unrendered: 1, failed: 2 };

/** Those that the minion has finished, newest first. In between it gives nothing, so that the caller can give up. */
async function* finishedJobs(
  store: Reads,
  id: string,
  start: string | undefined,
): AsyncGenerator<JobRecord | undefined> {
  for (let page = await store.outcomesOfMinion(id, start); page.length > 0; ) {
    for (const { jid, outcome } of page) {
      if (outcome !== 'returned' && outcome !== 'failed') continue;
      yield await store.job(jid);
      await yieldToLoop();
    }
    await yieldToLoop();
    page = await store.outcomesOfMinion(id, page.at(-1)?.jid);
    if (page.length > 0) yield undefined;
  }
}

/** The return holds only the last result of a function that a job calls twice, so that call decides. */
function withoutDryRuns(calls: readonly FunctionCall[]): FunctionCall[] {
  const isDry = new Map(calls.map((call) => [call.fun, inferredRun(call)?.dry]));
  return calls.filter(({ fun }) => !isDry.get(fun));
}

/** A dry run that finds nothing to do returns the same as a real one, so only these signs tell them apart. */
function isCertainlyReal({ calls }: JobRecord, fun: string, results: Value): boolean {
  const hasChanged = (state: Value): boolean =>
    isDict(state) && state.get('result') === true && isTruthy(changesOf(state));
  return (
    calls.some((call) => call.fun === fun && reportedArguments(call).keywords.get('test') === false) ||
    (isDict(results) && [...results.values()].some(hasChanged))
  );
}

/** The other functions of a job have their share in its return code, which is therefore worked out again. */
function retcodeOf(job: JobRecord, retcode: number, { states, error }: Findings): number {
  if (!job.multi) return retcode;
  if (error !== undefined) return RETCODE.unrendered;
  return states.some(({ kind }) => kind === 'failed') ? RETCODE.failed : RETCODE.succeeded;
}

function highstateOf(job: JobRecord, { outcome, result, masked }: StoredOutcome, findings: Findings): Highstate {
  const { fun } = findings.run;
  const retcode = retcodeOf(job, result?.retcode ?? 0, findings);
  return {
    job: shownJob(job),
    outcome: retcode === 0 && (job.multi || outcome === 'returned') ? 'returned' : 'failed',
    retcode,
    return: partOf(job, fun, result?.return ?? null),
    masked: masked === undefined ? undefined : partOf(job, fun, masked),
  };
}

export async function lastHighstate(
  store: Reads,
  id: string,
  before: string | undefined,
): Promise<{ found?: Highstate; gave_up: boolean }> {
  const end = performance.now() + SEARCH_MS;
  const [row] = await store.drift.read([id], ['head']);
  const record = row && decodeHead(row.head);
  /** A later run was dry although its call did not say so: the minion's own settings make runs dry. */
  let isSetToTest = false;
  for await (const job of finishedJobs(store, id, before)) {
    if (performance.now() > end) return { gave_up: true };
    if (!job?.calls.some((call) => inferredRun(call)?.dry === false) || job.plan || job.yields) continue;
    const stored = await store.outcomeOn(job.jid, id);
    const { result } = stored ?? {};
    // A minion gives its reasons for refusing a plan as a list.
    if (!stored || !result || (job.applies_plan && isList(result.return))) continue;
    const real = { ...job, calls: withoutDryRuns(job.calls) };
    const findings = findingsOf(real, { result, interrupted: false }, result.return);
    if (!findings) continue;
    const { fun, dry } = findings.run;
    const isRecorded = record?.jid === job.jid && real.calls.length === job.calls.length;
    if (isRecorded ? record.dry : dry) isSetToTest = true;
    else if (isRecorded || !isSetToTest || isCertainlyReal(job, fun, partOf(job, fun, result.return)))
      return { found: highstateOf(job, stored, findings), gave_up: false };
  }
  return { gave_up: false };
}
