import { ExecutionError } from '@muster/host';
import { contextFor, type ExecutionFunction, type State, type StateContext } from '@muster/runtime';
import { failed, type Step } from '@muster/states';
import { type Dict, isDict, messageOf, type Plain, type Signature, t, toValue } from '@muster/values';
import type { GrainsDefinition, PluginDefinition } from '../api.ts';
import type { CustomSource, Language, Member } from '../language.ts';
import { treeNameOf } from '../manifest.ts';
import { probe } from '../probe.ts';
import { ScriptLoader } from './loader.ts';

/** By kind: what makes a member, and the method that it is known by. */
const MAKERS = {
  modules: { maker: 'defineFunction', method: 'invoke' },
  runners: { maker: 'defineFunction', method: 'invoke' },
  states: { maker: 'defineState', method: 'plan' },
  grains: { maker: 'defineGrains', method: 'collect' },
  beacons: { maker: 'defineBeacon', method: 'hooks' },
  pillar: { maker: 'definePillar', method: 'hooks' },
  sdb: { maker: 'defineSdb', method: 'hooks' },
  engines: { maker: 'defineEngine', method: 'hooks' },
  returners: { maker: 'defineReturner', method: 'hooks' },
} as const;

const membersAnswer = t.list(t.record({ name: t.string, summary: t.string, reacts: t.boolean }));

/** What the file exports that is of its kind, whether by name, as the default or in a list. */
function definitionsOf<Definition>(loader: ScriptLoader, { kind, path, root }: CustomSource): Definition[] {
  const exported = loader.load(path, root);
  const candidates = [exported, ...Object.values(exported ?? {})].flat();
  return [...new Set(candidates)].filter((each): each is Definition =>
    /^(function|object)$/.test(typeof each?.[MAKERS[kind].method]),
  );
}

function hookMembers({ name, hooks }: PluginDefinition): Plain[] {
  if (typeof name !== 'string' || !/^\w+$/.test(name)) throw new Error(`the name ${name} is not one word`);
  const own = Object.entries(hooks).filter(([, hook]) => typeof hook === 'function');
  return own.map(([hook]) => ({ name: `${name}.${hook}`, summary: '', reacts: false }));
}

/** Runs the file, so only a probe's process calls this. */
export function scriptMembers(source: CustomSource): Plain {
  const definitions = definitionsOf<Partial<State> & PluginDefinition>(new ScriptLoader(), source);
  if (definitions.length === 0) throw new Error(`it exports nothing that ${MAKERS[source.kind].maker} made`);
  if (source.kind === 'grains') return [];
  if (MAKERS[source.kind].method === 'hooks') return definitions.flatMap(hookMembers);
  return definitions.map(({ name, summary, react }) => {
    if (typeof name !== 'string' || !/^\w+\.\w+$/.test(name))
      throw new Error(`the name ${name} is not of the form module.function`);
    return { name, summary: String(summary ?? ''), reacts: react !== undefined };
  });
}

/** Node ends a process that has nothing left to wait for. That must be a failure, and not a silent success. */
function settled<T>(work: T | Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new ExecutionError('it waits for a promise that nothing will settle'));
    process.once('beforeExit', giveUp);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => process.off('beforeExit', giveUp));
  });
}

function limited<T>(work: Promise<T>, timeoutMs: number | undefined): Promise<T> {
  if (timeoutMs === undefined) return work;
  return new Promise((resolve, reject) => {
    const late = new ExecutionError(`it took more than custom_module_timeout (${timeoutMs / 1000} s)`);
    const timer = setTimeout(() => reject(late), timeoutMs);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

function settling({ changes, apply }: Step<StateContext>): Step<StateContext> {
  return { changes, apply: (context) => settled(apply(context)) };
}

/** Gives `row` the traits of the definition, which is loaded only when one is read. A failure shows in the call. */
function withTraits<Row extends Signature>(row: Row, load: () => Row, traits: readonly (keyof Row)[]): Row {
  for (const trait of traits) {
    Object.defineProperty(row, trait, {
      get() {
        try {
          return load()[trait];
        } catch {
          return undefined;
        }
      },
    });
  }
  return row;
}

/** TypeScript and JavaScript. A member runs in the process of the job that calls it. */
export function scriptLanguage(): Language {
  const loader = new ScriptLoader();

  function definitionOf<Row extends { readonly name: string }>(
    source: CustomSource,
    { name }: Pick<Member, 'name'>,
  ): Row {
    try {
      const found = definitionsOf<Row>(loader, source).findLast((each) => each.name === name);
      if (found) return found;
    } catch (error) {
      throw new ExecutionError(`${treeNameOf(source)} was not loaded: ${messageOf(error)}`, { cause: error });
    }
    throw new ExecutionError(`${treeNameOf(source)} no longer defines ${name}`);
  }

  return {
    handles: (path) => /\.[cm]?[jt]s$/.test(path),

    describe: async (runtime, sources) =>
      (await probe('members', runtime, sources)).map(({ value, problem }) => ({
        members: membersAnswer.read(value ?? []),
        problem,
      })),

    functionFor(source, member) {
      const load = (): ExecutionFunction => definitionOf(source, member);
      const row: ExecutionFunction = {
        name: member.name,
        summary: member.summary,
        // A function that returns nothing gives None.
        invoke: async (callArguments, context) => (await settled(load().invoke(callArguments, context))) ?? null,
      };
      return withTraits(row, load, ['params', 'rest', 'options', 'keywords', 'example', 'outputter']);
    },

    stateFor(source, member) {
      const load = (): State => definitionOf(source, member);
      const checked = async (planning: ReturnType<State['plan']> | undefined): ReturnType<State['plan']> => {
        const plan = await settled(planning);
        if (plan?.kind === 'change') return { ...plan, steps: plan.steps.map(settling) };
        if (plan && ['unchanged', 'failed', 'blocked'].includes(plan.kind)) return plan;
        return failed(`${member.name} must return what change, unchanged, failed or blocked gives`);
      };
      const row: State = {
        name: member.name,
        summary: member.summary,
        plan: async (args, context) => checked(load().plan(args, context)),
        react: member.reacts ? async (...given) => checked(load().react?.(...given)) : undefined,
      };
      return withTraits(row, load, ['params', 'keywords', 'readOnly', 'relays']);
    },

    async callHook(runtime, source, { name, args, kwargs, timeoutMs }) {
      const [module = '', hook = ''] = name.split('.');
      const { hooks } = definitionOf<PluginDefinition>(source, { name: module });
      const run: unknown = Reflect.get(hooks, hook);
      if (typeof run !== 'function') return undefined;
      const given = [...args, ...(kwargs ? [kwargs] : []), contextFor(runtime, undefined, () => {})];
      const value = await limited(Promise.resolve(run.apply(hooks, given)), timeoutMs);
      // What the others return has no reader, and need not be data.
      return source.kind !== 'engines' && source.kind !== 'returners' && hook !== 'close'
        ? toValue(value ?? null)
        : null;
    },

    async grainsOf(runtime, source) {
      const grains: Dict = new Map();
      for (const { collect } of definitionsOf<GrainsDefinition>(loader, source)) {
        const collected = toValue(await collect(contextFor(runtime, undefined, () => {})));
        if (!isDict(collected)) throw new ExecutionError('its grains are not a dictionary');
        for (const [name, value] of collected) grains.set(name, value);
      }
      return grains;
    },
  };
}
