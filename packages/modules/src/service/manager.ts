import { ExecutionError, operand } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';

export type ServiceAction = 'start' | 'stop' | 'restart' | 'reload' | 'force-reload';

/** `partly` is a unit with some of its links, and `fixed` one that cannot be enabled or disabled, since others start it. */
export type BootState = 'enabled' | 'disabled' | 'partly' | 'fixed';

/** A manager only looks, except through the runtime that a changing method is given. */
export interface ServiceManager {
  /** systemd is installed but not running, as while an image is built. Services can then only be enabled or disabled. */
  readonly isOffline: boolean;
  all(): Promise<string[]>;
  allEnabled(): Promise<string[]>;
  allDisabled(): Promise<string[]>;
  allRunning(): Promise<string[]>;
  exists(name: string): Promise<boolean>;
  isRunning(name: string): Promise<boolean>;
  /** Not the opposite of running: a service may be starting, or waiting to be started again. */
  isStopped(name: string): Promise<boolean>;
  bootState(name: string): Promise<BootState>;
  /** Throws the manager's own words if the action fails. */
  act(acting: MinionRuntime, action: ServiceAction, name: string, noBlock?: boolean): Promise<void>;
  setEnabled(acting: MinionRuntime, name: string, enabled: boolean): Promise<void>;
}

/** A path would name any program, and a pattern any number of units. */
export function serviceName(name: string): string {
  if (/[/*?[]|^\.\.?$/.test(name)) throw new ExecutionError(`${JSON.stringify(name)} is not a valid service name`);
  return operand(name, 'service name');
}
