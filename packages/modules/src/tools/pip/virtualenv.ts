import { basename } from 'node:path';
import { type InferFields, t } from '@muster/values';
import type { MinionRuntime } from '../../context.ts';
import { hasTool, operand } from '../../host/tool.ts';
import { valued, when } from '../../host/words.ts';
import { flag, textList, unused } from '../../parameters.ts';

export const creationParameters = {
  venv_bin: t.text.optional().about("virtualenv, or venv for Python's own. By default, the first that is installed."),
  system_site_packages: flag.default(false),
  distribute: unused,
  clear: flag.default(false).about('Makes the environment anew, every time.'),
  python: t.text.optional(),
  extra_search_dir: textList.default([]),
  never_download: unused,
  prompt: t.text.optional(),
};

export function creationCommand(
  { config }: MinionRuntime,
  path: string,
  options: InferFields<typeof creationParameters>,
): string[] {
  const configured = config.opts.get('venv_bin');
  const program =
    options.venv_bin ?? (typeof configured === 'string' ? configured : hasTool('virtualenv') ? 'virtualenv' : 'venv');
  const isPython = /^(python|pypy)/.test(basename(program));
  const start =
    isPython || ['venv', 'pyvenv'].includes(program)
      ? [isPython ? program : (options.python ?? 'python3'), '-m', 'venv']
      : [
          program,
          ...valued('--python', options.python),
          ...options.extra_search_dir.flatMap((folder) => ['--extra-search-dir', folder]),
        ];
  return [
    ...start,
    ...when(options.system_site_packages, '--system-site-packages'),
    ...when(options.clear, '--clear'),
    ...valued('--prompt', options.prompt),
    operand(path, 'folder'),
  ];
}
