import { formatStamp } from '@muster/protocol';
import { callFunction, type Poll } from '@muster/runtime';
import { type Dict, isDict, isList, messageOf, repr, str, type Value } from '@muster/values';

const DEFAULTS = ['loadavg', 'cpustats', 'meminfo', 'vmstats', 'time'];

function picked(whole: Value, items: readonly Value[]): Value {
  if (items.includes('all')) return whole;
  const memberOf = (item: Value): Value | undefined =>
    isDict(whole) ? whole.get(item) : isList(whole) ? whole.at(Number(item)) : undefined;
  const missing = items.find((item) => memberOf(item) === undefined);
  // In Salt's words, since a reaction may look for them.
  if (missing !== undefined) return `Status beacon is incorrectly configured: ${repr(missing)}`;
  return new Map(items.map((item) => [item, memberOf(item) ?? null]));
}

/** Reports what the `status` functions give, or the named members of it. */
export function statusBeacon(settings: Dict): Poll {
  const given = [...settings].map(([name, items]) => [str(name), [items].flat()] as const);
  const wanted = given.length > 0 ? given : DEFAULTS.map((name) => [name, ['all']] as const);
  const complaints = new Map<string, string>();
  const poll: Poll = async (runtime) => {
    const data: Dict = new Map();
    for (const [name, items] of wanted) {
      try {
        data.set(name, picked(await callFunction(runtime, `status.${name}`, { args: [], kwargs: new Map() }), items));
      } catch (error) {
        data.set(name, new Map());
        if (complaints.get(name) !== messageOf(error))
          runtime.log.error(`The status beacon has nothing for ${name}: ${messageOf(error)}`);
        complaints.set(name, messageOf(error));
      }
    }
    return [{ tag: formatStamp(Date.now() * 1000), data: { data } }];
  };
  const validate: Poll['validate'] = async ({ tables }) => {
    const [name] = wanted.find(([each]) => !tables.functions.has(`status.${each}`)) ?? [];
    return name && `there is no function status.${name}`;
  };
  return Object.assign(poll, { validate });
}
