import { existsSync, lstatSync } from 'node:fs';
import { runQuery, runTool } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';

export type ApachePart = 'mod' | 'conf' | 'site';

const FOLDERS = { mod: 'mods', conf: 'conf', site: 'sites' };

function pathOf(part: ApachePart, state: 'available' | 'enabled', name: string): string {
  const ending = part === 'mod' ? '.load' : '.conf';
  return `/etc/apache2/${FOLDERS[part]}-${state}/${name.replace(/\.(load|conf)$/, '')}${ending}`;
}

export async function isEnabledInApache(runtime: Observer, part: ApachePart, name: string): Promise<boolean> {
  // SUSE keeps a list of modules where Debian has links.
  if (runtime.grains.get('os_family') === 'Suse')
    return (await runQuery(runtime, ['a2enmod', '-l'])).split(/\s+/).includes(name);
  const spellings = part === 'site' && name === 'default' ? [name, '000-default'] : [name];
  return spellings.some((each) => lstatSync(pathOf(part, 'enabled', each), { throwIfNoEntry: false }) !== undefined);
}

export function isAvailableInApache({ grains }: Observer, part: ApachePart, name: string): boolean {
  return grains.get('os_family') === 'Suse' || existsSync(pathOf(part, 'available', name));
}

export async function switchInApache(
  runtime: MinionRuntime,
  part: ApachePart,
  name: string,
  isOn: boolean,
): Promise<void> {
  const isDefaultSite = part === 'site' && name === 'default' && !isAvailableInApache(runtime, part, name);
  // Without -f, it asks before it disables a module that it thinks essential.
  const force = part === 'mod' && !isOn && runtime.grains.get('os_family') !== 'Suse' ? ['-f'] : [];
  await runTool(runtime, [`a2${isOn ? 'en' : 'dis'}${part}`, ...force, isDefaultSite ? '000-default' : name]);
}
