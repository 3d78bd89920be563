// Each command declares its options once, as a table (see `table.ts`). The parser, the help text and shell completion
// are all made from that table. Aliases, and the abbreviations that Salt's parser accepts, are rewritten to full names
// before the command line is parsed.
import { Command, Option } from 'commander';
import { EXIT, UsageError } from '../exit.ts';
import type { Program } from '../program.ts';
import { readLine, STDOUT, say, write } from '../terminal.ts';
import { versionLine, versionsReport } from '../version.ts';
import { saltfileDefaults } from './saltfile.ts';
import { longName, withFullNames } from './spelling.ts';
import { flag, type Given, type OptionSpec, type OptionTable } from './table.ts';

export interface CommandSpec<Table extends OptionTable> {
  readonly name: string;
  readonly usage: string;
  readonly summary: string;
  readonly options: Table;
  readonly examples: readonly string[];
}

export interface CommandLine<Table extends OptionTable> {
  readonly options: Given<Table>;
  /** What is left once the options are taken out. */
  readonly words: readonly string[];
}

const ABOUT = {
  help: flag('-h, --help', 'show this help'),
  version: flag('--version', 'show the version'),
  versionsReport: flag('-V, --versions-report', 'show the versions of Muster, Node and the system'),
};

function commanderOption(spec: OptionSpec<unknown>): Option {
  const names = [...spec.names.filter((name) => !name.startsWith('--')), longName(spec)].join(', ');
  const option = new Option(spec.placeholder ? `${names} <${spec.placeholder}>` : names, spec.help);
  // `--no-color` is an option of its own here, not the opposite of a `--color`.
  option.negate = false;
  return option.argParser(spec.read).hideHelp(spec.help === undefined);
}

function buildCommand({ name, usage, summary, options, examples }: CommandSpec<OptionTable>): {
  command: Command;
  attributes: Map<string, string>;
} {
  const command = new Command(name)
    .usage(usage)
    .description(summary)
    .helpOption(false)
    .allowExcessArguments()
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`)
    .configureOutput({ writeOut: (text) => write(STDOUT, text), outputError: () => {} })
    .exitOverride((error) => {
      throw new UsageError(error.message.replace(/^error: /, ''));
    });
  const attributes = new Map<string, string>();
  for (const [key, spec] of Object.entries(options)) {
    const option = commanderOption(spec);
    command.addOption(option);
    attributes.set(key, option.attributeName());
  }
  return { command, attributes };
}

function linesOfInput(): string[] {
  const lines = [];
  for (let line = readLine(); line !== undefined; line = readLine()) lines.push(line);
  return lines;
}

/** Recognised by object identity, so that no real command line can be mistaken for it. */
const SPEC_WANTED: readonly string[] = ['--help'];

class SpecFound {
  constructor(readonly spec: CommandSpec<OptionTable>) {}
}

/** Runs a program as far as the parsing of its command line, which each does first, and gives the table that it parses by. */
export async function specOf(program: Program): Promise<CommandSpec<OptionTable>> {
  try {
    await program(SPEC_WANTED);
  } catch (thrown) {
    if (thrown instanceof SpecFound) return thrown.spec;
    throw thrown;
  }
  throw new Error('The program has not parsed its command line');
}

/** Answers `--help` and `--version` itself, and exits. Anything wrong is a `UsageError`. */
export function parseCommandLine<Table extends OptionTable>(
  spec: CommandSpec<Table>,
  argv: readonly string[],
): CommandLine<Table> {
  const table: OptionTable = { ...spec.options, ...ABOUT };
  if (argv === SPEC_WANTED) throw new SpecFound({ ...spec, options: table });
  const { command, attributes } = buildCommand({ ...spec, options: table });
  const parse = (words: readonly string[]): Record<string, unknown> => {
    command.parse(withFullNames(words, Object.values(table)), { from: 'user' });
    return Object.fromEntries([...attributes].map(([key, attribute]) => [key, command.getOptionValue(attribute)]));
  };
  let given = parse(argv);
  if (given.argsStdin) given = parse([...argv, ...linesOfInput()]);

  if (given.help) command.outputHelp();
  else if (given.version) say(versionLine(spec.name.replace(/ .*/, '')));
  else if (given.versionsReport) say(versionsReport());
  if (given.help || given.version || given.versionsReport) process.exit(EXIT.ok);

  if (table.saltfile) {
    const defaults = saltfileDefaults(spec.name, spec.options, given.saltfile as string | undefined);
    for (const [key, value] of defaults) given[key] ??= value;
  }
  for (const [key, row] of Object.entries(table)) {
    if (row.refusal && given[key]) throw new UsageError(`${longName(row)} is not supported: ${row.refusal}`);
  }
  return { options: given as Given<Table>, words: command.args };
}
