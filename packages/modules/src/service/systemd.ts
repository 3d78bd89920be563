import { readlinkSync } from 'node:fs';
import {
  complaintOf,
  ExecutionError,
  type ReadOnlyHost,
  runQuery,
  runTool,
  tryQuery,
  tryTool,
  when,
} from '@muster/host';
import type { MinionRuntime, Observer } from '@muster/runtime';
import { type BootState, type ServiceAction, type ServiceManager, serviceName } from './manager.ts';
import { initScripts } from './sysv.ts';
import { installSettings, linkedName, localFilesOf } from './unit-files.ts';

const UNIT_SUFFIX = /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;
const FIXED_STATES = ['static', 'generated', 'transient'];
const LINK_SETTINGS = ['WantedBy', 'RequiredBy', 'UpheldBy', 'Alias'];
const JOURNAL_LINES = 10;

export function isBootedWithSystemd(host: ReadOnlyHost): boolean {
  return host.exists('/run/systemd/system');
}

function unitOf(name: string): string {
  return UNIT_SUFFIX.test(serviceName(name)) ? name : `${name}.service`;
}

function namesOf(units: Iterable<string>): string[] {
  return [...new Set([...units].map((unit) => unit.replace(/\.service$/, '')))].sort();
}

function systemctl(acting: MinionRuntime, ...args: string[]): Promise<string> {
  return runTool(acting, ['systemctl', '--no-pager', ...args]);
}

export class Systemd implements ServiceManager {
  readonly isOffline: boolean;

  constructor(private readonly runtime: Observer) {
    this.isOffline = !isBootedWithSystemd(runtime.host);
  }

  async all(): Promise<string[]> {
    return namesOf([...(await this.#unitFiles()).keys(), ...initScripts()]);
  }

  allEnabled(): Promise<string[]> {
    return this.allIn('enabled');
  }

  allDisabled(): Promise<string[]> {
    return this.allIn('disabled');
  }

  async allIn(wanted: string): Promise<string[]> {
    const files = await this.#unitFiles();
    for (const script of initScripts()) {
      const unit = `${script}.service`;
      if ((files.get(unit) ?? 'generated') === 'generated') files.set(unit, await this.#fileState(script));
    }
    return namesOf([...files].filter(([, state]) => state === wanted).map(([unit]) => unit));
  }

  async allRunning(): Promise<string[]> {
    const listed = await this.#ask('list-units', '--state=running', '--plain', '--full', '--no-legend');
    return namesOf(listed.match(/^\S+/gm) ?? []);
  }

  async exists(name: string): Promise<boolean> {
    if (this.isOffline) return !['', 'not-found'].includes(await this.#fileState(name));
    if ((await this.properties(name, 'LoadState')).get('LoadState') !== 'not-found') return true;
    // A new init script, or a unit file that systemd has missed before, is loaded only by a reload.
    return initScripts().includes(name) || !['', 'not-found'].includes(await this.#fileState(name));
  }

  async isRunning(name: string): Promise<boolean> {
    return ['active', 'reloading'].includes(await this.#activeState(name));
  }

  async isStopped(name: string): Promise<boolean> {
    return ['inactive', 'failed'].includes(await this.#activeState(name));
  }

  async bootState(name: string, seen = new Set<string>()): Promise<BootState> {
    const state = await this.#fileState(name);
    const real = state === 'alias' ? await this.#realName(name) : name;
    if (unitOf(real) !== unitOf(name)) return this.bootState(real, seen);
    if (state === 'indirect') return this.#indirectState(unitOf(name), seen);
    if (FIXED_STATES.includes(state)) return 'fixed';
    // A unit that is only linked, or enabled until the next boot, does not start at that boot.
    return state === 'enabled' || state === 'alias' ? 'enabled' : 'disabled';
  }

  async act(acting: MinionRuntime, action: ServiceAction, name: string, noBlock = false): Promise<void> {
    if (this.isOffline) throw new ExecutionError(`cannot ${action} ${name}: systemd is not running`);
    if (await this.#isOutdated(name)) await this.reloadUnits(acting);
    const result = await tryTool(acting, ['systemctl', ...when(noBlock, '--no-block'), action, '--', unitOf(name)]);
    if (result.retcode === 0) return;
    throw new ExecutionError(`${action} of ${name} failed: ${complaintOf(result)}${await this.#journal(name)}`);
  }

  async setEnabled(acting: MinionRuntime, name: string, enabled: boolean): Promise<void> {
    await systemctl(acting, enabled ? 'enable' : 'disable', '--', unitOf(await this.#realName(name)));
  }

  isMasked(name: string, atRuntime: boolean): boolean {
    const link = `${atRuntime ? '/run' : '/etc'}/systemd/system/${unitOf(name)}`;
    try {
      return readlinkSync(link) === '/dev/null';
    } catch {
      return false;
    }
  }

  async setMasked(acting: MinionRuntime, name: string, masked: boolean, atRuntime: boolean): Promise<void> {
    await systemctl(acting, masked ? 'mask' : 'unmask', ...when(atRuntime, '--runtime'), '--', unitOf(name));
  }

  async reloadUnits(acting: MinionRuntime): Promise<void> {
    await systemctl(acting, 'daemon-reload');
  }

  /** The named properties of a unit, or all. */
  async properties(name: string, ...wanted: string[]): Promise<Map<string, string>> {
    const output = await this.#ask('show', ...wanted.map((key) => `--property=${key}`), '--', unitOf(name));
    return new Map([...output.matchAll(/^(\w+)=(.*)$/gm)].map(([, key = '', value = '']) => [key, value]));
  }

  /** Such a unit has other links than it asks for, or only names the units to enable in its place, such as its socket. */
  async #indirectState(unit: string, seen: Set<string>): Promise<BootState> {
    seen.add(unit);
    const settings = installSettings(unit);
    if (LINK_SETTINGS.some((key) => settings.get(key)?.length)) return 'partly';
    const [, prefix = '', instance = ''] = /^([^@]*?)(?:@(.*))?\.\w+$/.exec(unit) ?? [];
    const states = new Set<BootState>();
    for (const other of settings.get('Also') ?? []) {
      const name = other
        .replaceAll('%i', instance)
        .replaceAll('%p', prefix)
        .replaceAll('%N', unit.replace(UNIT_SUFFIX, ''));
      if (!seen.has(name)) states.add(await this.bootState(name, seen));
    }
    states.delete('fixed');
    return states.size > 1 ? 'partly' : ([...states][0] ?? 'fixed');
  }

  /** systemctl refuses to enable a unit by an alias, such as Debian's sshd for ssh. */
  async #realName(name: string): Promise<string> {
    if (this.isOffline) return linkedName(unitOf(name));
    // A template cannot be shown.
    if (unitOf(name).includes('@.')) return name;
    return (await this.properties(name, 'Id')).get('Id') || name;
  }

  /** systemd notices edits to the files that it has read, but not always new ones, such as a unit's first drop-in. */
  async #isOutdated(name: string): Promise<boolean> {
    const unit = await this.properties(name, 'Id', 'LoadState', 'NeedDaemonReload', 'FragmentPath', 'DropInPaths');
    if (unit.get('NeedDaemonReload') === 'yes' || unit.get('LoadState') === 'not-found') return true;
    const known = `${unit.get('FragmentPath')} ${unit.get('DropInPaths')}`.split(' ');
    return localFilesOf(unit.get('Id') ?? '').some((path) => !known.includes(path));
  }

  async #activeState(name: string): Promise<string> {
    return this.isOffline ? 'inactive' : ((await this.properties(name, 'ActiveState')).get('ActiveState') ?? '');
  }

  async #fileState(name: string): Promise<string> {
    const { stdout } = await tryQuery(this.runtime, ['systemctl', 'is-enabled', '--', unitOf(name)]);
    return stdout.trim().split('\n').at(-1) ?? '';
  }

  async #unitFiles(): Promise<Map<string, string>> {
    const listed = await this.#ask('list-unit-files', '--full', '--no-legend');
    return new Map([...listed.matchAll(/^(\S+) +(\S+)/gm)].map(([, unit = '', state = '']) => [unit, state]));
  }

  /** systemctl only says that a job failed. The reason is in the journal. */
  async #journal(name: string): Promise<string> {
    if (!this.runtime.host.hasTool('journalctl')) return '';
    const options = ['--quiet', '--output=cat', '--since=-5min', `--lines=${JOURNAL_LINES}`, `--unit=${unitOf(name)}`];
    const { stdout } = await tryQuery(this.runtime, ['journalctl', ...options]);
    return stdout.trim() && `\n${stdout.trim()}`;
  }

  #ask(...args: string[]): Promise<string> {
    return runQuery(this.runtime, ['systemctl', '--no-pager', ...args]);
  }
}
