import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { ExecutionError, operand, type ToolResult, valued, withoutCredentials } from '@muster/host';
import { type MinionRuntime, type Observer, readSource } from '@muster/runtime';
import type { PipUninstall } from './parameters.ts';
import { readRequirement } from './plan.ts';
import { tryPip } from './program.ts';

function linesOf(contents: Buffer): string[] {
  return new TextDecoder()
    .decode(contents)
    .replace(/(^|\s)#.*/gm, '$1')
    .replace(/\\\r?\n/g, '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

function beside(source: string, name: string): string {
  if (name.includes('://') || name.startsWith('/')) return name;
  const [, scheme = '', path = '', query = ''] = /^(\w+:\/\/)?([^?]*)(.*)$/.exec(source) ?? [];
  return scheme + posix.join(posix.dirname(path), name) + query;
}

/** The packages that the requirements files name, with those of the files that they include. */
export async function namesInFiles(runtime: Observer, options: PipUninstall): Promise<string[]> {
  const { cwd = '/', saltenv, proxy } = options;
  const sources = new Set(options.requirements.map((each) => (each.includes('://') ? each : posix.resolve(cwd, each))));
  const names: string[] = [];
  for (const source of sources) {
    const contents = await readSource(runtime, source, saltenv, { proxy });
    if (!contents) throw new ExecutionError(`there is no requirements file ${withoutCredentials(source)}`);
    if (!isUtf8(contents)) throw new ExecutionError(`${withoutCredentials(source)} is not UTF-8`);
    for (const line of linesOf(contents)) {
      const [, included] = /^(?:-r|--requirement)[\s=]*(\S+)/.exec(line) ?? [];
      if (included) sources.add(beside(source, included));
      const requirement = line.replace(/^(-e|--editable)[\s=]*|\s+--.*/g, '');
      if (requirement.startsWith('-')) continue;
      const { name } = readRequirement(requirement);
      if (!name) throw new ExecutionError(withoutCredentials(`${line} in ${source} does not name its package`));
      names.push(name);
    }
  }
  return names;
}

export function pipUninstall(runtime: MinionRuntime, options: PipUninstall, names: string[]): Promise<ToolResult> {
  const words = [...valued('--log', options.log), ...options.extra_args];
  return tryPip(runtime, options, ['uninstall', '--yes', ...words, ...names.map((name) => operand(name, 'package'))]);
}
