// Says who may stop a job, and who may steer a rollout.
import { barOf, refusal } from '@muster/access';
import { callOf, type FunctionCall, ROLLOUT_ACTIONS, type StoredJob } from '@muster/protocol';
import { dict, MusterError } from '@muster/values';
import { authoriseInPlaceOf, checkEnabled, isOffered, MINION_CLIENTS } from '../commands/enabled.ts';
import type { ApiParts, Caller } from '../context.ts';
import { ownCallOf } from './own.ts';
import type { FoundJob } from './visible.ts';

export function maySteer(parts: ApiParts, { rights }: Caller, job: StoredJob): boolean {
  const mayCall = (call: FunctionCall): boolean =>
    rights.mayCall('runner', call) && isOffered(parts, 'runner', call.fun);
  return rights.owns(job) || ROLLOUT_ACTIONS.every((action) => mayCall(callOf(`batch.${action}`, [job.jid])));
}

/** Gives the minions on which the user may stop the job, or nothing for all of them. `outcomes` are those that the user sees. */
export async function authoriseStop(
  parts: ApiParts,
  caller: Caller,
  { job, outcomes }: FoundJob,
): Promise<string[] | undefined> {
  const own = ownCallOf(job);
  if (own)
    throw new MusterError(
      'NOT_SUPPORTED',
      `The master cannot stop the ${own.kind} function ${own.call.fun}. The jobs that it sends to minions can be stopped.`,
    );
  checkEnabled(parts, ...MINION_CLIENTS);
  const { rights, user } = caller;
  if (rights.owns(job)) return undefined;
  if (job.rollout) {
    authoriseInPlaceOf(parts, caller, 'runner', callOf('batch.stop', [job.jid], dict({ kill: true })));
    return undefined;
  }
  const calls = [callOf('saltutil.kill_job', [job.jid])];
  const among = [...outcomes.keys()].filter((await rights.reachOf(calls)).has);
  const bar = barOf(parts.config.publisher_acl_blacklist, user, calls);
  if (among.length > 0 && !bar) return among;
  throw refusal(
    caller,
    { action: 'job', calls },
    bar ?? `${user} may not run saltutil.kill_job on the minions of this job`,
  );
}
