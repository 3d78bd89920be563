import { ExecutionError } from '@muster/host';
import { currentCause, type JobResult, peerCall, peerCalls } from '@muster/protocol';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  isDaemonJob,
  noteFailure,
  unsupported,
} from '@muster/runtime';
import {
  codeOf,
  compareText,
  type Dict,
  dict,
  type InferFields,
  isList,
  messageOf,
  readWord,
  t,
  type Value,
} from '@muster/values';

/** One value, a list, or a text that reads as a list. A text stays as it was typed, for the function to read. */
const arg = t
  .custom('an argument or a list of arguments', (given): readonly Value[] => {
    const value = typeof given === 'string' ? readWord(given) : given;
    return isList(value) ? value : value === null ? [] : [given];
  })
  .default([])
  .about("One argument, or a list. A text such as 'name=value' is a keyword.");

const jobParams = {
  tgt: t.any,
  fun: t.text,
  arg,
  tgt_type: t.text.defaultIfEmpty('glob'),
  returner: t.text.default('').about('Returners that the other minions are to call.'),
  timeout: t.number.default(5).about('Seconds to wait for the returns.'),
};

function masterOf({ services: { master } }: FunctionContext) {
  if (!master) throw new ExecutionError('this minion has no master');
  return master;
}

/** `salt-call` fails. A job from the master does not, since Salt's does not. */
function fallShort(context: FunctionContext, reason: string): void {
  if (context.job && !isDaemonJob(context)) noteFailure(context, reason);
  else context.log.error(reason);
}

/** A job gets Salt's empty dictionary. A template or a state fails instead, or it would go on as if there were no peers. */
async function orEmpty(context: FunctionContext, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (codeOf(error) !== 'NO_MATCH' && !(codeOf(error) === 'NOT_ALLOWED' && context.job)) throw error;
    fallShort(context, messageOf(error));
    return dict();
  }
}

async function publish(
  { tgt, fun, arg: given, tgt_type, returner, timeout }: InferFields<typeof jobParams>,
  context: FunctionContext,
  form: (result: JobResult) => Value,
): Promise<Dict> {
  const [master, { secrets }] = [masterOf(context), context.services];
  const request = { calls: peerCalls(fun, given), tgt, tgt_type, timeout, ret: returner };
  const { jid, minions } = await master.call('peer.publish', {
    ...request,
    secrets: secrets.foundIn([...given]),
    cause: currentCause(),
  });
  const giveUpAt = performance.now() + timeout * 1000;
  const returns = new Map<string, Value>();
  for (let cursor: string | undefined; ; ) {
    const wait = (giveUpAt - performance.now()) / 1000;
    const page = await master.call('peer.read', { jid, cursor, wait });
    for (const { id, result, masked } of page.outcomes) {
      if (result) returns.set(id, form({ ...result, return: secrets.showAs(result.return, masked ?? result.return) }));
    }
    if (page.done || (wait <= 0 && page.outcomes.length === 0)) break;
    cursor = page.cursor;
  }
  const silent = minions.filter((id) => !returns.has(id));
  if (silent.length > 0) fallShort(context, `The job ${jid} has no return from ${silent.join(', ')}`);
  return new Map([...returns].sort(([a], [b]) => compareText(a, b)));
}

export function publishFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'publish.publish',
      forwardsTo: 'function',
      summary:
        "Run a function on other minions, if the master's peer allows it, and give the returns of those that answer.",
      example: "'db*' grains.get role",
      params: { ...jobParams, via_master: unsupported() },
      run: (bound, context) => orEmpty(context, () => publish(bound, context, (result) => result.return)),
    }),
    defineFunction({
      name: 'publish.full_data',
      forwardsTo: 'function',
      summary: 'Do the same as publish.publish, with each return under `ret` and its outputter under `out`.',
      example: "'db*' grains.get role",
      params: jobParams,
      run: (bound, context) =>
        orEmpty(context, () => publish(bound, context, (result) => dict({ ret: result.return, out: result.out }))),
    }),
    defineFunction({
      name: 'publish.runner',
      forwardsTo: 'runner',
      summary: "Call a runner, if the master's peer_run allows it.",
      example: 'manage.up',
      params: {
        fun: t.text,
        arg,
        timeout: t.number.default(5).about('Has no effect: it waits for the runner to end.'),
      },
      run: ({ fun, arg: given }, context) =>
        orEmpty(context, async () => {
          const { secrets } = context.services;
          const request = { call: peerCall(fun, given), secrets: secrets.foundIn([...given]), cause: currentCause() };
          const { result, masked } = await masterOf(context).call('peer.run', request);
          if (!result.success) noteFailure(context, `The runner ${fun} failed`);
          return secrets.showAs(result.return, masked ?? result.return);
        }),
    }),
  ];
}
