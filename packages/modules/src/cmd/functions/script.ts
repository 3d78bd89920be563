import { randomBytes } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { extname, resolve } from 'node:path';
import { type Host, type OutputStream, quoteWord, splitWords } from '@muster/host';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  type Observer,
  readSource,
  renderSource,
} from '@muster/runtime';
import { type Dict, type Plain, t } from '@muster/values';
import { execute } from './execute.ts';
import type { Outcome } from './outcome.ts';
import { type Command, type CommandSettings, command, commandSignature } from './parameters.ts';
import { accountFor, usesShell } from './prepare.ts';

interface Script {
  readonly contents: string | Uint8Array;
  readonly extension: string;
  readonly commandFor: (path: string) => Command;
  readonly shown: readonly OutputStream[];
}

/** A script in the background outlives this process, so a small one of its own waits to remove the file. */
async function removeAfter(host: Host, pid: number, path: string): Promise<void> {
  const script = 'while kill -0 "$1"; do sleep 1; done; rm -f -- "$2"';
  await host.startProcess({ argv: ['/bin/sh', '-c', script, 'sh', String(pid), path], cwd: '/' });
}

/** In `cwd` if that can be written: giving one is how Salt's users get round a /tmp that is mounted noexec. */
async function createScriptFile(
  host: Host,
  extension: string,
  cwd?: string,
): Promise<{ path: string; file: FileHandle }> {
  const path = resolve(cwd || tmpdir(), `.muster-script-${randomBytes(8).toString('hex')}${extension}`);
  try {
    return { path, file: await host.fs.promises.open(path, 'wx', 0o500) };
  } catch (error) {
    if (cwd) return createScriptFile(host, extension);
    throw error;
  }
}

/** Runs a script from a temporary file that only the user who runs it can read. */
async function runScript(script: Script, settings: CommandSettings, context: FunctionContext): Promise<Outcome> {
  const { host } = context;
  const account = await accountFor(settings);
  const { path, file } = await createScriptFile(host, script.extension, settings.cwd);
  let outcome: Outcome | undefined;
  try {
    try {
      await file.writeFile(script.contents);
      if (account.identity && process.geteuid?.() === 0) await file.chown(account.identity.uid, account.identity.gid);
    } finally {
      await file.close();
    }
    const extras = { account, shown: script.shown };
    outcome = await execute(script.commandFor(path), { ...settings, template: undefined }, context, extras);
    return outcome;
  } finally {
    await (outcome?.retcode === null
      ? removeAfter(host, outcome.pid, path)
      : host.fs.promises.rm(path, { force: true }));
  }
}

type ScriptSource = Pick<CommandSettings, 'template' | 'saltenv'> & { source: string; variables?: Dict };

/** The script as it would run. Nothing if there is no such file. */
export async function readScript(
  { source, template, saltenv, variables }: ScriptSource,
  context: Observer,
): Promise<Buffer | undefined> {
  const contents = await readSource(context, source, saltenv);
  if (!contents || !template) return contents;
  return renderSource({ read: async () => contents }, { engine: template, saltenv, variables }, context);
}

export async function runSource(
  bound: CommandSettings & ScriptSource & { args: Command | undefined },
  context: FunctionContext,
  shown: readonly OutputStream[] = [],
): Promise<Outcome & { cache_error?: true }> {
  const { source, args = [] } = bound;
  const contents = await readScript(bound, context);
  if (!contents) {
    context.setRetcode(1);
    return { pid: 0, retcode: 1, stdout: '', stderr: '', cache_error: true };
  }
  const words = typeof args === 'string' ? splitWords(args) : args;
  const script: Script = {
    contents,
    extension: extname(source),
    shown,
    // The arguments are words in any case. A shell is only there for a script that has no #! line.
    commandFor: (path) => (usesShell(bound, context) ? [path, ...words].map(quoteWord).join(' ') : [path, ...words]),
  };
  return runScript(script, bound, context);
}

function codeRunner(
  name: string,
  summary: string,
  shown: readonly OutputStream[],
  pick: (outcome: Outcome) => Plain,
): ExecutionFunction {
  const leading = {
    lang: t.text.about('The interpreter.'),
    code: t.text,
    args: command.optional().about("The code's argument, or a list of them."),
  };
  return defineFunction({
    name,
    summary,
    example: "python3 'print(6 * 7)'",
    ...commandSignature(leading, 'cwd args'),
    async run(bound, context) {
      const { lang, code, args = [] } = bound;
      return pick(
        await runScript(
          { contents: code, extension: '', commandFor: (path) => [lang, path, args].flat(), shown },
          bound,
          context,
        ),
      );
    },
  });
}

export function scriptRunners(): ExecutionFunction[] {
  const leading = {
    source: t.text.about("The script's absolute path or file:// URL."),
    args: command.optional().about("The script's arguments."),
  };
  const example = '/srv/deploy.sh \'one "two words"\'';
  const start = 'cwd stdin runas group shell python_shell env template umask';
  const end = 'password success_retcodes success_stdout success_stderr';
  return [
    defineFunction({
      name: 'cmd.script',
      summary: 'Run a copy of a script and return its pid, retcode, stdout and stderr.',
      example,
      ...commandSignature(
        leading,
        `${start} output_encoding output_loglevel log_callback hide_output timeout reset_system_locale saltenv use_vt bg ${end}`,
      ),
      run: (bound, context) => runSource(bound, context, ['stdout', 'stderr']),
    }),
    defineFunction({
      name: 'cmd.script_retcode',
      summary: 'Run a copy of a script and return its exit status.',
      example,
      ...commandSignature(
        leading,
        `${start} timeout reset_system_locale saltenv output_encoding output_loglevel log_callback use_vt ${end}`,
      ),
      run: async (bound, context) => (await runSource(bound, context)).retcode,
    }),
    codeRunner(
      'cmd.exec_code',
      'Run code with an interpreter and return its standard output.',
      ['stdout'],
      ({ stdout }) => stdout,
    ),
    codeRunner(
      'cmd.exec_code_all',
      'Run code with an interpreter and return its pid, retcode, stdout and stderr.',
      ['stdout', 'stderr'],
      (outcome) => outcome,
    ),
  ];
}
