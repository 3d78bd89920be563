import { authorisePlan, barOf } from '@muster/access';
import { jobId } from '@muster/protocol';
import { dict } from '@muster/values';
import { checkEnabled, isEnabled, wouldPass } from '../commands/enabled.ts';
import { idempotencyOf, onTheWire, repeatable } from '../commands/idempotency.ts';
import { chunksOf } from '../commands/lowstate.ts';
import { ROLLOUT, rolloutOf } from '../commands/rollout.ts';
import { type Route, route } from '../http/route.ts';
import { existingJob } from '../jobs/visible.ts';

export const planRoutes: Route[] = [
  route(
    {
      method: 'GET',
      path: '/muster/plans/:jid',
      summary: 'Say where and until when a plan can be applied, or why it cannot.',
      query: { jid: jobId },
    },
    async ({ parts, query: { jid } }, { caller }) => {
      const { reach } = await existingJob(parts, caller.rights, jid);
      const plan = await parts.master.call('plans.read', { plan: jid });
      const mayApply =
        isEnabled(parts, 'local_async') &&
        !barOf(parts.config.publisher_acl_blacklist, caller.user, plan.calls) &&
        (await wouldPass(caller, (asker) =>
          authorisePlan(asker, plan, { ret_kwargs: undefined }, (target) => asker.client.resolve(target)),
        ));
      return {
        minions: plan.minions.filter(reach.has),
        expires: new Date(plan.expires).toISOString(),
        may_apply: mayApply,
      };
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
