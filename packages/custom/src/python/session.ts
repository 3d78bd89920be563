// A job starts one Python process when it first needs one. `host.ts` sends it requests, and answers what Python asks in
// return, such as a call through `__salt__`. The other end is the package `muster_host` in this package's `python`
// folder. What is borrowed runs in a second process, in Salt's own interpreter.
import { ExecutionError, type Host, proxyVariables, which } from '@muster/host';
import { borrow, callFunction, type ExecutionFunction, type MinionRuntime, type Secrets } from '@muster/runtime';
import { type CallArguments, type Dict, dict, type Plain, str, t, type Value } from '@muster/values';
import type { CustomSource } from '../language.ts';
import { daemonAnswers } from './daemons/answers.ts';
import { type Answers, PythonHost, type Request } from './host.ts';
import { Mirror } from './mirror.ts';
import { hostArguments, saltInterpreter } from './process.ts';

export type RendererSource = Omit<CustomSource, 'kind'> & { readonly kind: 'renderers' };

export interface PythonFunction extends ExecutionFunction {
  readonly pythonSource: CustomSource;
}

/** By the one object that every view of a job's runtime shares, and no other job does. */
const hosts = /* @__PURE__ */ new WeakMap<Secrets, PythonHost>();
const saltHosts = /* @__PURE__ */ new WeakMap<Secrets, PythonHost>();

export function callArgumentsOf(details: Dict): CallArguments {
  const kwargs = [...t.dict.read(details.get('kwargs'))].map(([name, value]) => [str(name), value] as const);
  return { args: t.list(t.any).read(details.get('args')), kwargs: new Map(kwargs) };
}

export function nameIn(details: Dict): string {
  return t.string.read(details.get('name'));
}

/** A module's tools follow the proxy policy, and borrowed code starts its tools with `cmd.run` and the like. */
function underProxyPolicy(runtime: MinionRuntime): MinionRuntime {
  const { host } = runtime;
  const proxied = <Launch extends Parameters<Host['startProcess']>[0]>(launch: Launch): Launch => ({
    ...launch,
    env: { ...(launch.env ?? process.env), ...proxyVariables(runtime) },
  });
  const own: Host = {
    ...host,
    runProcess: (launch) => host.runProcess(proxied(launch)),
    startProcess: (launch) => host.startProcess(proxied(launch)),
  };
  return Object.create(runtime, { host: { value: own } });
}

function tableAnswers(runtime: MinionRuntime, inSalt: boolean): Answers {
  const { tables, services } = runtime;
  return {
    listFunctions: () => [...tables.functions.keys()],
    async findFunction(details) {
      await borrow(runtime, 'modules', nameIn(details));
      const found: Partial<PythonFunction> | undefined = tables.functions.get(nameIn(details));
      const source = found?.pythonSource;
      return source && (source.needsSalt ?? false) === inSalt ? { ...source } : found !== undefined;
    },
    callFunction: (details) =>
      callFunction(inSalt ? underProxyPolicy(runtime) : runtime, nameIn(details), callArgumentsOf(details)),
    listStates: () => [...tables.states().keys()],
    async findState(details) {
      await borrow(runtime, 'states', nameIn(details));
      return tables.states().has(nameIn(details));
    },
    readFile: async (details) =>
      (await services.files.read(nameIn(details), t.string.read(details.get('saltenv')))) ?? null,
  };
}

function startHost({ config, log }: MinionRuntime, inSalt: boolean): PythonHost {
  if (inSalt) {
    if (config.salt_python === undefined) throw new ExecutionError('this needs Salt, and salt_python is not set');
    return new PythonHost(saltInterpreter(config.salt_python, 'server'), log, new Mirror(proxyVariables));
  }
  // Salt's packages bring their own Python, so a machine that had Salt may have no other.
  const program = which('python3') ?? config.salt_python;
  if (!program) throw new ExecutionError('this needs Python 3.6 or later, and python3 is not installed');
  return new PythonHost({ program, args: hostArguments(), name: 'python3' }, log);
}

interface Options extends Partial<Pick<Request, 'answers' | 'timeoutMs'>> {
  /** For the process in Salt's interpreter. */
  readonly inSalt?: boolean | undefined;
}

/** The job's Python process of one kind, if it runs. */
export function runningPython({ services }: MinionRuntime, inSalt: boolean): PythonHost | undefined {
  const host = (inSalt ? saltHosts : hosts).get(services.secrets);
  return host?.hasEnded ? undefined : host;
}

/** Starts the job's Python process at its first use, and again only if it has died. */
export async function askPython(
  runtime: MinionRuntime,
  name: Request['name'],
  details: Record<string, Plain>,
  { inSalt = false, ...options }: Options = {},
): Promise<Value> {
  const host = runningPython(runtime, inSalt) ?? startHost(runtime, inSalt);
  (inSalt ? saltHosts : hosts).set(runtime.services.secrets, host);
  const answers = { ...tableAnswers(runtime, inSalt), ...daemonAnswers(runtime), ...options.answers };
  return host.request({ ...options, name, details: dict(details), runtime, answers });
}

/** The same for a request about one source, which goes to the process that can load it. */
export function askAbout(
  runtime: MinionRuntime,
  source: CustomSource | RendererSource,
  name: Request['name'],
  details: Record<string, Plain> = {},
  options: Options = {},
): Promise<Value> {
  return askPython(runtime, name, { source: { ...source }, ...details }, { ...options, inSalt: source.needsSalt });
}

/** For a process that outlives the work that it made `runtime` for. Any other takes Python with it when it ends. */
export function endPython(runtime: MinionRuntime): void {
  for (const inSalt of [false, true]) runningPython(runtime, inSalt)?.end('the job has ended');
}
