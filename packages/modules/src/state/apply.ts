import { readFileSync } from 'node:fs';
import {
  defineFunction,
  type ExecutionFunction,
  each,
  environmentOf,
  type FunctionContext,
  flag,
  type MinionRuntime,
  moot,
  renderData,
  textList,
  unsupported,
} from '@muster/runtime';
import { CompileError, compileLow, type High, highFromDict, refuseIfAny, type Selection } from '@muster/states';
import { topFileOf } from '@muster/trees';
import { type Dict, dict, isDict, isList, isTruthy, keywordsAsTyped, str, t, type Value } from '@muster/values';
import { selectionAfterSync } from './dynamic.ts';
import { disabledStates } from './execution.ts';
import { running, type Session, type SessionOptions, sessionOptions } from './session.ts';
import { gathererFor, highOf, namedSelection } from './tree.ts';

interface TreeRun extends SessionOptions {
  readonly exclude?: Value[] | undefined;
  readonly whitelist?: string[] | undefined;
  readonly terse?: boolean;
}

export const mods = textList.about('State files, as a list or separated by commas.');

const exclude = t
  .custom<Value[]>('state files, or a list such as [{id: x}, {sls: y}]', (value) =>
    isList(value) ? value : textList.read(value),
  )
  .optional();

const whitelist = textList.optional().about('Applies only these of the files that the top file gives.');

const treeOptions = {
  terse: flag.default(false).about('Leaves out the states that succeeded without changes.'),
  cache: unsupported(false, 'The tree is compiled for each run.'),
  cache_name: moot('It names the copy that cache would use.'),
};

function refuseIfDisabled(runtime: MinionRuntime, names: readonly string[]): void {
  const disabled = names.filter((name) => disabledStates(runtime).includes(name));
  refuseIfAny(disabled.map((name) => `${name} is disabled on this minion. To allow it, run state.enable ${name}`));
}

function isUneventful(state: Value): boolean {
  return isDict(state) && state.get('result') === true && !isTruthy(state.get('changes') ?? null);
}

async function runSelection(session: Session, selection: Selection, { exclude = [], terse }: TreeRun): Promise<Value> {
  const high = await highOf(session.runtime, selection);
  high.exclusions.push(...exclude);
  const results = await session.run(compileLow(high));
  return terse && isDict(results) ? new Map([...results].filter(([, state]) => !isUneventful(state))) : results;
}

function applyFiles(names: readonly string[], options: TreeRun, context: FunctionContext): Promise<Value> {
  return running(context, options, (session) => {
    refuseIfDisabled(session.runtime, names);
    return runSelection(session, namedSelection(session.runtime, names), options);
  });
}

function applyTop(path: string | undefined, options: TreeRun, context: FunctionContext): Promise<Value> {
  const isHighstate = ({ config }: MinionRuntime): boolean =>
    !options.exclude?.length &&
    options.whitelist === undefined &&
    (path === undefined || topFileOf({ state_top: path }) === topFileOf(config));
  return running(context, { ...options, isHighstate }, async (session) => {
    refuseIfDisabled(session.runtime, ['highstate']);
    const selection = await selectionAfterSync(session.runtime, path);
    if (selection.size === 0) {
      context.setRetcode(2);
      const comment = 'No top file gives this minion any state.';
      return dict({
        'no_|-states_|-states_|-None': { result: false, comment, name: 'No States', changes: {}, __run_num__: 0 },
      });
    }
    const isAllowed = (name: string): boolean => options.whitelist?.includes(name) ?? true;
    return runSelection(
      session,
      new Map([...selection].map(([saltenv, names]) => [saltenv, names.filter(isAllowed)])),
      options,
    );
  });
}

function highFrom(data: Dict, runtime: MinionRuntime): High {
  const problems: string[] = [];
  const high = highFromDict(data, environmentOf(runtime, undefined), problems);
  refuseIfAny(problems);
  return high;
}

function applyData(data: Dict, options: SessionOptions, context: FunctionContext): Promise<Value> {
  return running(context, options, ({ run, runtime }) => run(compileLow(highFrom(data, runtime))));
}

function applyOne(
  fun: string,
  id: string,
  args: Dict,
  options: SessionOptions,
  context: FunctionContext,
): Promise<Value> {
  const items = [...args].map((argument): Dict => new Map([argument]));
  return applyData(new Map([[id, new Map([[fun, items]])]]), options, context);
}

function applyText(text: string, path: string, options: SessionOptions, context: FunctionContext): Promise<Value> {
  return running(context, options, async ({ run, runtime }) => {
    const saltenv = environmentOf(runtime, undefined);
    const gatherer = gathererFor(runtime);
    await gatherer.addDocument(
      { path, data: await renderData(runtime, { text, path, saltenv, sls: '' }) },
      { sls: path, saltenv },
    );
    return run(compileLow(gatherer.finish()));
  });
}

export function stateRunners(): ExecutionFunction[] {
  const { test, queue, ...others } = sessionOptions;
  const common = { outputter: 'highstate', keywords: true, appliesStates: true };
  const topOptions = { exclude, whitelist, ...treeOptions };
  const functionName = t.text.refined('a module and a function, such as pkg.installed', (name) =>
    /^\w+\.\w+$/.test(name) ? name : undefined,
  );
  return [
    defineFunction({
      ...common,
      name: 'state.apply',
      summary: 'Apply state files, or with none given, those of the top file.',
      example: 'nginx,users test=True',
      params: { mods: mods.optional() },
      options: { ...sessionOptions, ...topOptions },
      run: (bound, context) =>
        bound.mods?.some(Boolean) ? applyFiles(bound.mods, bound, context) : applyTop(undefined, bound, context),
    }),
    defineFunction({
      ...common,
      name: 'state.test',
      summary: 'Report what state.apply would change, and change nothing.',
      example: 'nginx',
      params: { mods: mods.optional() },
      options: { ...sessionOptions, ...topOptions },
      run(bound, context) {
        const options = { ...bound, test: true };
        return bound.mods?.some(Boolean)
          ? applyFiles(bound.mods, options, context)
          : applyTop(undefined, options, context);
      },
    }),
    defineFunction({
      ...common,
      name: 'state.highstate',
      summary: 'Apply the state files that the top file gives this minion.',
      params: { test, queue },
      options: { ...others, ...topOptions },
      run: (bound, context) => applyTop(undefined, bound, context),
    }),
    defineFunction({
      ...common,
      name: 'state.top',
      summary: 'Apply the state files that another top file gives this minion.',
      example: 'canary.sls',
      params: { topfn: t.text, test, queue },
      options: { ...others, ...topOptions },
      run: (bound, context) => applyTop(bound.topfn, bound, context),
    }),
    defineFunction({
      ...common,
      name: 'state.sls',
      summary: 'Apply state files.',
      example: 'nginx,users',
      params: { mods, test, exclude, queue },
      options: { ...others, ...treeOptions },
      run: (bound, context) => applyFiles(bound.mods, bound, context),
    }),
    defineFunction({
      ...common,
      name: 'state.sls_id',
      summary: 'Apply one ID of the given state files, after what it requires.',
      example: 'nginx-config nginx',
      params: { id_: t.text, mods, test, queue },
      options: others,
      run: (bound, context) =>
        running(context, bound, async ({ run, runtime }) => {
          const low = compileLow(await highOf(runtime, namedSelection(runtime, bound.mods)));
          const only = low.chunks.filter(({ id }) => id === bound.id_);
          if (only.length === 0) throw new CompileError([`There is no ID '${bound.id_}' in ${bound.mods.join(', ')}`]);
          return run(low, only);
        }),
    }),
    defineFunction({
      ...common,
      name: 'state.single',
      forwardsTo: 'state',
      summary: 'Apply one state function. Further keywords are its arguments.',
      example: 'pkg.installed name=vim',
      params: { fun: functionName, name: t.text, test, queue },
      options: {
        saltenv: others.saltenv,
        pillarenv: others.pillarenv,
        pillar: others.pillar,
        concurrent: others.concurrent,
        mock: others.mock,
        ...each('localconfig pillar_enc', unsupported()),
      },
      run: ({ fun, name, keywords, typed, ...options }, context) =>
        applyOne(
          fun,
          name,
          keywordsAsTyped({ keywords, typed }, context.tables.states().get(fun)?.params),
          { ...options, force: false, sync_mods: undefined, state_events: false },
          context,
        ),
    }),
    defineFunction({
      ...common,
      name: 'state.low',
      forwardsTo: 'state',
      summary: 'Apply one low chunk, and return its result alone.',
      example: "'{state: pkg, fun: installed, name: vim}'",
      outputter: undefined,
      params: { data: t.dict, queue },
      options: { test, ...others },
      async run(bound, context) {
        const { state, fun, name } = t.record({ state: t.text, fun: t.text, name: t.text }).readAt('data', bound.data);
        const results = await applyOne(
          `${state}.${fun}`,
          str(bound.data.get('__id__') ?? name),
          bound.data,
          bound,
          context,
        );
        return results instanceof Map ? ([...results.values()][0] ?? null) : results;
      },
    }),
    defineFunction({
      ...common,
      name: 'state.high',
      forwardsTo: 'state',
      summary: 'Apply states that are given as data.',
      example: "'{vim: {pkg: [installed]}}'",
      params: { data: t.dict, test, queue },
      options: others,
      run: (bound, context) => applyData(bound.data, bound, context),
    }),
    defineFunction({
      ...common,
      name: 'state.template',
      summary: "Apply a state file from the minion's own disk.",
      example: '/root/once.sls',
      params: { tem: t.text, queue },
      options: { test, ...others },
      run(bound, context) {
        const path = bound.tem.endsWith('.sls') ? bound.tem : `${bound.tem}.sls`;
        return applyText(readFileSync(path, 'utf8'), path, bound, context);
      },
    }),
    defineFunction({
      ...common,
      name: 'state.template_str',
      summary: 'Apply a state file that is given as text.',
      example: "'vim: pkg.installed'",
      params: { tem: t.text.unlisted(), queue },
      options: { test, ...others },
      run: (bound, context) => applyText(bound.tem, '<template-str>', bound, context),
    }),
  ];
}
