import { existsSync, readdirSync } from 'node:fs';
import { complaintOf, ExecutionError, isExecutable, runTool, throughFiles, tryQuery, tryTool } from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { type ServiceAction, type ServiceManager, serviceName } from './manager.ts';

const SCRIPTS = '/etc/init.d';
const NOT_SERVICES = ['rc', 'rcS', 'skeleton', 'functions', 'README'];
const MULTI_USER_LEVELS = ['2', '3', '4', '5'];

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

export function initScripts(): string[] {
  return namesIn(SCRIPTS).filter((name) => !NOT_SERVICES.includes(name) && isExecutable(`${SCRIPTS}/${name}`));
}

/** Init scripts, enabled with Debian's update-rc.d or Red Hat's chkconfig. */
export class SysV implements ServiceManager {
  readonly isOffline = false;

  constructor(private readonly runtime: Observer) {}

  async all(): Promise<string[]> {
    return initScripts();
  }

  async allEnabled(): Promise<string[]> {
    const links = (await this.#bootLevels()).flatMap((level) => namesIn(`/etc/rc${level}.d`));
    const started = new Set(links.map((link) => /^S\d+(.*)/.exec(link)?.[1]));
    return initScripts().filter((name) => started.has(name));
  }

  async allDisabled(): Promise<string[]> {
    const enabled = await this.allEnabled();
    return initScripts().filter((name) => !enabled.includes(name));
  }

  async allRunning(): Promise<string[]> {
    const running: string[] = [];
    for (const name of initScripts()) if (await this.isRunning(name)) running.push(name);
    return running;
  }

  async exists(name: string): Promise<boolean> {
    return initScripts().includes(name);
  }

  async isRunning(name: string): Promise<boolean> {
    return (await this.exists(name)) && (await tryQuery(this.runtime, this.#command(name, 'status'))).retcode === 0;
  }

  async isStopped(name: string): Promise<boolean> {
    return !(await this.isRunning(name));
  }

  async bootState(name: string): Promise<'enabled' | 'disabled'> {
    return (await this.allEnabled()).includes(name) ? 'enabled' : 'disabled';
  }

  async act(acting: MinionRuntime, action: ServiceAction, name: string): Promise<void> {
    if (!(await this.exists(name))) throw new ExecutionError(`there is no service ${name}`);
    const result = await tryTool(acting, this.#command(name, action));
    if (result.retcode !== 0) {
      throw new ExecutionError(`${action} of ${name} failed with status ${result.retcode}: ${complaintOf(result)}`);
    }
  }

  async setEnabled(acting: MinionRuntime, name: string, enabled: boolean): Promise<void> {
    serviceName(name);
    const [program, register, set] = this.runtime.host.hasTool('update-rc.d')
      ? ['update-rc.d', [name, 'defaults'], [name, enabled ? 'enable' : 'disable']]
      : ['chkconfig', ['--add', name], [name, enabled ? 'on' : 'off']];
    // A script that has no links yet cannot be switched.
    if (enabled) await runTool(acting, [program, ...register]);
    await runTool(acting, [program, ...set]);
  }

  async #bootLevels(): Promise<string[]> {
    const current =
      this.runtime.host.hasTool('runlevel') &&
      /\d(?=\s*$)/.exec((await tryQuery(this.runtime, ['runlevel'])).stdout)?.[0];
    return ['S', ...(current ? [current] : MULTI_USER_LEVELS)];
  }

  #command(name: string, action: string): readonly string[] {
    const command = this.runtime.host.hasTool('service')
      ? ['service', serviceName(name)]
      : [`${SCRIPTS}/${serviceName(name)}`];
    return throughFiles([...command, action]);
  }
}
