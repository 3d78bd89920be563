import { flag, moot, seconds, textList, unsupported, windowsOnly } from '@muster/runtime';
import {
  type Dict,
  encodingName,
  type Fields,
  type InferFields,
  isDict,
  isList,
  readWord,
  Schema,
  str,
  t,
  type Value,
} from '@muster/values';

/** A command line, or the words of one. */
export type Command = string | readonly string[];

export const command: Schema<Command> = new Schema<Command>({
  expects: 'a command, or a list of its words',
  verbatim: true,
  convert(value) {
    // `[ -f x ]` and `[[ -f x ]]` are tests for the shell, although YAML would read them as lists.
    const reading = typeof value === 'string' && /^\[[^\s[].*\]$/.test(value) ? readWord(value) : value;
    if (isList(reading)) return reading.map((word) => str(word));
    return value === null || isDict(value) ? undefined : str(value);
  },
});

function variablesOf(dictionaries: readonly Dict[]): Record<string, string> | undefined {
  const entries = dictionaries.flatMap((variables) => [...variables]);
  const pairs = entries.map(([name, value]) => [str(name), value === null ? '' : str(value)] as const);
  return pairs.every(([name]) => /^[^=\0]+$/.test(name)) ? Object.fromEntries(pairs) : undefined;
}

const environment = t.custom('a dictionary of variables, or a list of such', (value: Value) => {
  if (value === '') return {};
  const dictionaries = isList(value) ? value : [value];
  return dictionaries.every(isDict) ? variablesOf(dictionaries) : undefined;
});

/** YAML has already read `077` as 77, so the digits count and not the number. */
const umask = t.text.refined('up to three octal digits, such as 022', (digits) =>
  /^0*[0-7]{1,3}$/.test(digits) ? Number.parseInt(digits, 8) : undefined,
);

const retcodes = textList.refined('a list of whole numbers', (items) =>
  items.every((item) => /^-?\d+$/.test(item)) ? items.map(Number) : undefined,
);

/** Everything that can be said about how a command runs. Each function takes some of these by position. */
export const settings = {
  cwd: t.text.optional().about("The folder to run in. By default, the user's home."),
  stdin: t.text.optional().about('Input for the command. \\n in it stands for a new line.'),
  stdin_raw_newlines: flag.default(false).about('Leaves \\n in stdin as it is.'),
  runas: t.text.optional().about("The user to run as, with that user's groups and login environment."),
  group: t.text.optional().about('The group to run as.'),
  shell: t.text.optional().ifEmpty(undefined).about("The shell's absolute path. By default, the minion's SHELL."),
  python_shell: flag
    .optional()
    .ifEmpty(undefined)
    .about('Whether a shell reads the command. By default it does, except in templates.'),
  env: environment.optional().about('Variables to set.'),
  clean_env: flag.default(false).about('Starts from an empty environment.'),
  prepend_path: t.text.optional().about('Folders to put first on the PATH.'),
  reset_system_locale: flag.default(true).about('Runs in the C locale.'),
  template: t.text.optional().ifEmpty(undefined).about('The engine that renders the command first.'),
  rstrip: flag.default(true).about('Removes white space from the end of the output.'),
  umask: umask.optional(),
  output_encoding: encodingName.optional(),
  output_loglevel: t.text.defaultIfEmpty('debug').about('With quiet, neither the command nor its output is logged.'),
  hide_output: flag.default(false).about('Returns no output.'),
  redirect_stderr: flag.optional().ifEmpty(false).about('Merges errors into the output.'),
  timeout: seconds.optional().about('Seconds after which the command is killed, with its descendants.'),
  bg: flag.default(false).about('Does not wait for the command.'),
  ignore_retcode: flag.default(false).about('The job succeeds whatever the exit status.'),
  raise_err: flag.default(false).about('A command that fails is an error.'),
  success_retcodes: retcodes.optional().about('Further exit statuses that count as 0.'),
  success_stdout: textList.optional().about('The command succeeds if its output contains one of these.'),
  success_stderr: textList.optional().about('The command succeeds if its errors contain one of these.'),
  saltenv: t.text.optional(),
  log_callback: moot('It is a Python function.'),
  use_vt: moot("It streams the output to Salt's log. A command never gets a terminal here."),
  password: windowsOnly.secret(),
  encoded_cmd: windowsOnly,
  windows_codepage: windowsOnly,
  makedirs: moot("It is about a script's temporary copy."),
  pillar: unsupported(null, 'A template of a command sees the pillar of the minion or the run.').secret(),
  pillarenv: unsupported(),
};

type Settings = typeof settings;
export type CommandSettings = InferFields<Settings> & { readonly keywords: Dict };

/** A signature: `leading`, then by position the settings that `order` names, and the remaining ones by name. */
export function commandSignature<P extends Fields>(
  leading: P,
  order: string,
): { params: P; options: Settings; keywords: true } {
  const remaining = new Map<string, Schema<unknown>>(Object.entries(settings));
  const params: Fields = { ...leading };
  for (const name of order.trim().split(/\s+/).filter(Boolean)) {
    const schema = remaining.get(name) ?? leading[name];
    if (!schema) throw new Error(`${name} is not a setting of commands`);
    // Added again, so that a leading parameter can take a later position.
    delete params[name];
    params[name] = schema;
    remaining.delete(name);
  }
  // Between them `params` and `options` bind every setting, which is all that the types have to say.
  return { params: params as P, options: Object.fromEntries(remaining) as Settings, keywords: true };
}
