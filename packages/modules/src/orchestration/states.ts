import { callOf, type MinionOutcome, pause } from '@muster/protocol';
import type { Plan } from '@muster/runtime';
import {
  defineCustomState as defineState,
  flag,
  type LocalMaster,
  oneOrMore,
  runOnMaster,
  type State,
  type StateContext,
  seconds,
  textList,
  unsupported,
  unused,
  withLocalMaster,
} from '@muster/runtime';
import { type Applied, blocked, change, failed } from '@muster/states';
import {
  type Dict,
  dict,
  type InferFields,
  isDict,
  isTruthy,
  readWord,
  splitKeyword,
  str,
  t,
  type Value,
} from '@muster/values';
import { rollOut, rolloutParameters } from './rollout.ts';

const LAST_STAGE = 'orchestration: the cursor before the last stage';

async function cursorNow(master: LocalMaster): Promise<string> {
  return (await master.call('events.read', { tag: '*', since: undefined })).cursor;
}

/** Notes where the bus stands, since a minion may answer a reboot before the stage that waits for it has begun. */
function stage<T>(context: StateContext, work: (master: LocalMaster) => Promise<T>): Promise<T> {
  return withLocalMaster(context.config, async (master) => {
    context.run.facts.set(LAST_STAGE, await cursorNow(master));
    return work(master);
  });
}

const stateParameters = {
  name: t.text,
  ...rolloutParameters,
  expect_minions: flag.default(true).about('Whether a minion that is not connected counts as failed.'),
  sls: textList.optional(),
  highstate: flag.default(false),
  top: t.text.optional(),
  saltenv: t.text.optional(),
  pillarenv: t.text.optional(),
  pillar: t.dict.secret().optional(),
  exclude: t.any.optional(),
  test: t.boolean.optional(),
  queue: t.any.optional(),
  concurrent: flag.optional(),
  orchestration_jid: unused,
};

function statesIn({ result }: MinionOutcome): Dict[] {
  return isDict(result?.return) ? [...result.return.values()].filter(isDict) : [];
}

async function applyStates(
  args: InferFields<typeof stateParameters>,
  test: boolean | undefined,
  context: StateContext,
) {
  const { sls, highstate, top, saltenv, pillarenv, pillar, exclude, queue, concurrent } = args;
  const keywords = dict({ test, saltenv, pillarenv, pillar, exclude, queue, concurrent });
  const call = highstate
    ? callOf('state.highstate', [], keywords)
    : callOf(top ? 'state.top' : 'state.sls', [top ?? sls ?? []], keywords);
  const { outcomes, fault } = await stage(context, (master) => rollOut(master, args, call, context));
  const isNotable = (each: MinionOutcome): boolean =>
    each.outcome !== 'returned' ||
    statesIn(each).some((state) => isTruthy(state.get('changes') ?? null) || state.get('result') === null);
  const ret: Dict = new Map(outcomes.filter(isNotable).map(({ id, result }) => [id, result?.return ?? false]));
  const changes = ret.size > 0 ? { out: 'highstate', ret } : undefined;
  return {
    result: !fault,
    changes,
    comment:
      fault ??
      `Ran on ${outcomes
        .map(({ id }) => id)
        .sort()
        .join(', ')}`,
  };
}

/** As on a command line, `name=value` among the arguments is a keyword. */
function withKeywords(arg: readonly Value[], kwarg: Dict): [Value[], Dict] {
  const pairs = arg.map((item) => (typeof item === 'string' ? splitKeyword(item) : undefined));
  const named = pairs.flatMap((pair): [Value, Value][] => (pair ? [[pair[0], readWord(pair[1])]] : []));
  return [arg.filter((_, position) => !pairs[position]), new Map([...named, ...kwarg])];
}

function onMaster(kind: 'runner' | 'wheel'): State {
  const plan = (
    { name, arg, kwarg, keywords }: { name: string; arg: Value[]; kwarg: Dict; keywords: Dict },
    context: StateContext,
  ): Plan =>
    change({ comment: `Would run ${name}` }, async () => {
      const result = await stage(context, () =>
        runOnMaster(context, kind, callOf(name, arg, new Map([...keywords, ...kwarg]))),
      );
      return {
        result: result.success,
        comment: `${name} ${result.success ? 'ran' : 'failed'}`,
        changes: { return: result.return },
      };
    });
  const params = { name: t.text, arg: t.list(t.any).default([]), kwarg: t.dict.default(dict()) };
  return defineState({
    name: `salt.${kind}`,
    summary: `Run a ${kind} function of the master. Further arguments are its own.`,
    params,
    keywords: true,
    relays: true,
    plan,
  });
}

async function waitForEvents(
  args: { name: string; id_list: string[]; event_id: string; timeout: number },
  context: StateContext,
): Promise<Applied> {
  const awaited = new Set(args.id_list);
  const seen: string[] = [];
  const over = new AbortController();
  await withLocalMaster(context.config, async (master) => {
    const timeIsUp = pause(args.timeout * 1000, over.signal);
    let since = (context.run.facts.get(LAST_STAGE) as string | undefined) ?? (await cursorNow(master));
    while (awaited.size > 0) {
      const reading = master.call('events.read', { tag: args.name, since });
      reading.catch(() => {});
      const page = await Promise.race([reading, timeIsUp]);
      if (!page) return;
      for (const { data } of page.events) {
        const inner = data.get('data');
        const id = str(data.get(args.event_id) ?? (isDict(inner) ? inner.get(args.event_id) : undefined) ?? '');
        if (awaited.delete(id)) seen.push(id);
      }
      since = page.cursor;
    }
  }).finally(() => over.abort());
  const comment =
    awaited.size > 0 ? `No event within ${args.timeout} s from: ${[...awaited].join(', ')}` : 'All events have come';
  return { result: awaited.size === 0, comment, changes: seen.length > 0 ? { minions_seen: seen } : undefined };
}

/** The states of an orchestration. They work wherever a master runs on the same machine. */
export function orchestrationStates(): State[] {
  return [
    onMaster('runner'),
    onMaster('wheel'),
    defineState({
      name: 'salt.state',
      summary: 'Apply states on minions.',
      params: stateParameters,
      plan(args, context) {
        if (!args.sls && !args.highstate && !args.top) return failed('Give sls, top or highstate: True');
        const applying = (test: boolean | undefined) => () => applyStates(args, test, context);
        return { ...change({ comment: 'Would apply states' }, applying(args.test)), rehearse: applying(true) };
      },
    }),
    defineState({
      name: 'salt.function',
      summary: 'Run a function on minions.',
      params: {
        name: t.text,
        ...rolloutParameters,
        expect_minions: flag.default(false),
        fail_function: t.text
          .optional()
          .about('A function that gets each return, and gives True if that is a success.'),
        arg: t
          .custom('a list', (value) =>
            typeof value === 'string' ? value.split(/\s+/).filter(Boolean) : t.list(t.any).read(value),
          )
          .default([]),
        kwarg: t.dict.default(dict()),
      },
      plan(args, context) {
        const judge = args.fail_function;
        if (judge && !context.tables.functions.has(judge))
          return blocked(`The fail_function ${judge} is not available`);
        const accepts = async (value: Value): Promise<boolean> =>
          value !== false && (!judge || isTruthy(await context.call(judge, { args: [value], kwargs: new Map() })));
        return change({ comment: `Would run ${args.name} on ${str(args.tgt)}` }, async () => {
          const call = callOf(args.name, ...withKeywords(args.arg, args.kwarg));
          const { outcomes, fault } = await stage(context, (master) => rollOut(master, args, call, context, accepts));
          const ret: Dict = new Map(outcomes.map(({ id, result }) => [id, result ? result.return : false]));
          return {
            result: !fault,
            comment: fault ?? `Ran ${args.name} on ${[...ret.keys()].sort().join(', ')}`,
            changes: ret.size > 0 ? { ret } : undefined,
          };
        });
      },
    }),
    defineState({
      name: 'salt.wait_for_event',
      summary: 'Wait for an event from each of some minions. One that came during the last stage counts.',
      params: {
        name: t.text.about('A glob for the tag.'),
        id_list: oneOrMore,
        event_id: t.text.default('id'),
        timeout: seconds.default(300),
        node: unsupported('master'),
      },
      plan: (args, context) => change({ comment: `Would wait for ${args.name}` }, () => waitForEvents(args, context)),
    }),
  ];
}
