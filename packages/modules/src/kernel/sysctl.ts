import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { ExecutionError, readLines, withLine, writeLines } from '@muster/host';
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

export function defaultSysctlFile(): string {
  return isBootedWithSystemd() ? '/etc/sysctl.d/99-salt.conf' : '/etc/sysctl.conf';
}

export function isSameSetting(one: string | undefined, other: string): boolean {
  return one?.trim().split(/\s+/).join(' ') === other.trim().split(/\s+/).join(' ');
}

/** Nothing if the kernel has no such setting. */
export function runningValue(name: string): string | undefined {
  return existsSync(pathOf(name)) ? readFileSync(pathOf(name), 'utf8').trimEnd() : undefined;
}

export function assignValue(name: string, value: string): void {
  try {
    writeFileSync(pathOf(name), `${value}\n`, { flag: 'r+' });
  } catch (error) {
    throw new ExecutionError(`the kernel does not take ${name} = ${value}: ${messageOf(error)}`);
  }
}

function settingIn(line: string): [name: string, value: string] | undefined {
  const [, name, value = ''] = /^\s*-?([^\s#;=]+)\s*=\s*(.*?)\s*$/.exec(line) ?? [];
  return name ? [name, value] : undefined;
}

export function storedValues(file: string): Map<string, string> {
  return new Map(
    readLines(file)
      .map(settingIn)
      .filter((setting) => setting !== undefined),
  );
}

/** The kernel comes first, so that a value which it refuses is not stored. */
export async function persistValue(name: string, value: string, file: string): Promise<void> {
  assignValue(name, value);
  if (isSameSetting(storedValues(file).get(name), value)) return;
  const lines = existsSync(file) ? readLines(file) : ['#', '# Kernel sysctl configuration', '#'];
  await writeLines(
    file,
    withLine(lines, (line) => settingIn(line)?.[0] === name, `${name} = ${value}`),
  );
}

export function isPersisted(name: string, value: string, file: string): boolean {
  return isSameSetting(runningValue(name), value) && isSameSetting(storedValues(file).get(name), value);
}
