import type { OutputStream } from '@muster/host';
import type { Plain } from '@muster/values';
import type { Outcome } from './outcome.ts';
import type { CommandSettings } from './parameters.ts';

/** One of the functions that run a command, which differ in their defaults and in what they return. */
export interface Variant {
  readonly name: string;
  readonly summary: string;
  /** The settings that may follow the command by position. */
  readonly order: string;
  readonly adjust?: (given: CommandSettings) => Partial<CommandSettings>;
  readonly pick: (outcome: Outcome) => Plain;
  /** The streams that `pick` gives. */
  readonly shown: readonly OutputStream[];
}

const WHO = 'cwd stdin runas group shell';
const OUTPUT = 'rstrip umask output_encoding output_loglevel log_callback hide_output';
const CONTROL = 'timeout reset_system_locale ignore_retcode saltenv use_vt';
const SUCCESS = 'success_retcodes success_stdout success_stderr';
const USUAL = `${WHO} python_shell env clean_env template ${OUTPUT} ${CONTROL}`;

export const VARIANTS: readonly Variant[] = [
  {
    name: 'cmd.run',
    summary: 'Run a command and return its output and errors together.',
    order: `${USUAL} redirect_stderr bg password encoded_cmd raise_err prepend_path ${SUCCESS}`,
    adjust: ({ redirect_stderr = true }) => ({ redirect_stderr }),
    pick: ({ stdout }) => stdout,
    shown: ['stdout'],
  },
  {
    name: 'cmd.shell',
    summary: 'Run a command in a shell, even from a template, and return its output and errors together.',
    order: `${WHO} env clean_env template ${OUTPUT} ${CONTROL} bg password prepend_path ${SUCCESS}`,
    adjust: ({ redirect_stderr = true, python_shell = true }) => ({ redirect_stderr, python_shell }),
    pick: ({ stdout }) => stdout,
    shown: ['stdout'],
  },
  {
    name: 'cmd.run_stdout',
    summary: 'Run a command and return its standard output.',
    order: `${USUAL} password prepend_path ${SUCCESS}`,
    pick: ({ stdout }) => stdout,
    shown: ['stdout'],
  },
  {
    name: 'cmd.run_stderr',
    summary: 'Run a command and return its standard error.',
    order: `${USUAL} password prepend_path ${SUCCESS}`,
    pick: ({ stderr }) => stderr,
    shown: ['stderr'],
  },
  {
    name: 'cmd.run_all',
    summary: 'Run a command and return its pid, retcode, stdout and stderr.',
    order: `${USUAL} redirect_stderr password encoded_cmd prepend_path ${SUCCESS}`,
    pick: (outcome) => outcome,
    shown: ['stdout', 'stderr'],
  },
  {
    name: 'cmd.retcode',
    summary: 'Run a command and return its exit status.',
    order: `${WHO} python_shell env clean_env template umask output_encoding output_loglevel log_callback ${CONTROL}
      password ${SUCCESS}`,
    adjust: () => ({ redirect_stderr: true }),
    pick: ({ retcode }) => retcode,
    shown: [],
  },
  {
    name: 'cmd.run_bg',
    summary: 'Start a command and return its pid without waiting for it.',
    order: `cwd runas group shell python_shell env clean_env template umask timeout output_encoding output_loglevel
      log_callback reset_system_locale ignore_retcode saltenv password prepend_path ${SUCCESS}`,
    adjust: () => ({ bg: true }),
    pick: ({ pid }) => ({ pid }),
    shown: [],
  },
];
