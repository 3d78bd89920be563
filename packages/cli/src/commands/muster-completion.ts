import { basename } from 'node:path';
import { forBash, type Line, readLineSoFar } from '../completion/line.ts';
import { type Offer, offerFor } from '../completion/offer.ts';
import { bashScript, zshScript } from '../completion/scripts.ts';
import { EXIT, UsageError } from '../exit.ts';
import { parseCommandLine, specOf } from '../options/parse.ts';
import { option, read } from '../options/table.ts';
import type { Program } from '../program.ts';
import { say } from '../terminal.ts';

type Subcommands = ReadonlyMap<string, { readonly run: Program }>;

const PROGRAMS = new Map<string, () => Promise<Program>>([
  ['salt', async () => (await import('./salt.ts')).salt],
  ['salt-api', async () => (await import('./salt-api.ts')).saltApi],
  ['salt-call', async () => (await import('./salt-call.ts')).saltCall],
  ['salt-cp', async () => (await import('./salt-cp.ts')).saltCp],
  ['salt-key', async () => (await import('./salt-key.ts')).saltKey],
  ['salt-master', async () => (await import('./salt-master.ts')).saltMaster],
  ['salt-minion', async () => (await import('./salt-minion.ts')).saltMinion],
  ['salt-run', async () => (await import('./salt-run.ts')).saltRun],
]);

const COMPLETION = {
  name: 'muster completion',
  usage: 'bash|zsh',
  summary: 'Print a script that completes options, functions and minion ids for all of these commands.',
  // How the scripts ask.
  options: { line: option('--line TEXT', read.text), replaced: option('--replaced TEXT', read.text) },
  examples: [
    'source <(muster completion bash)',
    'muster completion bash > /etc/bash_completion.d/muster',
    'muster completion zsh > /usr/local/share/zsh/site-functions/_muster',
  ],
};

async function offerAt({ before, current }: Line, subcommands: Subcommands): Promise<Offer> {
  const [command = '', ...words] = before;
  const isMuster = basename(command) === 'muster';
  if (isMuster && words.length === 0)
    return current.startsWith('-') ? ['--help', '--version', '--versions-report'] : [...subcommands.keys()];
  const program = isMuster ? subcommands.get(words.shift() ?? '')?.run : await PROGRAMS.get(basename(command))?.();
  return program ? offerFor(await specOf(program), words, current) : [];
}

export async function musterCompletion(argv: readonly string[], subcommands: Subcommands): Promise<number> {
  const { options, words } = parseCommandLine(COMPLETION, argv);
  const [shell] = words;
  if (words.length !== 1 || (shell !== 'bash' && shell !== 'zsh')) throw new UsageError('give bash or zsh');
  if (options.line === undefined) {
    say((shell === 'bash' ? bashScript : zshScript)(['muster', ...PROGRAMS.keys()]));
    return EXIT.ok;
  }
  const line = readLineSoFar(options.line);
  const offer = await offerAt(line, subcommands);
  if (typeof offer === 'string') {
    say(offer);
    return EXIT.ok;
  }
  const fitting = [...new Set(offer)].filter((word) => word.startsWith(line.current) && !/\p{Cc}/u.test(word)).sort();
  say(['words', ...(shell === 'bash' ? forBash(fitting, options.line, options.replaced ?? '') : fitting)].join('\n'));
  return EXIT.ok;
}
