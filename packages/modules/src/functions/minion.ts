import { idsByGroup, isNobodyListening, KEY_STATES } from '@muster/protocol';
import { defineFunction, type ExecutionFunction } from '../function.ts';
import { askLocalMaster } from '../local-master.ts';

export function minionFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'minion.list',
      summary: 'List the minions of the master that runs on this machine, by the state of their keys.',
      async run(_, { config }) {
        const keys = await askLocalMaster(config, 'keys.list', {}).catch((error) => {
          if (isNobodyListening(error)) return [];
          throw error;
        });
        return idsByGroup(keys, KEY_STATES);
      },
    }),
  ];
}
