import { randomInt } from 'node:crypto';
import { authoriseJob, type TargetExpression } from '@muster/access';
import { type PublishedJob, type Report, rollOut, type Verdict, type Work, watchJob, windowSize } from '@muster/client';
import { type FunctionCall, returnerChoice } from '@muster/protocol';
import { codeOf, compareText, type Dict, dict, MusterError, type Value } from '@muster/values';
import type { ApiParts, Caller } from '../context.ts';
import { onTheWire } from './idempotency.ts';
import type { Command } from './lowstate.ts';

/** A job that the access list allows on exactly these minions. */
export interface AllowedJob {
  readonly target: TargetExpression;
  readonly work: Work & { calls: FunctionCall[]; multi: boolean };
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
  const asked = { target, calls: work.calls, ret_kwargs: work.ret_kwargs };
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
  const { calls, multi, timeout, deliverWithin, within, metadata } = work;
  const among = [...minions, ...undecided];
  const job = {
    ...target,
    within,
    calls,
    multi,
    timeout,
    metadata,
    deliver_within: deliverWithin,
    user,
    owner,
    origin,
    among,
  };
  try {
    return await master.start('jobs.publish', { ...job, ...returnerChoice(work), ...onTheWire(work, true) }, signal);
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

async function gather(isFull: boolean, produce: (report: Report) => Promise<void>): Promise<[string, Value][]> {
  const verdicts = new Map<string, Verdict>();
  await produce((verdict) => verdicts.set(verdict.id, verdict));
  const cutShort = [...verdicts.values()].find(({ outcome }) => outcome === 'master_gone');
  if (cutShort)
    throw new MusterError('MASTER_UNAVAILABLE', `The master went away during the job ${cutShort.jid ?? ''}`.trim());
  return [...verdicts.values()].map((verdict) => [verdict.id, entryOf(verdict, isFull)]);
}

export async function runAndWait(
  parts: ApiParts,
  caller: Caller,
  job: AllowedJob,
  isFull: boolean,
  signal: AbortSignal,
): Promise<Dict> {
  const published = await publishJob(parts, caller, job, signal);
  const entries = published ? await gather(isFull, (report) => watchJob(caller.client, published, report, signal)) : [];
  return new Map(entries.sort(([a], [b]) => compareText(a, b)));
}

/** For jobs on lists of the minions that the target has selected, for each of which it must still hold. */
function onChosenMinions({ work, target }: AllowedJob): AllowedJob['work'] {
  return { ...work, within: [{ ...target }, ...(work.within ?? [])] };
}

export async function runInBatches(
  { client }: Caller,
  job: AllowedJob,
  command: Command,
  signal: AbortSignal,
): Promise<Dict[]> {
  const [minions, work] = [job.present, onChosenMinions(job)];
  const isPresent = new Set(minions);
  const unreachable = [...job.minions, ...job.undecided, ...job.missing]
    .filter((id) => !isPresent.has(id))
    .map((id): Verdict => ({ id, outcome: 'not_connected' }));
  const { batch, batch_wait: waitSeconds, failhard } = command;
  const size = windowSize(batch, minions.length);
  // Salt ignores full_return in a batch, and its clients send it all the same.
  const entries = await gather(false, (report) =>
    rollOut({ client, work, minions, unreachable, size, waitSeconds, failhard, signal }, report),
  );
  return entries.map((entry) => new Map([entry]));
}

export function withSubset(job: AllowedJob, count: number): AllowedJob {
  const rest = [...job.present];
  const minions: string[] = [];
  while (minions.length < count && rest.length > 0) minions.push(...rest.splice(randomInt(rest.length), 1));
  const target = { tgt: minions, tgt_type: 'list', delimiter: ':' };
  return { ...job, minions, undecided: [], target, work: onChosenMinions(job) };
}
