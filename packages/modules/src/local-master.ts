import { loadMasterConfig, type MinionConfig, masterPaths } from '@muster/config';
import { type Caller, connectLocal, controlMethods, type ParamsOf, type ResultOf } from '@muster/protocol';

type Control = typeof controlMethods;
export type LocalMaster = Caller<Control>;

/** Works with the master that runs on this machine, through its local socket. */
export async function withLocalMaster<T>(
  { config_dir }: MinionConfig,
  work: (master: LocalMaster) => Promise<T>,
): Promise<T> {
  const master = await connectLocal(masterPaths(loadMasterConfig(config_dir)).controlSocket, controlMethods);
  return work(master).finally(() => master.close());
}

export function askLocalMaster<Name extends keyof Control>(
  config: MinionConfig,
  name: Name,
  params: ParamsOf<Control[Name]>,
): Promise<ResultOf<Control[Name]>> {
  return withLocalMaster(config, (master) => master.call(name, params));
}
