import { loadMasterConfig, type MinionConfig, masterPaths } from '@muster/config';
import { ExecutionError } from '@muster/host';
import {
  type Caller,
  connectLocal,
  controlMethods,
  currentCause,
  currentUser,
  type FunctionCall,
  type JobResult,
  type ParamsOf,
  type ResultOf,
} from '@muster/protocol';
import { str } from '@muster/values';
import type { MinionRuntime } from './context.ts';

type Control = typeof controlMethods;
export type LocalMaster = Caller<Control>;

/** Works with the master that runs on this machine, through its local socket. */
export async function withLocalMaster<T>(config: MinionConfig, work: (master: LocalMaster) => Promise<T>): Promise<T> {
  // One of the master's own processes has its options already, and may call often.
  const folders =
    config.opts.get('__role') === 'master' ? { ...config, data_dir: '' } : loadMasterConfig(config.config_dir);
  const master = await connectLocal(masterPaths(folders).controlSocket, controlMethods);
  return work(master).finally(() => master.close());
}

export function askLocalMaster<Name extends keyof Control>(
  config: MinionConfig,
  name: Name,
  params: ParamsOf<Control[Name]>,
): Promise<ResultOf<Control[Name]>> {
  return withLocalMaster(config, (master) => master.call(name, params));
}

interface Starter {
  readonly user: string;
  readonly origin: string | undefined;
  readonly owner: string | undefined;
  readonly secrets: string[];
  readonly cause: string | undefined;
}

/** For a job of an orchestration: whoever started that, and the secrets of this run that the call holds. */
export function starterOf({ config, services }: MinionRuntime, { arg }: FunctionCall): Starter {
  const owner = config.opts.get('__owner__') ?? null;
  const origin = config.opts.get('__origin__') ?? null;
  return {
    origin: origin === null ? undefined : str(origin),
    user: str(config.opts.get('__user__') ?? currentUser()),
    owner: owner === null ? undefined : str(owner),
    secrets: services.secrets.foundIn(arg),
    cause: currentCause(),
  };
}

export async function runOnMaster(
  runtime: MinionRuntime,
  kind: 'runner' | 'wheel',
  call: FunctionCall,
): Promise<JobResult> {
  const { secrets } = runtime.services;
  const { result, masked } = await askLocalMaster(runtime.config, kind === 'runner' ? 'runners.run' : 'wheel.run', {
    call,
    ...starterOf(runtime, call),
    async: false,
  });
  if (!result) throw new ExecutionError(`${call.fun} gave no result`);
  if (masked !== undefined) secrets.showAs(result.return, masked);
  return result;
}
