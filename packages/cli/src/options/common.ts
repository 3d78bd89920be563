import { LOG_LEVELS } from '@muster/config';
import { IDEMPOTENCY_KEY_FORM, isIdempotencyKey, type ReturnerChoice, returnerChoice } from '@muster/protocol';
import { STATE_LAYOUTS } from '../output/style.ts';
import { flag, type Given, invalid, offering, option, read, refused, tolerated } from './table.ts';

const logLevel = offering(LOG_LEVELS, (word) =>
  read.oneOf(LOG_LEVELS)(word.toLowerCase().replace(/^warn$/, 'warning')),
);

export const CONFIG_OPTIONS = {
  configDir: option(
    '-c, --config-dir DIR',
    read.text,
    'configuration folder (default: $SALT_CONFIG_DIR, else /etc/salt)',
  ),
  saltfile: option('--saltfile FILE', read.text, 'defaults for options (default: ./Saltfile, else ~/.salt/Saltfile)'),
  hardCrash: flag('--hard-crash', 'show the stack of an error'),
};

/** Commands that only talk to the master keep no log. */
export const CLIENT_LOG_OPTIONS = {
  logLevel: option('-l, --log-level LEVEL', logLevel, '"critical" and "quiet" leave out notices on standard error'),
  logFile: tolerated('--log-file FILE'),
  logFileLevel: tolerated('--log-file-level LEVEL'),
};

export function hidesNotices({ logLevel }: { readonly logLevel?: string | undefined }): boolean {
  return logLevel === 'critical' || logLevel === 'quiet';
}

export const LOG_OPTIONS = {
  logLevel: option('-l, --log-level LEVEL', logLevel, `level on standard error: ${LOG_LEVELS.join(', ')}`),
  logFile: option('--log-file FILE', read.text, 'write the log to this file'),
  logFileLevel: option('--log-file-level LEVEL', logLevel, 'level in the log file'),
};

export const ARGUMENT_OPTIONS = {
  noParse: option('--no-parse NAMES', read.commaList, 'keep these keyword arguments as text'),
  argsStdin: flag('--args-stdin', 'read more arguments from standard input, one a line'),
};

export const AUTH_OPTIONS = {
  auth: option(
    '-a, --auth, --eauth, --external-auth METHOD',
    read.text,
    'log in by this method of external_auth, such as pam',
  ),
  makeToken: flag('-T, --make-token', 'also keep a token, for later commands'),
  username: option('--username NAME', read.text, 'log in under this name, and do not ask'),
  password: option('--password PASSWORD', read.text, 'log in with this password, which other users can see'),
};

export const PLUGIN_OPTIONS = {
  returners: option('--return RETURNERS', read.commaList, 'send each return to these returners too'),
  returnerConfig: option('--return_config NAME', read.text, "prefer the returners' settings that begin with NAME"),
  returnerKeywords: option('--return_kwargs YAML', read.dict, "lay this dictionary over the returners' settings"),
  executors: refused('--module-executors LIST', 'there are no executors'),
  executorOptions: refused('--executor-opts YAML', 'there are no executors'),
};

const stateOutput = read.oneOf(STATE_LAYOUTS.flatMap((layout) => [layout, `${layout}_id`]));

export const OUTPUT_OPTIONS = {
  out: option(
    '--out, --output FORMAT',
    read.text,
    'nested, highstate, grouped, json, jsonl, yaml, txt, raw, pprint, table, profile, key, newline_values_only, no_return or quiet',
  ),
  outIndent: option('--out-indent, --output-indent SPACES', read.integer, 'indentation; negative gives one line'),
  outFile: option('--out-file, --output-file FILE', read.text, 'write the output to this file'),
  outFileAppend: flag('--out-file-append, --output-file-append', 'add to that file instead of replacing it'),
  noColor: flag('--no-color, --no-colour', 'never use colour'),
  forceColor: flag('--force-color, --force-colour', 'use colour even without a terminal'),
  stateOutput: option(
    '--state-output, --state_output LAYOUT',
    offering(stateOutput.choices, (word) => stateOutput(word.toLowerCase())),
    `${STATE_LAYOUTS.join(', ')}; add _id to name states by id`,
  ),
  stateVerbose: option(
    '--state-verbose, --state_verbose BOOL',
    read.boolean,
    'False hides states that changed nothing',
  ),
  outputDiff: flag('--output-diff', 'the same as --state-verbose=False'),
};

export const IDEMPOTENCY_OPTIONS = {
  idempotencyKey: option(
    '--idempotency-key KEY',
    (word) => (isIdempotencyKey(word) ? word : invalid(IDEMPOTENCY_KEY_FORM)),
    'run once for this key: a repeat shows the first job',
  ),
};

/** `defaults` are further returners, from the configuration. */
export function returnersOf(options: Given<typeof PLUGIN_OPTIONS>, defaults: readonly string[] = []): ReturnerChoice {
  const { returners = [], returnerConfig: ret_config, returnerKeywords: ret_kwargs } = options;
  return returnerChoice({ ret_config, ret_kwargs }, [...returners, ...defaults]);
}
