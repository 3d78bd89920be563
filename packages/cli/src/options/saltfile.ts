// A Saltfile gives each command defaults for its options, under the names that Salt's parser has for them. It can name
// a configuration folder, and so code to run. One that merely lies in the current folder therefore counts only if
// nobody else could have written it.
import { type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { readConfigFile, withHome } from '@muster/config';
import { type Dict, dumpJson, isDict, isList, messageOf, str, type Value } from '@muster/values';
import { UsageError } from '../exit.ts';
import { warn } from '../terminal.ts';
import { invalid, type OptionSpec, type OptionTable, read } from './table.ts';

/** Salt's names that are not simply the option's. They are tried first, since `metadata` is two options of salt-call. */
const OPTION_OF = new Map([
  ['auth_timeout', '--timeout'],
  ['cli_summary', '--summary'],
  ['grains_run', '--grains'],
  ['key_logfile', '--log-file'],
  ['log_level_logfile', '--log-file-level'],
  ['metadata', '--set-metadata'],
  ['mktoken', '--make-token'],
  ['pidfile', '--pid-file'],
  ['pillar_target', '--pillar'],
  ['print_metadata', '--metadata'],
  ['ret', '--return'],
  ['ret_config', '--return_config'],
  ['ret_kwargs', '--return_kwargs'],
  ['state_output_diff', '--output-diff'],
]);
/** Where False means another flag. */
const OPPOSITE_OF = new Map([
  ['show_timeout', '--hide-timeout'],
  ['gzip', '--no-compression'],
]);
const [WORLD_WRITABLE, GROUP_WRITABLE, STICKY] = [0o002, 0o020, 0o1000];

/** As for Salt, a place that this user cannot look into has no Saltfile. */
function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

function othersCanWrite({ uid, gid, mode }: Stats): boolean {
  const me = process.geteuid?.();
  // Many systems give each user a group of the same number, and files that this group may write.
  const isOwnGroup = gid === me && gid === process.getegid?.();
  return (uid !== me && uid !== 0) || (mode & (WORLD_WRITABLE | (isOwnGroup ? 0 : GROUP_WRITABLE))) !== 0;
}

function sectionOf(path: string, command: string): Dict {
  const section = readConfigFile(path)?.values.get(command) ?? new Map();
  if (!isDict(section)) throw new UsageError(`${resolve(path)}: ${command} must hold a dictionary of options`);
  return section;
}

function isTrusted(path: string, command: string): boolean {
  const folder = statSync(dirname(path));
  if (!othersCanWrite(folder) && !othersCanWrite(statSync(path))) return true;
  const problem = `${resolve(path)} could have been written by another user`;
  // Anybody can put one in /tmp, and must not stop other people's commands that way.
  if (folder.mode & STICKY) warn(`${problem}, so it is not read.`);
  // Going on without it might send a job to another master than the one meant.
  else if (sectionOf(path, command).size > 0)
    throw new UsageError(`${problem}. Name it with --saltfile to use it, or give --saltfile '' to do without`);
  return false;
}

function find(given: string | undefined, command: string): string | undefined {
  const named = given ?? process.env.SALT_SALTFILE;
  if (named === undefined) {
    const places = ['Saltfile', join(homedir(), '.salt', 'Saltfile')];
    return places.find((path) => isFile(path) && isTrusted(path, command));
  }
  if (named !== '' && !isFile(named)) throw new UsageError(`the Saltfile ${named} does not exist`);
  return named || undefined;
}

function readValue(spec: OptionSpec<unknown>, value: Value): unknown {
  if (!spec.placeholder) return read.boolean(str(value)) || undefined;
  if (value === false && spec.read !== read.boolean) return undefined;
  const wordOf = (each: Value): string => (isDict(each) ? dumpJson(each) : withHome(str(each)));
  const repeats = spec.read === read.repeated || spec.read === read.commaList;
  if (isList(value) && !repeats) invalid('one value, not a list');
  return (isList(value) ? value : [value]).reduce<unknown>(
    (earlier, each) => spec.read(wordOf(each), earlier),
    undefined,
  );
}

/** The values that the Saltfile has for this command, by their keys in its table. `given` is that of `--saltfile`. */
export function saltfileDefaults(command: string, table: OptionTable, given: string | undefined): Map<string, unknown> {
  const path = find(given, command);
  const defaults = new Map<string, unknown>();
  if (path === undefined) return defaults;
  const rowNamed = (option: string | undefined) =>
    Object.entries(table).find(([, { names }]) => names.includes(option ?? ''));
  for (const [key, value] of sectionOf(path, command)) {
    const name = str(key);
    const opposite = rowNamed(OPPOSITE_OF.get(name));
    const row = rowNamed(OPTION_OF.get(name)) ?? rowNamed(`--${name}`) ?? rowNamed(`--${name.replaceAll('_', '-')}`);
    try {
      if (opposite && value === false) defaults.set(opposite[0], true);
      else if (row && value !== null) defaults.set(row[0], readValue(row[1], value));
      else if (!row && !opposite) warn(`${resolve(path)}: ${name} is not an option of ${command}, and has no effect.`);
    } catch (error) {
      throw new UsageError(`${resolve(path)}: ${name} is invalid. ${messageOf(error)}`);
    }
  }
  return defaults;
}
