import { authoriseSteering, maySeeRollout } from '@muster/access';
import { refuseBarredRunner } from '@muster/config';
import { jobId, ROLLOUT_ACTIONS, type RolloutStatus } from '@muster/protocol';
import { MusterError, t } from '@muster/values';
import { chunksOf } from '../commands/lowstate.ts';
import { orText } from '../commands/text.ts';
import type { ApiParts, Caller } from '../context.ts';
import { type Route, route } from '../http/route.ts';
import { findJob } from '../jobs/visible.ts';

/** One that the user may not see does not exist. */
async function visibleStatus(
  parts: ApiParts,
  { rights }: Caller,
  jid: string,
  wait = false,
): Promise<RolloutStatus | undefined> {
  const [found, { status }] = await Promise.all([
    findJob(parts, jid),
    parts.master.call('rollouts.read', { jid, wait }),
  ]);
  return found && status && (await maySeeRollout(rights, found.job, status)) ? status : undefined;
}

const steering = { action: t.oneOf(ROLLOUT_ACTIONS) };

export const rolloutRoutes: Route[] = [
  route(
    { method: 'GET', path: '/muster/rollouts', summary: 'Give the status of each rollout that is running or paused.' },
    async ({ parts }, { caller }) => {
      const rollouts: RolloutStatus[] = [];
      for (const jid of await parts.master.call('rollouts.active', {})) {
        const status = await visibleStatus(parts, caller, jid);
        if (status) rollouts.push(status);
      }
      return { rollouts };
    },
  ),
  route(
    {
      method: 'GET',
      path: '/muster/rollouts/:jid',
      summary: 'Say how far a rollout has come, why it halted, who was changed and who was spared.',
      query: { jid: jobId, wait: orText(t.boolean).default(false).about('First wait up to 30 s for its end.') },
    },
    async ({ parts, query: { jid, wait } }, { caller }) => {
      const status = await visibleStatus(parts, caller, jid, wait);
      if (!status) throw new MusterError('NO_SUCH_JOB', `There is no rollout ${jid}. It may have expired.`);
      return status;
    },
  ),
  route(
    {
      method: 'POST',
      path: '/muster/rollouts/:jid',
      summary: 'Pause, resume or stop a rollout. `changed` says whether that did anything.',
      query: { jid: jobId },
      body: steering,
    },
    async ({ parts, query: { jid }, body }, { caller }) => {
      const { action } = t.record(steering).read(chunksOf(body)[0]);
      const job = (await findJob(parts, jid))?.job;
      authoriseSteering(caller, jid, job, action);
      if (!job?.rollout) throw new MusterError('NO_SUCH_JOB', `There is no rollout ${jid}. It may have expired.`);
      if (!caller.rights.owns(job)) refuseBarredRunner(parts.config, 'runner', `batch.${action}`);
      return { changed: await caller.client.steerRollout(jid, action) };
    },
  ),
];
