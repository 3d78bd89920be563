import { readlink } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import { ExecutionError, operand, runTool } from '@muster/host';
import { readFileIfPresent } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';

export interface LinkGroup {
  readonly link: string;
  readonly isAutomatic: boolean;
  readonly priorities: ReadonlyMap<string, number>;
}

const DATABASES = ['/var/lib/dpkg/alternatives', '/var/lib/alternatives', '/etc/alternatives-admindir'];

function groupName(name: string): string {
  if (/[/\s]/.test(name)) throw new ExecutionError(`${JSON.stringify(name)} is not a valid name of an alternative`);
  return operand(name, 'name of an alternative');
}

function absolute(path: string): string {
  if (!isAbsolute(path)) throw new ExecutionError(`${path} is not an absolute path`);
  return path;
}

/**
 * Debian's and Red Hat's tools print different reports but keep the same records: the mode, the link, a name and a
 * link for each follower, a blank line, and then for each choice its path, its priority and a path for each follower.
 */
export function parseLinkGroup(record: string): LinkGroup {
  const [mode, link = '', ...lines] = record.split('\n');
  const followers = lines.indexOf('') / 2;
  const priorities = new Map<string, number>();
  for (let at = followers * 2 + 1; lines[at]; at += followers + 2) {
    // Red Hat may put a family, between @ signs, before the priority.
    priorities.set(lines[at] ?? '', Number.parseInt((lines[at + 1] ?? '').replace(/^@.*@/, ''), 10));
  }
  return { link, isAutomatic: mode === 'auto', priorities };
}

export function findLinkGroup(name: string): LinkGroup | undefined {
  const record = DATABASES.map((folder) => readFileIfPresent(`${folder}/${groupName(name)}`)).find(Boolean);
  return record === undefined ? undefined : parseLinkGroup(record);
}

/** The choice that has the highest priority, other than `withdrawn`. */
export function bestChoice({ priorities }: LinkGroup, withdrawn?: string): string | undefined {
  return [...priorities].filter(([path]) => path !== withdrawn).sort(([, a], [, b]) => b - a)[0]?.[0];
}

export function currentChoice(name: string): Promise<string | undefined> {
  return readlink(`/etc/alternatives/${groupName(name)}`).catch(() => undefined);
}

async function run(runtime: MinionRuntime, ...args: string[]): Promise<string> {
  const program = runtime.host.hasTool('update-alternatives') ? 'update-alternatives' : 'alternatives';
  return (await runTool(runtime, [program, ...args])).trimEnd();
}

export interface Alternative {
  readonly name: string;
  readonly link: string;
  readonly path: string;
  readonly priority: number;
}

export function installAlternative(
  runtime: MinionRuntime,
  { name, link, path, priority }: Alternative,
): Promise<string> {
  return run(runtime, '--install', absolute(link), groupName(name), absolute(path), String(priority));
}

export function actOnChoice(
  runtime: MinionRuntime,
  action: 'set' | 'remove',
  name: string,
  path: string,
): Promise<string> {
  return run(runtime, `--${action}`, groupName(name), absolute(path));
}

export function actOnGroup(runtime: MinionRuntime, action: 'auto' | 'display', name: string): Promise<string> {
  return run(runtime, `--${action}`, groupName(name));
}
