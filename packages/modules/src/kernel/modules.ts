import { operand, runTool, tryQuery, withLine } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';

/** The kernel makes no difference between a dash and an underscore. */
function nameOf(line: string): string {
  return (line.trim().split(/\s+/)[0] ?? '').replaceAll('-', '_');
}

function bootFile({ host }: Observer): string {
  return host.exists('/etc/modules-load.d') || !host.exists('/etc/modules')
    ? '/etc/modules-load.d/salt_managed.conf'
    : '/etc/modules';
}

export function loadedModules(runtime: Observer): string[] {
  return runtime.host.readLines('/proc/modules').map(nameOf).sort();
}

export function persistentModules(runtime: Observer): string[] {
  return runtime.host
    .readLines(bootFile(runtime))
    .map(nameOf)
    .filter((name) => /^\w/.test(name));
}

export function isLoaded(runtime: Observer, module: string): boolean {
  return loadedModules(runtime).includes(nameOf(module));
}

export function isPersistent(runtime: Observer, module: string): boolean {
  return persistentModules(runtime).includes(nameOf(module));
}

/** `built-in` also stands for an alias whose module is loaded: in both cases there is nothing to do. */
export async function availabilityOf(runtime: Observer, module: string): Promise<'loadable' | 'built-in' | 'missing'> {
  const { retcode, stdout } = await tryQuery(runtime, [
    'modprobe',
    '--dry-run',
    '--verbose',
    operand(module, 'module'),
  ]);
  return retcode !== 0 ? 'missing' : stdout.trim() === '' ? 'built-in' : 'loadable';
}

export async function loadModule(runtime: MinionRuntime, module: string, persist: boolean): Promise<void> {
  await runTool(runtime, ['modprobe', operand(module, 'module')]);
  if (!persist || isPersistent(runtime, module)) return;
  await runtime.host.writeLines(
    bootFile(runtime),
    withLine(
      runtime.host.readLines(bootFile(runtime)),
      (line) => line.startsWith('#') && line.slice(1).trim() === module,
      module,
    ),
  );
}

export async function removeModule(
  runtime: MinionRuntime,
  module: string,
  persist: boolean,
  comment: boolean,
): Promise<void> {
  if (isLoaded(runtime, module)) await runTool(runtime, ['rmmod', operand(module, 'module')]);
  if (!persist || !isPersistent(runtime, module)) return;
  await runtime.host.writeLines(
    bootFile(runtime),
    runtime.host
      .readLines(bootFile(runtime))
      .flatMap((line) => (nameOf(line) !== nameOf(module) ? [line] : comment ? [`#${line}`] : [])),
  );
}
