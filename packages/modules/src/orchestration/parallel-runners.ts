import { callOf } from '@muster/protocol';
import { defineState, type MinionRuntime, planChange, runOnMaster, type State } from '@muster/runtime';
import type { Applied } from '@muster/states';
import { type Dict, dict, isDict, isList, messageOf, str, t, type Value } from '@muster/values';
import { stage } from './states.ts';

const call = t.record({ name: t.text.optional(), arg: t.list(t.any).default([]), kwarg: t.dict.default(dict()) });

/** Each has its settings as a state has its arguments: a list of dictionaries. */
const runners = t
  .custom('a name, or a dictionary of runners', (given) => {
    const entries = typeof given === 'string' ? new Map([[given, null]]) : given;
    if (!isDict(entries)) return undefined;
    return Array.from(entries, ([key, listed]) => {
      const parts = t.list(t.dict).readAt(str(key), isList(listed) ? listed : listed === null ? [] : [listed]);
      const { name = str(key), arg, kwarg } = call.readAt(str(key), new Map(parts.flatMap((part) => [...part])));
      return { id: str(key), call: callOf(name, arg, kwarg) };
    });
  })
  .about('By a label, the `name` of each runner, with its `arg` and `kwarg`. The name is the label by default.');

/** The changes of the states in an orchestration's return, without the rest of their results. */
function changesIn(value: Value | undefined): Value {
  if (!isDict(value)) return dict();
  const changes = value.get('changes');
  if (changes !== undefined)
    return (isDict(changes) && changes.get('out') === 'highstate' && changes.get('ret')) || changes;
  const found = Array.from(value, ([key, member]) => [key, changesIn(member)] as const);
  return new Map(found.filter(([, each]) => !isDict(each) || each.size > 0));
}

async function runAll(calls: ReturnType<typeof runners.read>, runtime: MinionRuntime): Promise<Applied> {
  const results = await Promise.all(
    calls.map(async ({ id, call }) => ({
      id,
      ...(await runOnMaster(runtime, 'runner', call).catch((error) => ({ success: false, return: messageOf(error) }))),
    })),
  );
  const failed = results.filter(({ success }) => !success).map(({ id }) => id);
  const returns: Dict = new Map(results.map((each) => [each.id, each.return]));
  const orchestrations = [...returns].flatMap(([id, value]) =>
    isDict(value) && value.get('outputter') === 'highstate' ? [[id, value.get('data') ?? null] as const] : [],
  );
  // A failure shows only in the whole return.
  const isBrief = failed.length === 0 && orchestrations.length === returns.size;
  return {
    result: failed.length === 0,
    comment: failed.length === 0 ? 'All runners have succeeded' : `These runners failed: ${failed.join(', ')}`,
    changes: isBrief ? t.dict.read(changesIn(new Map(orchestrations))) : { ret: returns },
  };
}

export function parallelRunners(): State {
  return defineState({
    name: 'salt.parallel_runners',
    summary: 'Run several runners of the master at once, and wait for all.',
    params: { name: t.text, runners },
    plan(args, { run }) {
      const names = args.runners.map(({ call }) => call.fun).join(', ');
      return planChange(
        { would: `Would run ${names}`, done: `Ran ${names}` },
        {
          changes: { ret: `The returns of ${names}` },
          apply: (acting) => stage(acting, run, () => runAll(args.runners, acting)),
        },
      );
    },
  });
}
