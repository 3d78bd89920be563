import { join } from 'node:path';
import { hasLocalTrees, minionPaths } from '@muster/config';
import { type Lock, takeLock } from '@muster/host';
import {
  each,
  environmentOf,
  type FunctionContext,
  flag,
  type JobSummary,
  type MinionRuntime,
  markStateRun,
  moot,
  nearestNames,
  runtimeForRun,
  spelledTruth,
  unsupported,
} from '@muster/runtime';
import { type Chunk, CompileError, type LowState } from '@muster/states';
import { ArgumentError, type Dict, type InferFields, isList, str, t, type Value } from '@muster/values';
import { syncForRun, syncMods } from './dynamic.ts';
import { disabledStates, execute } from './execution.ts';
import { applyingPlan, makingPlan, type PlannedRun, type Refusal } from './plans/planned-run.ts';

const RETCODE = { refused: 1, failed: 2, pillar: 5 };

/** What every function that reads the tree takes. */
export const sessionOptions = {
  test: t.boolean.optional().about('With True, reports what would change and changes nothing.'),
  saltenv: t.text.optional(),
  pillarenv: t.text.optional(),
  pillar: t.dict.secret().optional().about("Laid over the minion's own pillar."),
  queue: t
    .custom('True or False', (value) => (typeof value === 'number' ? value > 0 : spelledTruth(value)))
    .optional()
    .about('Waits for another run to end, instead of failing.'),
  concurrent: flag.default(false).about('Runs even while another run does.'),
  mock: flag.default(false).about('Works out the order and calls no state.'),
  force: flag.default(false).about('Runs although the pillar has errors.'),
  sync_mods: syncMods,
  state_events: flag.default(false).about("Fires each state's result as an event, whether or not anyone watches."),
  ...each('localconfig pillar_enc', unsupported()),
  ...each('env', moot('Salt drops it too. Use saltenv.')),
  ...each('orchestration_jid', moot("It labels Salt's events.")),
};

export interface SessionOptions extends InferFields<typeof sessionOptions> {
  readonly keywords?: Dict;
  /** Whether the function was asked for all that the minion's own top file gives it. */
  readonly isHighstate?: (runtime: MinionRuntime) => boolean;
}

/** One use of the state tree: its view of the minion, and the way to run what was compiled. */
export interface Session {
  readonly runtime: MinionRuntime;
  run(low: LowState, only?: readonly Chunk[]): Promise<Value>;
}

/** Salt ignores a keyword that it does not know. That is kept, unless ignoring it could change a machine unasked. */
function checkKeywords({ keywords }: SessionOptions, { log }: FunctionContext): void {
  for (const key of keywords?.keys() ?? []) {
    const name = str(key);
    if (name.startsWith('__')) continue;
    if (/dry.?run/i.test(name) || nearestNames(name.toLowerCase(), ['test']).length > 0) {
      throw new ArgumentError(`does not take ${name}. For a dry run, give test=True`);
    }
    log.warn(`Ignoring an argument that state runs do not take: ${name}`);
  }
}

function lockFor(context: FunctionContext, { queue, concurrent }: SessionOptions): Promise<Lock | string> | undefined {
  // A run that a state starts is part of the one that holds the lock.
  if (concurrent || context.observations || context.job?.yields) return undefined;
  const { config, job } = context;
  const holder = `${job?.fun ?? 'A state run'} is running as PID ${process.pid}, since ${new Date().toISOString()}${job ? `, with jid ${job.jid}` : ''}`;
  return takeLock(join(minionPaths(config).cacheDir, 'state.lock'), holder, queue ?? config.state_queue);
}

function sessionOf(
  runtime: MinionRuntime,
  context: FunctionContext,
  { mock, state_events }: SessionOptions,
  planned: PlannedRun | undefined,
): Session {
  const { secrets } = runtime.services;
  return {
    runtime,
    async run(low, only) {
      const ran = await (planned?.execute ?? execute)(runtime, {
        low,
        only,
        job: context.job,
        mock,
        announces: state_events,
      });
      if (Array.isArray(ran)) {
        context.describeRun({ whole: false });
        return refusal(context, RETCODE.refused, ran);
      }
      if (ran.hasFailed) context.setRetcode(RETCODE.failed);
      if (ran.hasDisabledStates) context.describeRun({ whole: false });
      context.describeRun({ always: secrets.mask(ran.always) });
      return secrets.mask(ran.results);
    },
  };
}

type Work = (session: Session) => Promise<Value>;

function refusal(context: FunctionContext, retcode: number, problems: readonly Value[]): Value {
  context.setRetcode(retcode);
  return context.services.secrets.mask([...problems]);
}

function isDryRun({ config, grains, pillar }: MinionRuntime, { test }: SessionOptions): boolean {
  return test ?? (config.test || [grains, pillar].some((data) => data.get('test') === true));
}

/** Whether a run shows how the minion stands to its own highstate, as the master knows that. */
function isWhole(runtime: MinionRuntime, options: SessionOptions): boolean {
  const { config, grains } = runtime;
  const ownPillarenv = (config.pillarenv_from_saltenv ? config.saltenv : undefined) ?? config.pillarenv;
  const { saltenv = config.saltenv, pillarenv = ownPillarenv } = options;
  // salt-call can be pointed at any tree, and told to skip the grains.
  const hasOtherData = config.opts.get('__cli') === 'salt-call' && (hasLocalTrees(config) || grains.size === 0);
  return (
    options.isHighstate?.(runtime) === true &&
    saltenv === config.saltenv &&
    pillarenv === ownPillarenv &&
    !(options.mock || options.pillar?.size || hasOtherData || disabledStates(runtime).includes('highstate'))
  );
}

/** For a function that only reads the tree. As in Salt, a tree that cannot be used gives a list of errors. */
export async function reading(
  context: FunctionContext,
  options: SessionOptions,
  work: Work,
  planned?: PlannedRun,
): Promise<Value> {
  checkKeywords(options, context);
  // Said first, so that it holds for a highstate that cannot be compiled.
  context.describeRun({ whole: isWhole(context, options) });
  const runtime = await runtimeForRun(planned?.context ?? context, { ...options, test: isDryRun(context, options) });
  if (options.sync_mods?.length) await syncForRun(runtime, options.sync_mods, [environmentOf(runtime, undefined)]);
  const errors = runtime.pillar.get('_errors');
  if (isList(errors) && errors.length > 0) {
    if (!options.force)
      return refusal(context, RETCODE.pillar, ['The pillar has errors, so no state was read:', ...errors]);
    context.describeRun({ whole: false });
  }
  try {
    return await work(sessionOf(runtime, context, options, planned));
  } catch (error) {
    if (error instanceof CompileError) return refusal(context, RETCODE.refused, error.problems);
    throw error;
  }
}

/** Whatever the call says, a plan or a check changes nothing, and a plan has the minion to itself. */
function optionsFor(given: SessionOptions, job: JobSummary | undefined): SessionOptions {
  const options = job?.plan || job?.yields ? { ...given, test: true } : given;
  return job?.plan || job?.applies_plan ? { ...options, concurrent: false } : options;
}

function plannedRunOf(context: FunctionContext, options: SessionOptions): PlannedRun | Refusal | undefined {
  const { job } = context;
  if (!job?.plan && !job?.applies_plan) return undefined;
  if (options.mock) return ['A run with mock=True looks at nothing, so it cannot be a plan.'];
  if (!job.applies_plan) return makingPlan(context, job.jid);
  if (isDryRun(context, options))
    return ["The plan was not applied, because the call, or the minion's options, grains or pillar, set test to True."];
  return applyingPlan(context, job.applies_plan, job.jid);
}

/** For a function that runs states. It has the minion to itself from before the tree is read. */
export async function running(context: FunctionContext, given: SessionOptions, work: Work): Promise<Value> {
  const { job } = context;
  const options = optionsFor(given, job);
  context.describeRun({ dry: isDryRun(context, options) });
  const lock = await lockFor(context, options);
  if (typeof lock === 'string') {
    return refusal(context, RETCODE.refused, [
      `${lock || 'Another state run is under way'}. To wait for it, give queue=True.`,
    ]);
  }
  const unmark = job?.yields || context.observations ? undefined : markStateRun(context.config);
  try {
    const planned = plannedRunOf(context, options);
    return Array.isArray(planned)
      ? refusal(context, RETCODE.refused, planned)
      : await reading(context, options, work, planned);
  } finally {
    unmark?.();
    lock?.release();
  }
}
