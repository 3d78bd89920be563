import { loadMasterConfig, masterPaths } from '@muster/config';
import { connectLocal, controlMethods, isNobodyListening, type KeyEntry } from '@muster/protocol';
import { defineFunction, type ExecutionFunction } from '../function.ts';

async function localKeys(configDir: string): Promise<KeyEntry[]> {
  try {
    const master = await connectLocal(masterPaths(loadMasterConfig(configDir)).controlSocket, controlMethods);
    return await master.call('keys.list', {}).finally(() => master.close());
  } catch (error) {
    if (isNobodyListening(error)) return [];
    throw error;
  }
}

export function minionFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'minion.list',
      summary: 'List the minions of the master that runs on this machine, by the state of their keys.',
      async run(_, { config }) {
        const keys = await localKeys(config.config_dir);
        const having = (wanted: KeyEntry['state']): string[] =>
          keys.filter(({ state }) => state === wanted).map(({ id }) => id);
        return {
          minions: having('accepted'),
          minions_pre: having('pending'),
          minions_rejected: having('rejected'),
          minions_denied: having('denied'),
        };
      },
    }),
  ];
}
