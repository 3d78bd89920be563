// Makes rows of the tables from custom beacons, engines and returners, which all offer functions under fixed names.
import { ExecutionError } from '@muster/host';
import type { Beacon, Engine, MinionRuntime, Returner, Signal } from '@muster/runtime';
import { type Dict, deepCopy, dict, isDict, isList, isTruthy, str, typeName, type Value } from '@muster/values';
import type { CustomSource, HookCall, Language, Member } from '../language.ts';

export interface Plugin {
  readonly name: string;
  readonly source: CustomSource;
  readonly language: Language;
  /** Empty for one in a folder such as `engines_dirs`, which no sync has looked into. */
  readonly members: readonly Member[];
  /** Changes whenever its code may have. */
  readonly revision: string;
}

function callIfPresent(plugin: Plugin, runtime: MinionRuntime, call: HookCall): Promise<Value | undefined> {
  return plugin.language.callHook(runtime, plugin.source, { ...call, name: `${plugin.name}.${call.name}` });
}

export async function callHook(plugin: Plugin, runtime: MinionRuntime, call: HookCall): Promise<Value> {
  const value = await callIfPresent(plugin, runtime, call);
  if (value === undefined) throw new ExecutionError(`${plugin.name} has no function ${call.name}`);
  return value;
}

export function returnerOf(plugin: Plugin): Returner {
  return {
    name: plugin.name,
    functions: plugin.members.length > 0 ? plugin.members : [{ name: `${plugin.name}.returner`, summary: '' }],
    send: async (runtime, jobReturn) => void (await callHook(plugin, runtime, { name: 'returner', args: [jobReturn] })),
    sendEvents: async (runtime, events) =>
      void (await callHook(plugin, runtime, { name: 'event_return', args: [events] })),
  };
}

export function engineOf(plugin: Plugin): Engine {
  return {
    name: plugin.name,
    start: async (runtime, kwargs) => void (await callHook(plugin, runtime, { name: 'start', args: [], kwargs })),
  };
}

function signalsIn(returned: Value): Signal[] {
  const events = returned ?? [];
  if (!isList(events) || !events.every(isDict))
    throw new ExecutionError(`it must return a list of dictionaries, and its ${typeName(events)} is not one`);
  return events.map((event) => ({
    tag: str(event.get('tag') ?? ''),
    data: new Map([...event].filter(([key]) => key !== 'tag')),
  }));
}

/** Salt keeps these to itself, but leaves `interval` in for `validate`. */
const isOwnPart = (part: Dict): boolean =>
  part.size !== 1 || !(part.has('enabled') || part.has('interval') || part.has('disable_during_state_run'));

export function beaconOf(plugin: Plugin): Beacon {
  return {
    name: plugin.name,
    revision: plugin.revision,
    open(_, { name, parts }) {
      const polled = [...parts.filter(isOwnPart), dict({ _beacon_name: name })];
      const calling = (hook: string, config: readonly Dict[], { config: options }: MinionRuntime): HookCall => ({
        name: hook,
        args: [deepCopy([...config])],
        timeoutMs: options.custom_module_timeout * 1000,
      });
      const poll = async (runtime: MinionRuntime): Promise<Signal[]> =>
        signalsIn(await callHook(plugin, runtime, calling('beacon', polled, runtime)));
      return Object.assign(poll, {
        async validate(runtime: MinionRuntime) {
          const verdict = await callIfPresent(plugin, runtime, calling('validate', parts, runtime));
          if (verdict === undefined) return undefined;
          const [isValid = null, comment = `validate of ${plugin.name} refuses them`] = [verdict].flat();
          return isTruthy(isValid) ? undefined : str(comment);
        },
        async close(runtime: MinionRuntime) {
          await callIfPresent(plugin, runtime, calling('close', polled, runtime));
        },
      });
    },
  };
}
