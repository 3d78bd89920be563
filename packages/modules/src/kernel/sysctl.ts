import { ExecutionError, type Host, type ReadOnlyHost, withLine } from '@muster/host';
import { messageOf, type Schema, t } from '@muster/values';
import { isBootedWithSystemd } from '../service/index.ts';

/** In the dotted form, a slash stands for a dot within a name, as in `net.ipv4.conf.eth0/100.forwarding`. */
function pathOf(name: string): string {
  const isDotted = /^[^/]*\./.test(name);
  return `/proc/sys/${isDotted ? name.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.')) : name}`;
}

export const sysctlName: Schema<string> = t.text.refined('the name of a kernel setting', (name) =>
  /^\w[\w./:@-]*$/.test(name) && !pathOf(name).includes('..') ? name : undefined,
);

export function defaultSysctlFile(host: ReadOnlyHost): string {
  return isBootedWithSystemd(host) ? '/etc/sysctl.d/99-salt.conf' : '/etc/sysctl.conf';
}

export function isSameSetting(one: string | undefined, other: string): boolean {
  return one?.trim().split(/\s+/).join(' ') === other.trim().split(/\s+/).join(' ');
}

/** Nothing if the kernel has no such setting. */
export function runningValue(host: ReadOnlyHost, name: string): string | undefined {
  return host.exists(pathOf(name)) ? host.readSystemFile(pathOf(name)).trimEnd() : undefined;
}

export function assignValue(host: Host, name: string, value: string): void {
  try {
    host.fs.writeFileSync(pathOf(name), `${value}\n`, { flag: 'r+' });
  } catch (error) {
    throw new ExecutionError(`the kernel does not take ${name} = ${value}: ${messageOf(error)}`);
  }
}

function settingIn(line: string): [name: string, value: string] | undefined {
  const [, name, value = ''] = /^\s*-?([^\s#;=]+)\s*=\s*(.*?)\s*$/.exec(line) ?? [];
  return name ? [name, value] : undefined;
}

export function storedValues(host: ReadOnlyHost, file: string): Map<string, string> {
  return new Map(
    host
      .readLines(file)
      .map(settingIn)
      .filter((setting) => setting !== undefined),
  );
}

/** The kernel comes first, so that a value which it refuses is not stored. */
export async function persistValue(host: Host, name: string, value: string, file: string): Promise<void> {
  assignValue(host, name, value);
  if (isSameSetting(storedValues(host, file).get(name), value)) return;
  const lines = host.exists(file) ? host.readLines(file) : ['#', '# Kernel sysctl configuration', '#'];
  await host.writeLines(
    file,
    withLine(lines, (line) => settingIn(line)?.[0] === name, `${name} = ${value}`),
  );
}

export function isPersisted(host: ReadOnlyHost, name: string, value: string, file: string): boolean {
  return isSameSetting(runningValue(host, name), value) && isSameSetting(storedValues(host, file).get(name), value);
}
