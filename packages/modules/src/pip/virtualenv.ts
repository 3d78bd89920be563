import { existsSync, readdirSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ExecutionError, operand, type ToolOptions, type ToolResult, tryTool, valued, when } from '@muster/host';
import { type MinionRuntime, moot, type Observer, optionalText, strictFlag, textList } from '@muster/runtime';
import type { InferFields } from '@muster/values';

const bootstrapping = moot('Every environment gets its pip from the program that makes it.');

export const creationParameters = {
  venv_bin: optionalText.about("virtualenv, or venv for Python's own. By default, the first that is installed."),
  system_site_packages: strictFlag.default(false),
  distribute: bootstrapping,
  clear: strictFlag.default(false).about('Makes the environment anew, every time.'),
  python: optionalText,
  extra_search_dir: textList.default([]),
  never_download: strictFlag.default(false),
  prompt: optionalText,
  pip: bootstrapping,
  symlinks: moot('On Linux, environments are made with links.'),
};

type Creation = InferFields<typeof creationParameters> & { readonly upgrade?: boolean };

function venvCommand(program: string, { python, extra_search_dir, upgrade }: Creation): string[] {
  const isPython = !['venv', 'pyvenv'].includes(program);
  if (isPython && python) throw new ExecutionError('venv_bin and python both name a Python');
  if (extra_search_dir.some(Boolean)) throw new ExecutionError('extra_search_dir needs virtualenv');
  return [isPython ? program : (python ?? 'python3'), '-m', 'venv', ...when(upgrade, '--upgrade')];
}

function virtualenvCommand(program: string, { python, extra_search_dir, never_download, upgrade }: Creation): string[] {
  if (upgrade) throw new ExecutionError('upgrade needs venv_bin=venv');
  return [
    program,
    ...valued('--python', python),
    ...extra_search_dir.filter(Boolean).flatMap((folder) => ['--extra-search-dir', folder]),
    ...when(never_download, '--never-download'),
  ];
}

export function creationCommand({ config, pillar, host }: Observer, path: string, options: Creation): string[] {
  const configured = pillar.get('venv_bin') || config.opts.get('venv_bin');
  const program =
    options.venv_bin ??
    (typeof configured === 'string' ? configured : host.hasTool('virtualenv') ? 'virtualenv' : 'venv');
  const isVenv = ['venv', 'pyvenv'].includes(program) || /^(python|pypy)/.test(basename(program));
  return [
    ...(isVenv ? venvCommand : virtualenvCommand)(program, options),
    ...when(options.system_site_packages, '--system-site-packages'),
    ...when(options.clear, '--clear'),
    ...valued('--prompt', options.prompt),
    operand(path, 'folder'),
  ];
}

/** What a failure leaves of a new environment is removed, or the next run would take it for a whole one. */
export async function createEnvironment(
  runtime: MinionRuntime,
  path: string,
  options: Creation,
  how: ToolOptions,
): Promise<ToolResult> {
  const folder = resolve('/', path);
  const before = existsSync(folder) ? readdirSync(folder) : undefined;
  const result = await tryTool(runtime, creationCommand(runtime, path, options), how);
  if (result.retcode === 0 || !existsSync(folder)) return result;
  if (!before) runtime.host.removeTree(folder);
  else for (const name of readdirSync(folder)) if (!before.includes(name)) runtime.host.removeTree(join(folder, name));
  return result;
}
