// A job starts one Python process when it first needs one. `host.ts` sends it requests, and answers what Python asks in
// return, such as a call through `__salt__`. The other end is the package `muster_host` in this package's `python`
// folder.
import { callFunction, type ExecutionFunction, type MinionRuntime, type Secrets } from '@muster/runtime';
import { type CallArguments, type Dict, dict, type Plain, str, t, type Value } from '@muster/values';
import type { CustomSource } from '../language.ts';
import { daemonAnswers } from './daemons/answers.ts';
import { type Answers, PythonHost, type Request } from './host.ts';

export interface PythonFunction extends ExecutionFunction {
  readonly pythonSource: CustomSource;
}

/** By the one object that every view of a job's runtime shares, and no other job does. */
const hosts = /* @__PURE__ */ new WeakMap<Secrets, PythonHost>();

export function callArgumentsOf(details: Dict): CallArguments {
  const kwargs = [...t.dict.read(details.get('kwargs'))].map(([name, value]) => [str(name), value] as const);
  return { args: t.list(t.any).read(details.get('args')), kwargs: new Map(kwargs) };
}

export function nameIn(details: Dict): string {
  return t.string.read(details.get('name'));
}

function functionAnswers(runtime: MinionRuntime): Answers {
  return {
    listFunctions: () => [...runtime.tables.functions.keys()],
    findFunction(details) {
      const found: Partial<PythonFunction> | undefined = runtime.tables.functions.get(nameIn(details));
      return found?.pythonSource ? { ...found.pythonSource } : found !== undefined;
    },
    callFunction: (details) => callFunction(runtime, nameIn(details), callArgumentsOf(details)),
  };
}

/** Starts the job's Python process at its first use, and again only if it has died. */
export async function askPython(
  runtime: MinionRuntime,
  name: Request['name'],
  details: Record<string, Plain>,
  options: Partial<Pick<Request, 'answers' | 'timeoutMs'>> = {},
): Promise<Value> {
  let host = hosts.get(runtime.services.secrets);
  if (!host || host.hasEnded) {
    host = new PythonHost(runtime.log);
    hosts.set(runtime.services.secrets, host);
  }
  const answers = { ...functionAnswers(runtime), ...daemonAnswers(runtime), ...options.answers };
  return host.request({ ...options, name, details: dict(details), runtime, answers });
}

export function isPythonRunning({ services }: MinionRuntime): boolean {
  return hosts.get(services.secrets)?.hasEnded === false;
}

/** For a process that outlives the work that it made `runtime` for. Any other takes Python with it when it ends. */
export function endPython({ services }: MinionRuntime): void {
  hosts.get(services.secrets)?.end('the job has ended');
}
