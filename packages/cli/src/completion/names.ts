import { loadMasterConfig, masterPaths } from '@muster/config';
import { builtinRunners } from '@muster/master';
import { builtinTables } from '@muster/modules';
import { connectLocal, controlMethods, type KeyEntry, type KeyState } from '@muster/protocol';
import { withinTime } from '../doctor/daemon.ts';

const MASTER_WAIT_MS = 3000;
/** Anyone can make a key pending, and such an id would be read as an option, or as a pattern for other ids. */
const MISLEADING_ID = /^-|[*?[,]|^\s|\s$/;

export function functionNames(command: string): string[] {
  return [...(command === 'salt-run' ? builtinRunners() : builtinTables().functions).keys()];
}

async function listKeys(configDir: string | undefined): Promise<KeyEntry[]> {
  const master = await connectLocal(masterPaths(loadMasterConfig(configDir)).controlSocket, controlMethods);
  return master.call('keys.list', {}).finally(() => master.close());
}

export async function minionIds(configDir: string | undefined, states: readonly KeyState[]): Promise<string[]> {
  const keys = await withinTime(listKeys(configDir), MASTER_WAIT_MS);
  return keys.filter(({ id, state }) => states.includes(state) && !MISLEADING_ID.test(id)).map(({ id }) => id);
}

export function nodegroupNames(configDir: string | undefined): string[] {
  return [...loadMasterConfig(configDir).nodegroups.keys()].map(String);
}
