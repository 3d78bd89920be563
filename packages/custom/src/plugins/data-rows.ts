// Makes rows of the tables from custom sources of pillar and custom sdb drivers.
import { ExecutionError } from '@muster/host';
import { type ExternalPillar, type MinionRuntime, type SdbDriver, sourceCall } from '@muster/runtime';
import { type Dict, dict, isDict, isTruthy, typeName, type Value } from '@muster/values';
import { callHook, type Plugin } from './rows.ts';

export function externalPillarOf(plugin: Plugin): ExternalPillar {
  return {
    name: plugin.name,
    open:
      ({ runtime }) =>
      async (argument, pillar) => {
        const { args, kwargs } = sourceCall(argument);
        const call = { name: 'ext_pillar', args: [runtime.config.id, pillar, ...args], kwargs: new Map(kwargs) };
        const data = await callHook(plugin, runtime, call);
        if (isDict(data)) return data;
        // False is how some modules say that they have failed.
        if (data === false || isTruthy(data)) throw new ExecutionError(`it gave a ${typeName(data)}, not a dictionary`);
        return dict();
      },
  };
}

export function sdbDriverOf(plugin: Plugin): SdbDriver {
  const call = (name: string, runtime: MinionRuntime, profile: Dict, ...args: Value[]): Promise<Value> =>
    callHook(plugin, runtime, { name, args, kwargs: dict({ profile }) });
  return {
    name: plugin.name,
    get: (runtime, { key, profile }) => call('get', runtime, profile, key),
    set: (runtime, { key, profile }, value) => call('set', runtime, profile, key, value),
    delete: (runtime, { key, profile }) => call('delete', runtime, profile, key),
  };
}
