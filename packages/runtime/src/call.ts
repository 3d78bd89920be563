import {
  ArgumentError,
  type CallArguments,
  isDict,
  isTruthy,
  MusterError,
  messageOf,
  type Value,
} from '@muster/values';
import { borrow } from './borrowing.ts';
import type { ExecutionFunction, FunctionContext, MinionRuntime, RunDescription } from './context.ts';
import { nearestNames } from './nearest.ts';
import { whyMissing } from './restrictions.ts';
import type { JobSummary } from './services.ts';

export interface CallResult {
  readonly return: Value;
  readonly retcode: number;
  readonly success: boolean;
  readonly out?: string;
  /** Why `return` is a message and not the function's value. */
  readonly problem?: 'unknown_function' | 'invalid_arguments' | 'error';
}

const FAILED = 1;

/** The scheduled job that keeps a minion's entries in the mine current. */
export const MINE_JOB = '__mine_interval';

export function contextFor(
  runtime: MinionRuntime,
  job: JobSummary | undefined,
  setRetcode: FunctionContext['setRetcode'],
  describeRun: FunctionContext['describeRun'] = () => {},
): FunctionContext {
  return {
    config: runtime.config,
    log: runtime.log,
    host: runtime.host,
    tables: runtime.tables,
    services: runtime.services,
    observations: runtime.observations,
    runas: runtime.runas,
    isQuiet: runtime.isQuiet,
    conditions: runtime.conditions,
    get grains() {
      return runtime.grains;
    },
    get pillar() {
      return runtime.pillar;
    },
    job,
    setRetcode,
    describeRun,
    call: (name, callArguments) => callFunction(runtime, name, callArguments),
  };
}

/** Salt hands `output_loglevel` on to the commands that a state or function runs. */
export function quietIfAsked(runtime: MinionRuntime, keywords: ReadonlyMap<unknown, Value>): MinionRuntime {
  return keywords.get('output_loglevel') === 'quiet' ? Object.create(runtime, { isQuiet: { value: true } }) : runtime;
}

/** `reason` is why a custom module did not load, which says more than the nearest names do. */
export function unknownFunctionMessage(fun: string, known: Iterable<string>, reason?: string): string {
  const nearest = nearestNames(fun, known);
  const hint = nearest.length > 0 ? ` Did you mean ${nearest.join(', ')}?` : '';
  return `'${fun}' is not available.${reason === undefined ? hint : ` ${reason}`}`;
}

function unknownFunction({ tables }: MinionRuntime, fun: string): MusterError {
  const message = unknownFunctionMessage(fun, tables.functions.keys(), whyMissing(tables, 'modules', fun));
  return new MusterError('UNKNOWN_FUNCTION', message);
}

/** In Salt these hold back by themselves in a dry run, and code that was written for Salt relies on that. */
const HOLD_BACK = ['file.check_perms', 'file.line', 'file.manage_file', 'mount.set_fstab', 'pkg.hold', 'pkg.unhold'];

/** The arguments of a call within a run. In a dry one, such a function makes a dry run too, or is not called. */
function argumentsInRun({ config }: MinionRuntime, callable: ExecutionFunction, given: CallArguments): CallArguments {
  const { name, params, options, parameters } = callable;
  if (!config.test || !HOLD_BACK.includes(name) || parameters) return given;
  if (params?.test ?? options?.test) return { ...given, kwargs: new Map(given.kwargs).set('test', true) };
  throw new MusterError('NOT_SUPPORTED', `${name} has no dry run, so it was not called`);
}

/** Calls a function on behalf of a state. Its errors are thrown. */
export async function callForRetcode(
  runtime: MinionRuntime,
  fun: string,
  callArguments: CallArguments,
  describeRun?: FunctionContext['describeRun'],
): Promise<{ value: Value; retcode: number; reason: string | undefined }> {
  if (!runtime.tables.functions.has(fun)) await borrow(runtime, 'modules', fun);
  const callable = runtime.tables.functions.get(fun);
  if (!callable) throw unknownFunction(runtime, fun);
  let retcode = 0;
  let reason: string | undefined;
  const context = contextFor(
    quietIfAsked(runtime, callArguments.kwargs),
    undefined,
    (code, why) => {
      [retcode, reason] = [code, why];
    },
    describeRun,
  );
  return { value: await callable.invoke(argumentsInRun(runtime, callable, callArguments), context), retcode, reason };
}

/** The same for a template or another function, which has no use for the return code. */
export async function callFunction(runtime: MinionRuntime, fun: string, callArguments: CallArguments): Promise<Value> {
  return (await callForRetcode(runtime, fun, callArguments)).value;
}

function reportsFailure(value: Value): boolean {
  return isDict(value) && ['result', 'success'].some((key) => value.has(key) && !isTruthy(value.get(key) ?? null));
}

function failure(problem: CallResult['problem'], message: string): CallResult {
  return { return: message, retcode: FAILED, success: false, out: 'nested', problem };
}

function failureFrom(error: unknown, { name }: ExecutionFunction, { log, services }: MinionRuntime): CallResult {
  const message = services.secrets.maskText(messageOf(error));
  if (error instanceof ArgumentError) {
    return failure('invalid_arguments', `ERROR: ${name}: ${message}. See sys.doc ${name}.`);
  }
  if (!(error instanceof MusterError)) log.error({ err: error, fun: name }, 'A function failed unexpectedly');
  return failure('error', `ERROR: ${name}: ${message}`);
}

/** Runs one function of a job. Whatever goes wrong becomes the result. */
export async function runJobCall(
  runtime: MinionRuntime,
  job: JobSummary,
  fun: string,
  callArguments: CallArguments,
  describeRun?: (description: RunDescription) => void,
): Promise<CallResult> {
  const { functions, restrictions } = runtime.tables;
  // The minion's own upkeep of the mine needs no place on the whitelist. The functions that it calls do.
  const isUpkeep = job.schedule === MINE_JOB && fun === 'mine.update';
  const isExcused = isUpkeep && restrictions?.barringFunction(fun) === 'whitelist_modules';
  const unreachable = functions.has(fun) ? undefined : await borrow(runtime, 'modules', fun)?.catch(messageOf);
  if (unreachable) return failure('unknown_function', unknownFunctionMessage(fun, [], unreachable));
  const callable = (isExcused ? restrictions.unrestricted.functions : functions).get(fun);
  if (!callable) return failure('unknown_function', unknownFunction(runtime, fun).message);
  let retcode = 0;
  const context = contextFor(
    quietIfAsked(runtime, callArguments.kwargs),
    job,
    (code) => {
      retcode = code;
    },
    describeRun,
  );
  try {
    const value = await callable.invoke(callArguments, context);
    if (retcode === 0 && reportsFailure(value)) retcode = FAILED;
    const result = { return: value, retcode, success: retcode === 0 };
    return callable.outputter ? { ...result, out: callable.outputter } : result;
  } catch (error) {
    return failureFrom(error, callable, runtime);
  }
}
