import { ExecutionError, type Host, type ReadOnlyHost, withLine } from '@muster/host';
import { messageOf, type Schema, str, t } from '@muster/values';

export type Mode = 'Enforcing' | 'Permissive' | 'Disabled';

export const CONFIG = '/etc/selinux/config';

const SPELLINGS: readonly [Mode, RegExp][] = [
  ['Enforcing', /^(enforc(e|ed|ing)|enabled?|on|true|1)$/i],
  ['Permissive', /^(permissive|off|false|0)$/i],
  ['Disabled', /^disabled?$/i],
];

const modeOf = (text: string): Mode | undefined => SPELLINGS.find(([, spelling]) => spelling.test(text))?.[0];

export const modeName: Schema<Mode> = t.custom('enforcing, permissive or disabled', (value) => modeOf(str(value)));

/** Where the kernel shows its controls. Nothing if it runs without SELinux. */
export function controlFolder(host: ReadOnlyHost): string | undefined {
  return ['/sys/fs/selinux', '/selinux'].find((folder) => host.exists(`${folder}/enforce`));
}

export function runningMode(host: ReadOnlyHost): Mode {
  const folder = controlFolder(host);
  if (folder === undefined) return 'Disabled';
  return host.readSystemFile(`${folder}/enforce`).trim() === '0' ? 'Permissive' : 'Enforcing';
}

const settingIn = (line: string): string | undefined => /^\s*SELINUX=\s*(\w*)/.exec(line)?.[1];

/** The mode of the next boot. */
export function configuredMode(host: ReadOnlyHost): Mode | undefined {
  const setting = host.readLines(CONFIG).map(settingIn).find(Boolean);
  return setting === undefined ? undefined : modeOf(setting);
}

/** The nearest to a mode that can be had without a reboot. */
export function reachableMode(host: ReadOnlyHost, wanted: Mode): Mode {
  if (runningMode(host) === 'Disabled') return 'Disabled';
  return wanted === 'Enforcing' ? wanted : 'Permissive';
}

/** The kernel comes first, so that a mode which it refuses is not stored. */
export async function setMode(host: Host, wanted: Mode): Promise<void> {
  if (!host.exists(CONFIG)) throw new ExecutionError(`there is no ${CONFIG}`);
  const reachable = reachableMode(host, wanted);
  try {
    if (reachable !== runningMode(host))
      host.fs.writeFileSync(`${controlFolder(host)}/enforce`, reachable === 'Enforcing' ? '1' : '0', { flag: 'r+' });
  } catch (error) {
    throw new ExecutionError(`the kernel does not change to the mode ${reachable}: ${messageOf(error)}`);
  }
  if (configuredMode(host) === wanted) return;
  const isSetting = (line: string): boolean => settingIn(line) !== undefined;
  await host.writeLines(CONFIG, withLine(host.readLines(CONFIG), isSetting, `SELINUX=${wanted.toLowerCase()}`));
}
