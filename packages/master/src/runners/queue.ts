import type { MasterConfig } from '@muster/config';
import { callOf, type FunctionCall, type JobResult } from '@muster/protocol';
import { dict, dumpJson, isDict, isList, MusterError, messageOf, parseJson, str, t, type Value } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import type { StoredSets } from '../store/stored-set.ts';
import { type Runner, type RunnerCall, runnerDefiner } from './context.ts';

export interface QueueParts {
  readonly config: Pick<MasterConfig, 'runner_queue'>;
  readonly sets: StoredSets;
  readonly bus: Pick<EventBus, 'event' | 'withCause' | 'fits'>;
  /** Runs another runner as a job of its own, for the same user. */
  runRunner(call: FunctionCall, starter: RunnerCall): Promise<JobResult>;
}

type Context = QueueParts & RunnerCall;

const defineRunner = runnerDefiner<QueueParts>();

const NAMES = ['queues'];
/** A change is one transaction, and ten times as many would hold up the master's heartbeats. */
const MAX_ITEMS_AT_ONCE = 10_000;

const queue = t.text.refined('a name of up to 100 letters, digits, dots, hyphens and underscores', (name) =>
  /^[\w.-]{1,100}$/.test(name) ? name : undefined,
);
const backend = t.oneOf(['sqlite', 'pgjsonb']).defaultIfEmpty('sqlite').about("Both stand for the master's store.");
const quantity = t
  .custom('a whole number, or all', (value) =>
    value === 'all' ? Number.POSITIVE_INFINITY : /^\d+$/.test(str(value)) ? Number(str(value)) : undefined,
  )
  .default(1);
const is_runner = t.boolean.default(false).about('Reads each item as the JSON of a call.');
const items = t.any.about('One item, or a list of them. A dictionary is kept as JSON.');

function checkCount(count: number): void {
  if (count > MAX_ITEMS_AT_ONCE)
    throw new MusterError(
      'LIMIT_EXCEEDED',
      `One call takes at most ${MAX_ITEMS_AT_ONCE} items, not ${count}. Nothing was changed`,
    );
}

function textsOf(given: Value): string[] {
  const list = isList(given) ? given : [given];
  checkCount(list.length);
  return list.map((item) => (isDict(item) || isList(item) ? dumpJson(item) : str(item)));
}

async function insert(name: string, given: Value, { sets }: Context): Promise<Value> {
  const texts = textsOf(given);
  await sets.use(NAMES, (names) => names.add(name));
  const added = await sets.use(['queue', name], async (set) => {
    let count = 0;
    for (const text of texts) if (await set.add(text)) count++;
    return count;
  });
  if (added === texts.length) return true;
  return isList(given)
    ? `One or more items already exists in this queue. The other ${added} were added`
    : 'Item already exists in this queue';
}

interface Taking {
  readonly queue: string;
  readonly quantity: number;
  readonly is_runner: boolean;
  readonly backend: string;
}

const queuedCall = t.record({ fun: t.text, args: t.list(t.any).default([]), kwargs: t.dict.default(dict()) });

function callIn(text: string): Value {
  try {
    const call = parseJson(text);
    queuedCall.read(call);
    return call;
  } catch (error) {
    throw new MusterError('INVALID_VALUE', `An item is not a runner's call, so none was taken: ${messageOf(error)}`);
  }
}

/** The event is stored with the removal, so that no item is lost between the two. */
function take({ queue, quantity, is_runner, backend }: Taking, announces: boolean, context: Context): Promise<Value[]> {
  const { sets, bus, cause } = context;
  return sets.use(['queue', queue], async (set) => {
    checkCount(Math.min(quantity, set.length));
    const texts = await set.first(quantity);
    for (const text of texts) await set.delete(text);
    const items = is_runner ? texts.map(callIn) : texts;
    if (!announces) return items;
    if (!bus.fits(items))
      throw new MusterError('LIMIT_EXCEEDED', 'These items are over max_event_size, so none was taken. Ask for fewer');
    set.writes.push(...bus.withCause(bus.event(`salt/queue/${queue}/process`, { items, backend, queue }), cause));
    return items;
  });
}

function runnerQueue(given: string | undefined, { config }: Context): string {
  const name = given ?? config.runner_queue.get('queue');
  if (name === undefined) throw new MusterError('INVALID_VALUE', 'Give queue=, or set runner_queue:queue');
  return queue.readAt('queue', name);
}

export const queueRunners: Runner<QueueParts>[] = [
  defineRunner({
    name: 'queue.insert',
    summary: 'Add items to the end of a queue. One that is there already keeps its place.',
    example: "todo '[web1, web2]'",
    params: { queue, items, backend },
    run: (args, context) => insert(args.queue, args.items, context),
  }),
  defineRunner({
    name: 'queue.delete',
    summary: 'Remove items from a queue.',
    example: 'todo web1',
    params: { queue, items, backend },
    run: (args, { sets }) =>
      sets.use(['queue', args.queue], async (set) => {
        for (const text of textsOf(args.items)) await set.delete(text);
        return true;
      }),
  }),
  defineRunner({
    name: 'queue.list_queues',
    summary: 'List the queues.',
    params: { backend },
    run: async (_, { sets }) => (await sets.use(NAMES, (names) => names.first())).sort(),
  }),
  defineRunner({
    name: 'queue.list_length',
    summary: 'Count the items of a queue.',
    params: { queue, backend },
    run: (args, { sets }) => sets.use(['queue', args.queue], async (set) => set.length),
  }),
  defineRunner({
    name: 'queue.list_items',
    summary: 'List the items of a queue, oldest first.',
    params: { queue, backend },
    run: (args, { sets }) => sets.use(['queue', args.queue], (set) => set.first()),
  }),
  defineRunner({
    name: 'queue.pop',
    summary: 'Take the oldest items out of a queue, and give them.',
    example: 'todo 2',
    params: { queue, quantity, backend, is_runner },
    run: (args, context) => take(args, false, context),
  }),
  defineRunner({
    name: 'queue.process_queue',
    summary: 'Take the oldest items out of a queue, and fire them as `salt/queue/NAME/process`.',
    example: 'todo all',
    params: { queue, quantity, backend, is_runner },
    run: async (args, context) => ({
      items: await take(args, true, context),
      backend: args.backend,
      queue: args.queue,
    }),
  }),
  defineRunner({
    name: 'queue.insert_runner',
    forwardsTo: 'runner',
    summary: 'Add the call of a runner to a queue.',
    example: 'fileserver.update queue=runners',
    params: { fun: t.text, args: t.any.optional(), kwargs: t.dict.optional(), queue: queue.optional(), backend },
    run({ fun, args = [], kwargs = dict(), queue }, context) {
      const call = dict({ fun, args: typeof args === 'string' ? args.split(',') : [args].flat(), kwargs });
      return insert(runnerQueue(queue, context), call, context);
    },
  }),
  defineRunner({
    name: 'queue.process_runner',
    summary: 'Take calls of runners out of a queue, and run them in order. Give None, or else what failed.',
    params: { quantity, queue: queue.optional(), backend },
    async run(args, context) {
      const failures: string[] = [];
      for (const item of await take(
        { ...args, queue: runnerQueue(args.queue, context), is_runner: true },
        true,
        context,
      )) {
        const { fun, args, kwargs } = queuedCall.read(item);
        const failure = await context
          .runRunner(callOf(fun, args, kwargs), context)
          .then(({ success }) => (success ? undefined : 'its job says why'), messageOf);
        if (failure !== undefined) failures.push(`${fun} failed: ${failure}`);
      }
      if (failures.length === 0) return null;
      context.setRetcode(1);
      return failures;
    },
  }),
];
