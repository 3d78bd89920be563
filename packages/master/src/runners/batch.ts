import { callOf, type RolloutSummary } from '@muster/protocol';
import { type Dict, dict, t } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { Rollouts } from '../rollouts/rollouts.ts';
import { type Runner, type RunnerCall, runnerDefiner } from './context.ts';

export interface BatchParts {
  readonly rollouts: Pick<Rollouts, 'status' | 'active' | 'steer'>;
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly clock: Pick<Clock, 'wall'>;
}

const defineRunner = runnerDefiner<BatchParts>();

const jid = t.text.about("The rollout's job id.");
const example = '20260304050607000008';

/** With the keys that only Salt's readers need. */
function asSaltHasIt(summary: RolloutSummary, { clock }: BatchParts): Dict {
  const { halted_reason = null, halted_detail = null, last_progress } = summary;
  const age_seconds = Math.max(0, clock.wall() / 1000 - last_progress);
  return dict({ ...summary, halted_reason, halted_detail, driver: 'master', age_seconds });
}

async function steer(id: string, action: 'pause' | 'resume', context: BatchParts & RunnerCall): Promise<boolean> {
  const hasChanged = await context.rollouts.steer(id, action, context);
  if (!hasChanged) context.setRetcode(1);
  return hasChanged;
}

export const batchRunners: Runner<BatchParts>[] = [
  defineRunner({
    name: 'batch.status',
    summary:
      'Say how far a rollout has come, why it halted, who was changed and who was spared. None if there is no such rollout.',
    example,
    params: { jid },
    async run(args, context) {
      const status = await context.rollouts.status(args.jid);
      return status ? asSaltHasIt(status, context) : null;
    },
  }),
  defineRunner({
    name: 'batch.list_active',
    summary: 'Give the counts of each rollout that is running or paused.',
    run: async (_args, context) => (await context.rollouts.active()).map((each) => asSaltHasIt(each, context)),
  }),
  defineRunner({
    name: 'batch.pause',
    summary: 'Start no more minions of a rollout until it is resumed. False unless it was running.',
    example,
    params: { jid },
    run: (args, context) => steer(args.jid, 'pause', context),
  }),
  defineRunner({
    name: 'batch.resume',
    summary: 'Go on with a rollout. False unless it was paused.',
    example,
    params: { jid },
    run: (args, context) => steer(args.jid, 'resume', context),
  }),
  defineRunner({
    name: 'batch.stop',
    summary: 'Halt a rollout for good. Minions that are in flight finish. False if it had halted or ended already.',
    example,
    params: { jid, kill: t.boolean.default(false).about('Also kill the job on the minions that are in flight.') },
    async run({ jid: id, kill }, context) {
      const { rollouts, dispatcher, user, owner, origin, cause } = context;
      const hasStopped = await rollouts.steer(id, 'stop', context);
      const tgt = (kill && (await rollouts.status(id))?.in_flight) || [];
      if (tgt.length === 0) return hasStopped;
      const job = { calls: [callOf('saltutil.kill_job', [id])], multi: false, user, owner, origin, cause };
      await dispatcher.publish({ tgt, tgt_type: 'list', delimiter: ':', ...job });
      return true;
    },
  }),
];
