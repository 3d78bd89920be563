import { ArgumentMask, type MinionRuntime, settingSources, settingValue } from '@muster/runtime';
import { type Dict, dumpJson, isDict, str, type Value } from '@muster/values';

/**
 * A returner's settings, as Salt finds them: `NAME.KEY` or `KEY` under `NAME`, in the options, grains or pillar. Those
 * under the job's `ret_config` win, and its `ret_kwargs` win over both.
 */
export function returnerSettings(
  runtime: MinionRuntime,
  name: string,
  keys: readonly string[],
  jobReturn?: Dict,
): Dict {
  const sources = settingSources(runtime, {});
  const find = (key: string): Value | undefined => sources.find((source) => source.has(key))?.get(key);
  const under = (prefix: string, key: string): Value | undefined => {
    const group = find(prefix);
    return (isDict(group) ? group.get(key) : undefined) ?? find(`${prefix}.${key}`);
  };
  const [choice, keywords] = [jobReturn?.get('ret_config'), jobReturn?.get('ret_kwargs')];
  const found = keys.flatMap((key): [Value, Value][] => {
    const value = (choice ? under(`${str(choice)}.${name}`, key) : undefined) ?? under(name, key) ?? '';
    return value === '' ? [] : [[key, settingValue(runtime, value)]];
  });
  return new Map([...found, ...(isDict(keywords) ? keywords : [])]);
}

/** A return as one line of JSON. Its `ret_kwargs` may hold the password of another of the job's returners. */
export function lineOfReturn(jobReturn: Dict): string {
  const keywords = jobReturn.get('ret_kwargs');
  return lineOf(keywords ? new Map(jobReturn).set('ret_kwargs', new ArgumentMask().within(keywords)) : jobReturn);
}

export function lineOf(value: Value): string {
  return `${dumpJson(value)}\n`;
}
