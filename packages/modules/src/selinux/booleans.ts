import type { Observer } from '@muster/runtime';
import { type Schema, str, t } from '@muster/values';
import { listed } from './semanage.ts';

export type Switch = 'on' | 'off';

/** `State` holds now, and `Default` after a reboot. */
export type PolicyBoolean = { readonly State: string; readonly Default: string; readonly Description: string };

export const booleanName: Schema<string> = t.text.refined('the name of a boolean', (name) =>
  /^\w[\w.-]*$/.test(name) ? name : undefined,
);

export const onOrOff: Schema<Switch> = t.custom('on or off', (value) => {
  if (/^(1|on|yes|true)$/i.test(str(value))) return 'on';
  return /^(0|off|no|false)$/i.test(str(value)) ? 'off' : undefined;
});

export async function policyBooleans(runtime: Observer): Promise<Map<string, PolicyBoolean>> {
  const rows = await listed(runtime, ['boolean', '--list', '--noheading'], /^(\S+) +\((\w+) *, *(\w+)\) *(.*)$/gm);
  return new Map(
    rows.map(([name = '', State = '', Default = '', Description = '']) => [name, { State, Default, Description }]),
  );
}

/** One command sets them all or none. */
export function settingBooleans(values: ReadonlyMap<string, Switch>, persist: boolean): string[] {
  return ['setsebool', ...(persist ? ['-P'] : []), ...Array.from(values, ([name, value]) => `${name}=${value}`)];
}
