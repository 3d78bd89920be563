import type { PublishedJob } from '@muster/client';
import { splitWords } from '@muster/host';
import { withTest } from '@muster/protocol';
import { dict, MusterError, readWords, t } from '@muster/values';
import { checkEnabled } from '../commands/enabled.ts';
import { idempotencyOf, repeatable } from '../commands/idempotency.ts';
import { chunksOf, TARGET, targetOf } from '../commands/lowstate.ts';
import { allowedJob, publishJob } from '../commands/minions.ts';
import { ROLLOUT, rolloutOf } from '../commands/rollout.ts';
import { selectionOf } from '../commands/selection.ts';
import { orText } from '../commands/text.ts';
import type { Caller } from '../context.ts';
import { hasDryRun } from '../dry-run.ts';
import { type Exchange, type Route, route } from '../http/route.ts';

const commandLine = {
  ...TARGET,
  fun: t.text.about('The function.'),
  args: t.text.default('').about('Its arguments, as they would be typed after `salt`.'),
  test: orText(t.boolean).default(false).about('Add `test=True`. Only the state functions take it.'),
  plan: orText(t.boolean).default(false).about('Make it a dry run that `/muster/plans/JID/apply` can carry out.'),
  follow: orText(t.boolean).default(false).about("Fire its commands' output and its states' results as events."),
  ...ROLLOUT,
  selection: t.text.optional().about('From `/muster/target`. The job is refused if the target selects others by now.'),
};

async function startJob({ parts, body, request, signal }: Exchange<unknown>, caller: Caller): Promise<PublishedJob> {
  checkEnabled(parts, 'local_async');
  const [fields = dict()] = chunksOf(body);
  const { selection, plan, follow, ...given } = t.record(commandLine).read(fields);
  const rollout = rolloutOf(fields);
  if (given.test && !hasDryRun(given.fun)) throw new MusterError('INVALID_VALUE', `${given.fun} has no dry run`);
  const words = [...splitWords(given.args), ...(given.test ? ['test=True'] : [])];
  const target = targetOf(given);
  const once = idempotencyOf(request, [
    { ...target },
    given.fun,
    words,
    ...(plan || rollout ? [plan, rollout ?? null] : []),
  ])(0);
  const call = { fun: given.fun, arg: readWords(words), words };
  const work = {
    calls: [plan ? withTest(call) : call],
    multi: false,
    plan,
    rollout,
    follow,
    progress: follow,
    ...once,
  };
  const allowed = await allowedJob(caller, target, work);
  if (selection !== undefined && selection !== selectionOf(allowed.minions)) {
    // The job itself may be what changed the fleet, and a repeat must still find it.
    const [earlier] =
      once.idempotencyKey && once.partOf ? await caller.client.started(once.idempotencyKey, once.partOf) : [];
    if (earlier) return earlier;
    throw new MusterError('TARGET_CHANGED', 'The target now selects other minions than its preview did. Nothing ran.');
  }
  const job = await publishJob(parts, caller, allowed, signal);
  if (!job) throw new MusterError('INVALID_TARGET', 'No minions matched the target');
  return job;
}

export const jobStartRoute: Route = repeatable(
  route(
    { method: 'POST', path: '/muster/jobs', summary: 'Start a job from a command line.', body: commandLine },
    async (exchange, { caller }) => {
      const job = await startJob(exchange, caller);
      exchange.reply.code(202);
      return { ...job };
    },
  ),
);
