import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { checkSetup } from '@muster/check';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { flag, option, read } from '../options/table.ts';
import { checkLines, withShortPaths } from '../output/check.ts';
import { say } from '../terminal.ts';

const CHECK = {
  name: 'muster check',
  summary: [
    'List what Muster does not support in a Salt configuration and its state and pillar trees, or in the given folders of states. It runs nothing of them, and changes nothing.',
    'The exit code is 0 if there is no finding, and 1 if there is.',
  ].join('\n'),
  usage: '[options] [FOLDER...]',
  options: {
    ...CONFIG_OPTIONS,
    pillar: option('--pillar DIR', read.repeated, 'a folder of pillar files; may be repeated'),
    saltPython: option('--salt-python PATH', read.text, 'a Python with Salt to borrow from, in place of salt_python'),
    errorsOnly: flag('--errors-only', 'leave out the warnings, so that only errors fail'),
    verbose: flag('-v, --verbose', 'list each place that could not be checked'),
    out: option('--out FORMAT', read.oneOf(['text', 'json']), 'text (the default) or json'),
  },
  examples: [
    'muster check',
    'muster check -c /etc/salt --out json',
    'muster check nginx-formula',
    'muster check salt --pillar pillar --errors-only',
  ],
};

export async function musterCheck(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(CHECK, argv);
  const { configDir, pillar = [], saltPython } = options;
  for (const folder of [...words, ...pillar]) {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`${folder} is not a folder`);
  }
  // It holds every function and state, so it is a bundle of its own, which the other commands never read.
  const checker: { checkSetup: typeof checkSetup } = createRequire(__filename)('./check.cjs');
  const found = await checker.checkSetup({ configDir, stateFolders: words, pillarFolders: pillar, saltPython });
  const result = withShortPaths(options.errorsOnly ? { ...found, warnings: [] } : found);
  say(
    options.out === 'json' ? JSON.stringify(result, null, 2) : checkLines(result, options.verbose === true).join('\n'),
  );
  return result.errors.length + result.warnings.length > 0 ? EXIT.failed : EXIT.ok;
}
