// Stops a job that was sent to minions. A rollout is halted, what has not been sent is withdrawn, and the rest is killed.
// The answer comes from the outcomes that are stored afterwards, and not from what was tried.
import {
  callOf,
  type controlMethods,
  isOpen,
  type Outcome,
  type ParamsOf,
  pause,
  type ResultOf,
} from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { auditRow } from '../audit/entries.ts';
import type { Presence } from '../presence/presence.ts';
import type { Rollouts } from '../rollouts/rollouts.ts';
import type { Store } from '../store/store.ts';
import type { Dispatcher } from './dispatcher.ts';

export interface StoppingParts {
  readonly store: Pick<Store, 'cluster' | 'job' | 'outcomes' | 'write'>;
  readonly dispatcher: Pick<Dispatcher, 'publish' | 'withdraw'>;
  readonly rollouts: Pick<Rollouts, 'steer'>;
  readonly presence: Pick<Presence, 'isPresent'>;
}

type Stop = (typeof controlMethods)['jobs.stop'];

/** A kill that comes between a job's turn and the start of its process finds nothing, so there is a second. */
const KILLS = 2;
const WAIT_PER_KILL_MS = 3000;
const LOOK_EVERY_MS = 100;
const STOPPED: readonly Outcome[] = ['interrupted', 'not_delivered', 'not_started', 'expired'];

const isPending = (outcome: Outcome | undefined): boolean =>
  outcome === 'held' || (outcome !== undefined && isOpen(outcome));

function whyNotStopped(outcome: Outcome | undefined, isPresent: boolean, refusal: string | undefined): string {
  if (outcome === 'held') return 'The job is still held for it, and may run when it is back.';
  if (outcome === 'lost') return 'It was lost during the job, which may still be running there.';
  if (!isPending(outcome)) return 'The job ended there before it could be stopped.';
  if (!isPresent) return 'It is not connected, and the job may still be running there.';
  return refusal ?? 'It was told to kill the job, but has not reported its end.';
}

/** Gives the reason if the kill could not be sent. */
async function kill(
  { dispatcher }: StoppingParts,
  { jid, user, owner, origin }: ParamsOf<Stop>,
  tgt: string[],
): Promise<string | undefined> {
  const calls = [callOf('saltutil.kill_job', [jid])];
  try {
    await dispatcher.publish({ tgt, tgt_type: 'list', delimiter: ':', calls, multi: false, user, owner, origin });
    return undefined;
  } catch (error) {
    if (codeOf(error) !== 'NOT_ALLOWED' && codeOf(error) !== 'NO_MATCH') throw error;
    return `The job could not be killed: ${messageOf(error)}.`;
  }
}

export async function stopJob(parts: StoppingParts, request: ParamsOf<Stop>): Promise<ResultOf<Stop>> {
  const { store, dispatcher, rollouts, presence } = parts;
  const { jid } = request;
  const job = await store.job(jid);
  if (!job) throw new MusterError('NO_SUCH_JOB', `There is no job ${jid}. It may have expired.`);
  let outcomes = await store.outcomes(jid);
  const ids = (request.among ?? [...outcomes.keys()]).filter(
    (id) => isPending(outcomes.get(id)) || outcomes.get(id) === 'lost',
  );
  await store.write([{ op: 'audit', ...auditRow('job', request, { jid, action: 'stop', minions: ids }) }]);
  if (job.rollout) await rollouts.steer(jid, 'stop', request);
  if (store.cluster) store.cluster.tell({ type: 'withdrawal', jid, ids });
  else dispatcher.withdraw(jid, ids);

  // An absent minion that has taken the job is not waited for, since nothing can reach it.
  const isAwaited = (id: string): boolean =>
    isPending(outcomes.get(id)) && (presence.isPresent(id) || !['running', 'queued'].includes(outcomes.get(id) ?? ''));
  let refusal: string | undefined;
  outcomes = await store.outcomes(jid);
  for (let kills = 0; kills < KILLS && ids.some(isAwaited); kills++) {
    const reachable = ids.filter((id) => isPending(outcomes.get(id)) && presence.isPresent(id));
    if (reachable.length > 0) refusal = await kill(parts, request, reachable);
    for (const end = performance.now() + WAIT_PER_KILL_MS; performance.now() < end && ids.some(isAwaited); ) {
      await pause(LOOK_EVERY_MS);
      outcomes = await store.outcomes(jid);
    }
  }
  const isStopped = (id: string): boolean => STOPPED.some((outcome) => outcome === outcomes.get(id));
  const others = ids.filter((id) => !isStopped(id));
  return {
    stopped: ids.filter(isStopped),
    not_stopped: new Map(others.map((id) => [id, whyNotStopped(outcomes.get(id), presence.isPresent(id), refusal)])),
  };
}
