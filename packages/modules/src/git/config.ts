import { complaintOf, ExecutionError, operand } from '@muster/host';
import type { Git, GitReader } from './program.ts';

export type Scope = '--global' | '--local' | `--file=${string}` | undefined;

const NOT_SET = 1;

export function scopeOf(isGlobal: boolean, repository: string | undefined): '--global' | '--local' {
  if (!isGlobal && !repository) throw new ExecutionError('give a repository, or global=True');
  return isGlobal ? '--global' : '--local';
}

async function query(git: GitReader, scope: Scope, args: readonly string[]): Promise<string[]> {
  const result = await git.tryRead(['config', ...(scope ? [scope] : []), '--null', ...args]);
  if (result.retcode > NOT_SET) throw new ExecutionError(`git config failed: ${complaintOf(result)}`);
  return result.stdout.split('\0').slice(0, -1);
}

export function configValues(git: GitReader, scope: Scope, key: string): Promise<string[]> {
  return query(git, scope, ['--get-all', operand(key, 'key')]);
}

export async function matchingConfig(
  git: GitReader,
  scope: Scope,
  keyPattern: string,
  valuePattern?: string,
): Promise<Map<string, string[]>> {
  const found = new Map<string, string[]>();
  for (const entry of await query(git, scope, [
    '--get-regexp',
    operand(keyPattern, 'key'),
    ...(valuePattern ? [valuePattern] : []),
  ])) {
    const [key = '', ...lines] = entry.split('\n');
    found.set(key, [...(found.get(key) ?? []), lines.join('\n')]);
  }
  return found;
}

export async function setConfig(git: Git, scope: Scope, key: string, values: readonly string[]): Promise<void> {
  if (values.length === 0 && (await configValues(git, scope, key)).length > 0) await unsetConfig(git, scope, key);
  for (const [position, value] of values.entries()) {
    await git.run('config', scope ?? '--local', position === 0 ? '--replace-all' : '--add', operand(key, 'key'), value);
  }
}

export async function unsetConfig(git: Git, scope: Scope, key: string, valuePattern?: string): Promise<void> {
  await git.run(
    'config',
    scope ?? '--local',
    '--unset-all',
    operand(key, 'key'),
    ...(valuePattern ? [valuePattern] : []),
  );
}
