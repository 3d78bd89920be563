import { defineFunction, type ExecutionFunction, type MinionRuntime, textList } from '@muster/runtime';
import {
  compileLow,
  declaredChunks,
  expandSls,
  type High,
  highToDict,
  lowOf,
  problemsOf,
  refuseIfAny,
} from '@muster/states';
import { type Dict, dict, type Value } from '@muster/values';
import { mods } from './apply.ts';
import { reading, sessionOptions } from './session.ts';
import { highOf, namedSelection, stateTree, topSelection } from './tree.ts';

function checkedDict(high: High): Dict {
  refuseIfAny(problemsOf(high));
  return highToDict(high);
}

async function topHigh(runtime: MinionRuntime): Promise<High> {
  return highOf(runtime, await topSelection(runtime));
}

async function usageOf(runtime: MinionRuntime): Promise<Value> {
  const tree = stateTree(runtime);
  const selection = await topSelection(runtime);
  const usage: Dict = new Map();
  for (const saltenv of await tree.environments()) {
    const all = await tree.slsNames(saltenv);
    const chosen = new Set(
      (await Promise.all((selection.get(saltenv) ?? []).map((name) => expandSls(tree, name, saltenv)))).flat(),
    );
    const [used, unused] = [all.filter((name) => chosen.has(name)), all.filter((name) => !chosen.has(name))];
    usage.set(
      saltenv,
      dict({ used, unused, count_all: all.length, count_used: used.length, count_unused: unused.length }),
    );
  }
  return usage;
}

export function stateViewers(): ExecutionFunction[] {
  const { test, queue, ...others } = sessionOptions;
  const ofTop = (name: string, summary: string, show: (runtime: MinionRuntime) => Promise<Value>): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      // Rendered states hold whatever the pillar gave them.
      hasSecretReturn: name === 'state.show_highstate' || name === 'state.show_lowstate',
      params: { queue },
      options: { test, ...others },
      keywords: true,
      run: (bound, context) => reading(context, bound, ({ runtime }) => show(runtime)),
    });
  const ofFiles = (name: string, summary: string, show: (high: High) => Value): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: 'nginx',
      hasSecretReturn: true,
      params: { mods, test, queue },
      options: others,
      keywords: true,
      run: (bound, context) =>
        reading(context, bound, async ({ runtime }) =>
          show(await highOf(runtime, namedSelection(runtime, bound.mods))),
        ),
    });
  return [
    ofTop('state.show_top', 'List the state files that the top file gives this minion.', topSelection),
    ofTop('state.show_highstate', 'Show what the files of the highstate declare.', async (runtime) =>
      checkedDict(await topHigh(runtime)),
    ),
    ofTop('state.show_lowstate', 'Show the calls that a highstate would make.', async (runtime) =>
      compileLow(await topHigh(runtime)).chunks.map(lowOf),
    ),
    ofTop('state.show_states', 'List the state files of the highstate, with those they include.', async (runtime) => [
      ...new Set(compileLow(await topHigh(runtime)).chunks.map(({ sls }) => sls ?? null)),
    ]),
    ofTop(
      'state.show_state_usage',
      'List the state files that the top file does and does not give this minion.',
      usageOf,
    ),
    ofFiles('state.show_sls', 'Show what state files declare.', checkedDict),
    ofFiles('state.show_low_sls', 'Show the calls that state files declare, in their order.', (high) =>
      declaredChunks(high).map(lowOf),
    ),
    defineFunction({
      name: 'state.sls_exists',
      summary: 'Tell whether state files exist and render.',
      example: 'nginx',
      params: { mods, test, queue },
      options: others,
      keywords: true,
      run: async (bound, context) =>
        (await reading({ ...context, setRetcode() {} }, bound, async ({ runtime }) =>
          checkedDict(await highOf(runtime, namedSelection(runtime, bound.mods))),
        )) instanceof Map,
    }),
    defineFunction({
      name: 'state.id_exists',
      summary: 'Tell whether state files declare all the given IDs.',
      example: 'nginx-config nginx',
      params: { ids: textList, mods, test, queue },
      options: others,
      keywords: true,
      run: (bound, context) =>
        reading(context, bound, async ({ runtime }) => {
          const { declarations } = await highOf(runtime, namedSelection(runtime, bound.mods));
          return bound.ids.every((id) => declarations.has(id));
        }),
    }),
  ];
}
