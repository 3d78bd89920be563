import { authorisePlan, authoriseSteering, maySeeRollout } from '@muster/access';
import { jobId, ROLLOUT_ACTIONS, type RolloutStatus } from '@muster/protocol';
import { dict, MusterError, t } from '@muster/values';
import { idempotencyOf, onTheWire, repeatable } from '../commands/idempotency.ts';
import { chunksOf } from '../commands/lowstate.ts';
import { ROLLOUT, rolloutOf } from '../commands/rollout.ts';
import { checkEnabled } from '../commands/run.ts';
import { orText } from '../commands/text.ts';
import type { ApiParts, Caller } from '../context.ts';
import { type Route, route } from '../http/route.ts';
import { findJob } from './jobs.ts';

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
      return { changed: await caller.client.steerRollout(jid, action) };
    },
  ),
  repeatable(
    route(
      {
        method: 'POST',
        path: '/muster/plans/:jid/apply',
        summary: 'Apply a plan, as a rollout if any of its options is given.',
        query: { jid: jobId },
        body: ROLLOUT,
      },
      async ({ parts, query: { jid: plan }, body, request, reply, signal }, { caller }) => {
        checkEnabled(parts, 'local_async');
        const { master } = parts;
        const { user, owner, origin, client } = caller;
        const rollout = rolloutOf(chunksOf(body ?? dict())[0] ?? dict());
        const once = onTheWire(idempotencyOf(request, ['plan', plan, rollout ?? null])(0), true);
        const asked = { ret_kwargs: undefined, rollout };
        const grant = await authorisePlan(caller, await master.call('plans.read', { plan }), asked, (target) =>
          client.resolve(target),
        );
        const job = { plan, rollout, user, owner, origin, among: grant.minions, within: grant.within, ...once };
        const started = await master.start('plans.apply', job, signal);
        reply.code(202);
        return started;
      },
    ),
  ),
];
