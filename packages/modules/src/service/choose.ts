import { realpathSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { ExecutionError, which } from '@muster/host';
import type { Observer } from '@muster/runtime';
import { pythonRegex } from '@muster/values';
import type { ServiceManager } from './manager.ts';
import { isBootedWithSystemd, Systemd } from './systemd.ts';
import { SysV } from './sysv.ts';

/** Whether the system would boot with something other than systemd, although it has systemctl. */
function hasOtherInit(): boolean {
  const init = which('init');
  return init !== undefined && !realpathSync(init).endsWith('/systemd');
}

export function serviceManager(runtime: Observer): ServiceManager {
  const usesSystemd = isBootedWithSystemd(runtime.host) || (runtime.host.hasTool('systemctl') && !hasOtherInit());
  return usesSystemd ? new Systemd(runtime) : new SysV(runtime);
}

export function systemdOnly(runtime: Observer): Systemd {
  const manager = serviceManager(runtime);
  if (manager instanceof Systemd) return manager;
  throw new ExecutionError('this needs systemd, which this machine does not use');
}

async function hasProcess(pattern: string): Promise<boolean> {
  const expression = pythonRegex(pattern);
  // This process may have the pattern among its own arguments.
  const others = (await readdir('/proc')).filter((pid) => /^\d+$/.test(pid) && Number(pid) !== process.pid);
  for (const pid of others) {
    const command = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
    if (command !== '' && expression.test(command.replaceAll('\0', ' ').trimEnd())) return true;
  }
  return false;
}

/** `sig` is for init scripts that cannot tell their status. systemd always can. */
export function isServiceRunning(manager: ServiceManager, name: string, sig: string | undefined): Promise<boolean> {
  return sig && manager instanceof SysV ? hasProcess(sig) : manager.isRunning(name);
}

export async function isServiceStopped(
  manager: ServiceManager,
  name: string,
  sig: string | undefined,
): Promise<boolean> {
  return sig && manager instanceof SysV ? !(await hasProcess(sig)) : manager.isStopped(name);
}
