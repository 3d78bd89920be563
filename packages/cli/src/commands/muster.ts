import { UsageError } from '../exit.ts';
import { parseCommandLine } from '../options/parse.ts';
import type { Program } from '../program.ts';
import { musterBackup, musterRestore } from './muster-backup.ts';
import { musterCheck } from './muster-check.ts';
import { musterCompletion } from './muster-completion.ts';
import { musterConvert } from './muster-convert.ts';
import { musterDoctor } from './muster-doctor.ts';
import { musterImport } from './muster-import.ts';
import { musterJoin } from './muster-join.ts';
import { musterMoveStore } from './muster-move-store.ts';
import { musterSwarm } from './muster-swarm.ts';
import { musterUp } from './muster-up.ts';

const SUBCOMMANDS = new Map<string, { summary: string; run: Program }>([
  ['up', { summary: 'start a master and minions on this machine', run: musterUp }],
  ['join', { summary: 'make this machine a minion, by invitation', run: musterJoin }],
  ['doctor', { summary: 'say why a minion or a master is not connected', run: musterDoctor }],
  ['swarm', { summary: 'run thousands of minions, to size a master', run: musterSwarm }],
  ['backup', { summary: "copy a running master's store and keys", run: musterBackup }],
  ['restore', { summary: 'put a backup in their place', run: musterRestore }],
  ['move-store', { summary: "move a master's store into PostgreSQL", run: musterMoveStore }],
  ['check', { summary: 'list what a Salt setup uses that Muster lacks', run: musterCheck }],
  ['import', { summary: "take over a Salt master's keys", run: musterImport }],
  ['convert', { summary: "replace Salt's minion on this machine", run: musterConvert }],
  [
    'completion',
    {
      summary: 'print the completion script for bash or zsh',
      run: (argv): Promise<number> => musterCompletion(argv, SUBCOMMANDS),
    },
  ],
]);

const MUSTER = {
  name: 'muster',
  usage: 'COMMAND [options]',
  summary: [
    "Muster's own commands. Daily work uses salt, salt-run, salt-key, salt-call and salt-cp.",
    '',
    'Commands:',
    ...[...SUBCOMMANDS].map(([name, { summary }]) => `  ${name.padEnd(11)} ${summary}`),
  ].join('\n'),
  options: {},
  examples: ['muster up', 'muster up --help'],
};

export async function muster(argv: readonly string[]): Promise<number> {
  const [name, ...rest] = argv;
  const subcommand = SUBCOMMANDS.get(name ?? '');
  if (subcommand) return subcommand.run(rest);
  parseCommandLine(MUSTER, argv.slice(0, 1));
  const known = [...SUBCOMMANDS.keys()].join(', ');
  throw new UsageError(
    name === undefined ? `give a command: ${known}` : `there is no command '${name}', only: ${known}`,
  );
}
