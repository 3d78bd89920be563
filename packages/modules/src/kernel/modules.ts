import { existsSync } from 'node:fs';
import { operand, readLines, runTool, tryTool, withLine, writeLines } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';

/** The kernel makes no difference between a dash and an underscore. */
function nameOf(line: string): string {
  return (line.trim().split(/\s+/)[0] ?? '').replaceAll('-', '_');
}

function bootFile(): string {
  return existsSync('/etc/modules-load.d') || !existsSync('/etc/modules')
    ? '/etc/modules-load.d/salt_managed.conf'
    : '/etc/modules';
}

export function loadedModules(): string[] {
  return readLines('/proc/modules').map(nameOf).sort();
}

export function persistentModules(): string[] {
  return readLines(bootFile())
    .map(nameOf)
    .filter((name) => /^\w/.test(name));
}

export function isLoaded(module: string): boolean {
  return loadedModules().includes(nameOf(module));
}

export function isPersistent(module: string): boolean {
  return persistentModules().includes(nameOf(module));
}

/** `built-in` also stands for an alias whose module is loaded: in both cases there is nothing to do. */
export async function availabilityOf(
  runtime: MinionRuntime,
  module: string,
): Promise<'loadable' | 'built-in' | 'missing'> {
  const { retcode, stdout } = await tryTool(runtime, ['modprobe', '--dry-run', '--verbose', operand(module, 'module')]);
  return retcode !== 0 ? 'missing' : stdout.trim() === '' ? 'built-in' : 'loadable';
}

export async function loadModule(runtime: MinionRuntime, module: string, persist: boolean): Promise<void> {
  await runTool(runtime, ['modprobe', operand(module, 'module')]);
  if (!persist || isPersistent(module)) return;
  await writeLines(
    bootFile(),
    withLine(readLines(bootFile()), (line) => line.startsWith('#') && line.slice(1).trim() === module, module),
  );
}

export async function removeModule(
  runtime: MinionRuntime,
  module: string,
  persist: boolean,
  comment: boolean,
): Promise<void> {
  if (isLoaded(module)) await runTool(runtime, ['rmmod', operand(module, 'module')]);
  if (!persist || !isPersistent(module)) return;
  await writeLines(
    bootFile(),
    readLines(bootFile()).flatMap((line) => (nameOf(line) !== nameOf(module) ? [line] : comment ? [`#${line}`] : [])),
  );
}
