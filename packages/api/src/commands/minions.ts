import { randomInt } from 'node:crypto';
import { authoriseJob, type TargetExpression } from '@muster/access';
import { type PublishedJob, type Report, type Verdict, type Work, watchJob, watchRollout } from '@muster/client';
import { type FunctionCall, type RolloutOptions, type RolloutStatus, returnerChoice } from '@muster/protocol';
import { codeOf, compareText, type Dict, dict, MusterError, type Value } from '@muster/values';
import type { ApiParts, Caller } from '../context.ts';
import { onTheWire } from './idempotency.ts';

/** A job that the access list allows on exactly these minions. */
export interface AllowedJob {
  readonly target: TargetExpression;
  readonly work: Work & {
    calls: FunctionCall[];
    multi: boolean;
    rollout?: RolloutOptions | undefined;
    follow?: boolean;
  };
  readonly minions: string[];
  readonly present: string[];
  readonly missing: string[];
  /** Those in the user's reach for which the target cannot be decided. */
  readonly undecided: string[];
}

export async function allowedJob(
  caller: Caller,
  target: TargetExpression,
  work: AllowedJob['work'],
): Promise<AllowedJob> {
  const asked = { target, calls: work.calls, ret_kwargs: work.ret_kwargs, rollout: work.rollout };
  const { within, ...selected } = await authoriseJob(caller, asked, (each) => caller.client.resolve(each));
  return { target, work: { ...work, within }, ...selected };
}

/** Nothing, if no minion matches. */
export async function publishJob(
  { master }: ApiParts,
  { user, owner, origin }: Caller,
  { target, work, minions, undecided }: AllowedJob,
  signal: AbortSignal,
): Promise<PublishedJob | undefined> {
  const { calls, multi, plan, rollout, timeout, deliverWithin, within, metadata, follow } = work;
  const among = [...minions, ...undecided];
  const job = {
    ...target,
    within,
    calls,
    multi,
    plan,
    timeout,
    metadata,
    follow,
    progress: follow,
    deliver_within: deliverWithin,
    user,
    owner,
    origin,
    among,
    ...returnerChoice(work),
    ...onTheWire(work, true),
  };
  try {
    return await (rollout
      ? master.start('rollouts.start', { ...job, rollout }, signal)
      : master.start('jobs.publish', job, signal));
  } catch (error) {
    if (codeOf(error) === 'NO_MATCH') return undefined;
    throw error;
  }
}

/** A minion without a return is False, as in Salt. */
function entryOf({ result, jid }: Verdict, isFull: boolean): Value {
  if (!result) return false;
  return isFull ? dict({ ret: result.return, retcode: result.retcode, jid, out: result.out }) : result.return;
}

function masterGone({ jid }: PublishedJob): Error {
  return new MusterError('MASTER_UNAVAILABLE', `The master went away during the job ${jid}`);
}

/**
 * Follows a rollout for a request that waits for it. Unless the client has said that it may come back for the answer, the
 * rollout stops with the request. It always stops when the user loses the right to it.
 */
async function attend(
  { stopping }: ApiParts,
  { client }: Caller,
  job: PublishedJob,
  work: Work,
  report: Report,
  signal: AbortSignal,
): Promise<RolloutStatus | undefined> {
  const status = await watchRollout(job, { client, report, signal });
  if (status) return status;
  if (!signal.aborted) throw masterGone(job);
  const hasLostRights = signal.reason instanceof MusterError && !stopping.aborted;
  if (hasLostRights || work.idempotencyKey === undefined) await client.steerRollout(job.jid, 'stop');
  return undefined;
}

/** Each minion's answer, in the order in which they came. */
export async function answersOf(
  parts: ApiParts,
  caller: Caller,
  job: AllowedJob,
  isFull: boolean,
  signal: AbortSignal,
): Promise<[string, Value][]> {
  const published = await publishJob(parts, caller, job, signal);
  if (!published) return [];
  const verdicts = new Map<string, Verdict>();
  const report: Report = (verdict) => verdicts.set(verdict.id, verdict);
  const status = job.work.rollout && (await attend(parts, caller, published, job.work, report, signal));
  if (!job.work.rollout) await watchJob(caller.client, published, report, signal);
  if ([...verdicts.values()].some(({ outcome }) => outcome === 'master_gone')) throw masterGone(published);
  // A return that looks good must not hide that its minion then failed the gate, or never came back.
  const hasFailedSince = ({ id, outcome }: Verdict): boolean =>
    outcome === 'returned' && status?.failures.has(id) === true;
  return [...verdicts.values()].map((verdict) => [verdict.id, !hasFailedSince(verdict) && entryOf(verdict, isFull)]);
}

export async function runAndWait(...asked: Parameters<typeof answersOf>): Promise<Dict> {
  return new Map((await answersOf(...asked)).sort(([a], [b]) => compareText(a, b)));
}

export function withSubset(job: AllowedJob, count: number): AllowedJob {
  const rest = [...job.present];
  const minions: string[] = [];
  while (minions.length < count && rest.length > 0) minions.push(...rest.splice(randomInt(rest.length), 1));
  const target = { tgt: minions, tgt_type: 'list', delimiter: ':' };
  // The target that they were drawn from must still hold for each.
  const within = [{ ...job.target }, ...(job.work.within ?? [])];
  return { ...job, minions, undecided: [], target, work: { ...job.work, within } };
}
