import { ExecutionError, logCommand, sleep, splitWords } from '@muster/host';
import { type ExecutionFunction, type FunctionContext, flag, moot, spelledTruth } from '@muster/runtime';
import { type InferFields, type Plain, t } from '@muster/values';
import { type ActingEngine, route } from '../engine.ts';
import { form, words } from '../forms.ts';
import { type Output, outputOf } from '../output.ts';
import { dockerFunction } from './define.ts';

const PLAIN_PATH = 'PATH=/bin:/usr/bin:/sbin:/usr/sbin:/opt/bin:/usr/local/bin:/usr/local/sbin';
const POLL_MS = 20;

const params = {
  name: t.text,
  cmd: t.text,
  exec_driver: t.oneOf(['docker-exec']).optional(),
  stdin: t.text.unlisted().optional(),
  python_shell: flag.default(true).about("Lets the container's shell read pipes, variables and the like."),
  output_loglevel: t.text.defaultIfEmpty('debug').about('With quiet, the command is not logged.'),
  use_vt: moot('It changes only what Salt logs.'),
  ignore_retcode: flag.default(false).about('The job succeeds whatever the exit status is.'),
  keep_env: form('True, or a list of names', (value) => spelledTruth(value) ?? words.read(value))
    .optional()
    .about("True keeps the container's environment. A list passes on those of the minion's variables."),
};

type Arguments = InferFields<typeof params>;
type Ended = Output & { readonly retcode: number; readonly pid: number };

function commandOf({ cmd, python_shell, keep_env }: Arguments): string[] {
  // A plain command needs no shell, which some images lack.
  const argv = python_shell && /[|&;<>()$`*?[~#=\n]/.test(cmd) ? ['/bin/sh', '-c', cmd] : splitWords(cmd);
  if (argv.length === 0) throw new ExecutionError('The command is empty');
  if (keep_env === true) return argv;
  const kept = (keep_env || []).flatMap((name) =>
    process.env[name] === undefined ? [] : [`${name}=${process.env[name]}`],
  );
  return ['env', '-i', PLAIN_PATH, ...kept, ...argv];
}

async function execute(engine: ActingEngine, args: Arguments, context: FunctionContext): Promise<Ended> {
  if (args.output_loglevel !== 'quiet')
    logCommand(context, `${args.cmd} (in the container ${args.name})`, undefined, undefined);
  const body = { Cmd: commandOf(args), AttachStdin: args.stdin !== undefined, AttachStdout: true, AttachStderr: true };
  const { Id } = await engine.post<{ Id: string }>(route`/containers/${args.name}/exec`, { body });
  const output = await outputOf(
    await engine.converse(route`/exec/${Id}/start`, { Detach: false, Tty: false }, args.stdin),
  );
  for (;;) {
    // The output may end before the engine has the exit status.
    const { Running, ExitCode, Pid } = await engine.get(route`/exec/${Id}/json`);
    if (!Running) {
      if (typeof ExitCode !== 'number') throw new ExecutionError(`The command did not start: ${output.all.trim()}`);
      if (ExitCode !== 0 && !args.ignore_retcode) context.setRetcode(ExitCode);
      return { ...output, retcode: ExitCode, pid: Number(Pid ?? 0) };
    }
    await sleep(POLL_MS);
  }
}

export function commandFunctions(): ExecutionFunction[] {
  const giving = (name: string, what: string, pick: (ended: Ended) => Plain): ExecutionFunction =>
    dockerFunction(
      name,
      `Run a command in a container, and give ${what}.`,
      { example: "web 'nginx -t'", params },
      async (engine, args, context) => pick(await execute(engine, args, context)),
    );
  return [
    giving('run', 'its output', ({ all }) => all.trimEnd()),
    giving('run_stdout', 'its standard output', ({ stdout }) => stdout.trimEnd()),
    giving('run_stderr', 'its standard error', ({ stderr }) => stderr.trimEnd()),
    giving('retcode', 'its exit status', ({ retcode }) => retcode),
    giving('run_all', 'its exit status and both outputs', ({ pid, retcode, stdout, stderr }) => ({
      pid,
      retcode,
      stdout: stdout.trimEnd(),
      stderr: stderr.trimEnd(),
    })),
  ];
}
