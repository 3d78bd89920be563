import { existsSync } from 'node:fs';
import { reloadCustom } from '@muster/custom';
import { type ConditionRunner, forgetObservations, sleep, withoutCredentials } from '@muster/host';
import {
  ArgumentMask,
  borrow,
  callForRetcode,
  callFunction,
  contextFor,
  type FunctionContext,
  type JobSummary,
  type MinionRuntime,
  marksOf,
  nearestNames,
  quietIfAsked,
  type State,
  type StateContext,
  whyMissing,
} from '@muster/runtime';
import { type Chunk, CONDITION_SETTINGS, lowOf, type StateHost } from '@muster/states';
import { type Dict, dict, isSwitchedOn, isTruthy, messageOf, once, type Schema, str, type Value } from '@muster/values';
import { settings } from '../cmd/index.ts';

function fits(schema: Schema<unknown>, value: Value): boolean {
  try {
    schema.read(value);
    return true;
  } catch {
    return false;
  }
}

/** The state's arguments that also say how its conditions run. */
function conditionSettings({ module, args }: Chunk, state: State | undefined): Map<string, Value> {
  const excluded = [args.get('cmd_opts_exclude') ?? []].flat();
  // The `shell` of an account is no shell to run a condition in.
  if (module !== 'cmd' && state?.params?.shell) excluded.push('shell');
  const chosen = new Map<string, Value>();
  for (const name of CONDITION_SETTINGS) {
    const value = args.get(name);
    if (value === undefined || excluded.includes(name)) continue;
    // A state may mean something else by the same name, such as a `timeout` of '5m'.
    if (name === 'runas' || fits(settings[name as keyof typeof settings], value)) chosen.set(name, value);
  }
  return chosen;
}

/** One target that matches is enough, among all that are given for `*`, the state's module and its function. */
async function meetsGlobalConditions(runtime: MinionRuntime, { module, fun }: Chunk): Promise<boolean> {
  const conditions = runtime.config.global_state_conditions;
  const targets = ['*', module, `${module}.${fun}`].flatMap((name) => conditions?.get(name) ?? []);
  // The owner who wrote the conditions need not also allow the function that judges them.
  const tables = runtime.tables.restrictions?.unrestricted ?? runtime.tables;
  for (const target of targets) {
    if ((await callFunction({ ...runtime, tables }, 'match.compound', { args: [target], kwargs: new Map() })) === true)
      return true;
  }
  return targets.length === 0;
}

const marksByState = new WeakMap<State, ReturnType<typeof marksOf>>();

function namedMarksOf(state: State) {
  const marks = marksByState.get(state) ?? marksOf(state);
  marksByState.set(state, marks);
  return marks.named;
}

/** A password that a state is given may come back in its changes, or in another state's. */
function withholdArguments({ services }: MinionRuntime, { args }: Chunk, state: State | undefined): void {
  const mask = new ArgumentMask(state && namedMarksOf(state));
  mask.within(new Map(args));
  services.secrets.withhold(mask.texts);
}

async function fireResult(
  runtime: MinionRuntime,
  job: JobSummary | undefined,
  chunk: Chunk,
  result: Dict,
): Promise<void> {
  const wanted = chunk.args.get('fire_event') ?? false;
  if (!isSwitchedOn(wanted)) return;
  const tag = `salt/state_result/${job?.jid ?? 'local'}/${runtime.config.id}/${str(wanted === true ? chunk.name : wanted)}`;
  const { secrets } = runtime.services;
  await runtime.services.events.send(secrets.shared(tag), dict({ ret: secrets.shared(result) }));
}

async function afterState(
  runtime: MinionRuntime,
  job: JobSummary | undefined,
  chunk: Chunk,
  result: Dict,
): Promise<void> {
  const asks = (name: string): boolean => isSwitchedOn(chunk.args.get(name));
  const reloadsModules = asks('reload_modules') && isTruthy(result.get('changes') ?? null);
  if (reloadsModules) await reloadCustom(runtime);
  if (reloadsModules || asks('reload_grains')) await runtime.services.data.refreshGrains();
  if (asks('reload_pillar')) await runtime.services.data.refreshPillar();
  await fireResult(runtime, job, chunk, result);
}

export interface HostOptions {
  readonly job: JobSummary | undefined;
  readonly conditions: ConditionRunner;
  readonly announces: boolean;
  /** The minion as one state sees it. */
  readonly runtimeFor?: (chunk: Chunk) => MinionRuntime;
}

/** This minion, as the engine wants it. */
export function stateHost(runtime: MinionRuntime, options: HostOptions): StateHost<StateContext> {
  const { job, conditions, announces, runtimeFor } = options;
  const yields = job?.yields === true;
  const states = runtime.tables.states();
  const facts = new Map<string, unknown>();
  const forConditions: MinionRuntime = Object.create(runtime, { conditions: { value: conditions } });
  const stateOf = ({ module, fun }: Chunk): State | undefined => states.get(`${module}.${fun}`);
  const contextOf = (chunk: Chunk): FunctionContext => {
    const runas = stateOf(chunk)?.params?.runas ? undefined : chunk.args.get('runas');
    const seen = runtimeFor?.(chunk) ?? runtime;
    const own = runas ? Object.create(seen, { runas: { value: str(runas) } }) : seen;
    return contextFor(quietIfAsked(own, chunk.args), undefined, () => {});
  };
  return {
    states,
    borrow: (name) => borrow(runtime, 'states', name),
    whyMissing: (name) => whyMissing(runtime.tables, 'states', name),
    contextFor(chunk, required) {
      withholdArguments(runtime, chunk, stateOf(chunk));
      const low = once(() => lowOf(chunk));
      const own = {
        saltenv: str(chunk.args.get('saltenv') ?? chunk.args.get('__env__') ?? chunk.saltenv),
        sls: chunk.sls,
        id: chunk.id,
        run: { facts, yields, required: () => required().map(lowOf) },
      };
      return Object.defineProperty(Object.assign(contextOf(chunk), own), 'low', {
        get: low,
        enumerable: true,
      }) as StateContext;
    },
    async exitStatus(command, chunk) {
      const kwargs = conditionSettings(chunk, stateOf(chunk)).set('python_shell', true).set('ignore_retcode', true);
      // The exact status is shown by `check_cmd` and compared by `success_retcodes`. A shell of the user's may not start.
      const isExact = chunk.args.has('check_cmd') || kwargs.has('success_retcodes') || kwargs.has('shell');
      return Number(await callFunction(isExact ? runtime : forConditions, 'cmd.retcode', { args: [command], kwargs }));
    },
    call: (fun, callArguments) => callForRetcode(runtime, fun, callArguments),
    meetsGlobalConditions: (chunk) => meetsGlobalConditions(runtime, chunk),
    exists: existsSync,
    setUmask: (mask) => process.umask(mask),
    sleep,
    nearest: nearestNames,
    acted() {
      forgetObservations(runtime);
      void conditions.retire();
    },
    started(chunk) {
      const { id, module, fun, name, sls, args } = chunk;
      if (isSwitchedOn(args.get('no_log'))) runtime.services.secrets.withhold([str(name)]);
      const named = str(name) === id ? undefined : withoutCredentials(str(name));
      runtime.log.info({ name: named, sls }, `Running state ${module}.${fun}: ${withoutCredentials(id)}`);
    },
    async finished(chunk, result, total) {
      const [ending, ms, comment] = ['result', 'duration', 'comment'].map((key) => str(result.get(key) ?? null));
      runtime.log.info({ result: ending, ms, comment }, `Finished state ${withoutCredentials(chunk.id)}`);
      runtime.services.events.reportProgress(result, total, announces);
      await afterState(runtime, job, chunk, result).catch((error) =>
        runtime.log.warn({ state: chunk.id }, `After the state: ${messageOf(error)}`),
      );
    },
  };
}
