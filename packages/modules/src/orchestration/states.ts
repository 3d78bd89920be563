import { callOf, type MinionOutcome, pause } from '@muster/protocol';
import {
  defineState,
  flag,
  type LocalMaster,
  type MinionRuntime,
  oneOrMore,
  type Plan,
  type PlanContext,
  planChange,
  runOnMaster,
  type State,
  type StateRun,
  seconds,
  textList,
  unsupported,
  unused,
  withLocalMaster,
} from '@muster/runtime';
import { type Applied, blocked, failed, type StepResult } from '@muster/states';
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
export function stage<T>(context: MinionRuntime, run: StateRun, work: (master: LocalMaster) => Promise<T>): Promise<T> {
  return withLocalMaster(context.config, async (master) => {
    run.facts.set(LAST_STAGE, await cursorNow(master));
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
  context: MinionRuntime,
  run: StateRun,
): Promise<Applied> {
  const { sls, highstate, top, saltenv, pillarenv, pillar, exclude, queue, concurrent } = args;
  const keywords = dict({ test, saltenv, pillarenv, pillar, exclude, queue, concurrent });
  const call = highstate
    ? callOf('state.highstate', [], keywords)
    : callOf(top ? 'state.top' : 'state.sls', [top ?? sls ?? []], keywords);
  const { outcomes, fault } = await stage(context, run, (master) => rollOut(master, args, call, context));
  const isNotable = (each: MinionOutcome): boolean =>
    each.outcome !== 'returned' ||
    statesIn(each).some((state) => isTruthy(state.get('changes') ?? null) || state.get('result') === null);
  const ret: Dict = new Map(outcomes.filter(isNotable).map(({ id, result }) => [id, result?.return ?? false]));
  const changes = ret.size > 0 ? { out: 'highstate', ret } : {};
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
    { run }: PlanContext,
  ): Plan =>
    planChange(
      { would: `Would run ${name}`, done: `${name} ran` },
      {
        changes: { return: `The return of ${name}` },
        async apply(acting) {
          const call = callOf(name, arg, new Map([...keywords, ...kwarg]));
          const result = await stage(acting, run, () => runOnMaster(acting, kind, call));
          const changes = { return: result.return };
          return result.success ? { changes } : { result: false, comment: `${name} failed`, changes };
        },
      },
    );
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
  context: MinionRuntime,
  run: StateRun,
): Promise<StepResult> {
  const awaited = new Set(args.id_list);
  const seen: string[] = [];
  const over = new AbortController();
  await withLocalMaster(context.config, async (master) => {
    const timeIsUp = pause(args.timeout * 1000, over.signal);
    let since = (run.facts.get(LAST_STAGE) as string | undefined) ?? (await cursorNow(master));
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
  const changes = seen.length > 0 ? { minions_seen: seen } : {};
  if (awaited.size === 0) return { changes };
  return { result: false, comment: `No event within ${args.timeout} s from: ${[...awaited].join(', ')}`, changes };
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
      plan(args, { run }) {
        if (!args.sls && !args.highstate && !args.top) return failed('Give sls, top or highstate: True');
        const plan = planChange(
          { would: 'Would apply states', done: 'Applied states' },
          {
            changes: { ret: `The changes on ${str(args.tgt)}` },
            apply: (acting) => applyStates(args, args.test, acting, run),
          },
        );
        return { ...plan, rehearse: (acting) => applyStates(args, true, acting, run) };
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
      plan(args, { functions, run }) {
        const judge = args.fail_function;
        if (judge && !functions.has(judge)) return blocked(`The fail_function ${judge} is not available`);
        const what = `${args.name} on ${str(args.tgt)}`;
        return planChange(
          { would: `Would run ${what}`, done: `Ran ${what}` },
          {
            changes: { ret: `The returns of ${what}` },
            async apply(acting) {
              const accepts = async (value: Value): Promise<boolean> =>
                value !== false && (!judge || isTruthy(await acting.call(judge, { args: [value], kwargs: new Map() })));
              const call = callOf(args.name, ...withKeywords(args.arg, args.kwarg));
              const { outcomes, fault } = await stage(acting, run, (master) =>
                rollOut(master, args, call, acting, accepts),
              );
              const ret: Dict = new Map(outcomes.map(({ id, result }) => [id, result ? result.return : false]));
              return {
                result: !fault,
                comment: fault ?? `Ran ${args.name} on ${[...ret.keys()].sort().join(', ')}`,
                changes: ret.size > 0 ? { ret } : {},
              };
            },
          },
        );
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
      plan: (args, { run }) =>
        planChange(
          { would: `Would wait for ${args.name}`, done: 'All events have come' },
          { changes: { minions_seen: args.id_list }, apply: (acting) => waitForEvents(args, acting, run) },
        ),
    }),
  ];
}
