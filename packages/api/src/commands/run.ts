// Salt's REST clients send a list of commands, which Salt calls lowstate. Each names a client, such as `local`,
// `runner` or `wheel`, and a function. All commands of a request are checked against the access list before the first
// one runs, and then they run in order. `minions.ts` runs those that go to minions, and `master.ts` the rest.
import { authoriseCall } from '@muster/access';
import type { Idempotent } from '@muster/client';
import { minionCallsOf, returnerChoice, withTest } from '@muster/protocol';
import { dict, MusterError, type Value } from '@muster/values';
import type { ApiParts, Caller } from '../context.ts';
import type { Exchange } from '../http/route.ts';
import { checkEnabled } from './enabled.ts';
import { idempotencyOf } from './idempotency.ts';
import { type Command, canonicalFormOf, masterCall, targetOf } from './lowstate.ts';
import { runOnMaster } from './master.ts';
import { allowedJob, answersOf, publishJob, runAndWait, withSubset } from './minions.ts';
import { rolloutOf } from './rollout.ts';

const MAX_COMMANDS = 1000;
const DEFAULT_BATCH = '10%';

/** Checks a command, and gives what runs it. A batch has one answer for each minion. */
async function prepare(
  parts: ApiParts,
  caller: Caller,
  command: Command,
  once: Idempotent,
  signal: AbortSignal,
): Promise<() => Promise<Value[]>> {
  const { client, full_return: isFull } = command;
  checkEnabled(parts, client);
  if (!client.startsWith('local')) {
    const kind = client.startsWith('runner') ? 'runner' : 'wheel';
    const call = masterCall(command);
    authoriseCall(caller, kind, call);
    const manner = { async: client.endsWith('_async'), isFull, ...once };
    return async () => [await runOnMaster(parts, caller, kind, call, manner, signal)];
  }
  const { calls, multi } = minionCallsOf(command);
  const work = {
    calls: command.plan ? calls.map(withTest) : calls,
    multi,
    plan: command.plan,
    rollout: rolloutOf(command.given, client === 'local_batch' ? DEFAULT_BATCH : undefined),
    timeout: command.timeout,
    deliverWithin: command.deliver_within,
    metadata: command.metadata,
    ...returnerChoice(command),
    ...once,
  };
  const authorise = () => allowedJob(caller, targetOf(command), work);
  await authorise();
  return async () => {
    // Earlier commands of the request may have changed whom the target selects.
    const job = await authorise();
    // Salt ignores full_return in a batch, and its clients send it all the same.
    if (client === 'local_batch')
      return (await answersOf(parts, caller, job, false, signal)).map((entry) => new Map([entry]));
    if (client !== 'local_async') {
      return [
        await runAndWait(
          parts,
          caller,
          client === 'local_subset' ? withSubset(job, command.subset) : job,
          isFull,
          signal,
        ),
      ];
    }
    const published = await publishJob(parts, caller, job, signal);
    return [dict({ jid: published?.jid, minions: published?.minions })];
  };
}

/** Runs commands in order, and none unless all are allowed. */
export async function runCommands(
  { parts, request, signal }: Exchange<unknown>,
  commands: readonly Command[],
  callerOf: (command: Command) => Caller | Promise<Caller>,
): Promise<Value[]> {
  if (commands.length > MAX_COMMANDS)
    throw new MusterError('INVALID_VALUE', `A request holds at most ${MAX_COMMANDS} commands`);
  const onceFor = idempotencyOf(request, commands.map(canonicalFormOf));
  const steps = [];
  for (const [index, command] of commands.entries())
    steps.push(await prepare(parts, await callerOf(command), command, onceFor(index), signal));
  const answers: Value[] = [];
  for (const step of steps) {
    signal.throwIfAborted();
    answers.push(...(await step()));
  }
  return answers;
}
