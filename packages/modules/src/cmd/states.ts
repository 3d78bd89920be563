import { ExecutionError, splitWords, withoutCredentials } from '@muster/host';
import {
  defineState,
  type FunctionContext,
  flag,
  moot,
  type Plan,
  type PlanContext,
  planChange,
  routine,
  type State,
  spelledTruth,
} from '@muster/runtime';
import { type Applied, unchanged } from '@muster/states';
import {
  type Dict,
  dict,
  type InferFields,
  isDict,
  isList,
  isSwitchedOn,
  parseJson,
  str,
  t,
  type Value,
} from '@muster/values';
import { enteringChroot } from './functions/chroot.ts';
import { execute } from './functions/execute.ts';
import type { Outcome } from './functions/outcome.ts';
import { type Command, type CommandSettings, command, settings } from './functions/parameters.ts';
import { readScript, runSource } from './functions/script.ts';

const stateful = t
  .custom<{ testName?: string } | false>('True, False or a test_name', (value) => {
    const testName = (isList(value) ? value : [value]).find(isDict)?.get('test_name');
    if (testName !== undefined) return { testName: str(testName) };
    return isSwitchedOn(value) && {};
  })
  .default(false)
  .about('The last line of output says what changed, as changed=yes comment=... or as JSON.');

const common = {
  ...settings,
  stateful,
  retcode: moot('Salt sets it itself.'),
  ignore_timeout: flag.default(false).about('A command that times out has succeeded.'),
};

const runParams = { name: command, root: t.text.optional().about('A directory to run in as a chroot.'), ...common };

const scriptParams = {
  name: t.text.about('The source, unless that is given. Words after the first are arguments, unless those are given.'),
  source: t.text.optional(),
  args: command.optional().about("The script's arguments."),
  ...common,
  template: t.text.optional().about('The engine that renders the script first.'),
  context: t.dict.optional().about('Variables for the template, which override defaults.'),
  defaults: t.dict.optional().about('Variables for the template.'),
};

type Common = InferFields<typeof common>;

function settingsOf(args: Common, context: PlanContext): CommandSettings {
  const { python_shell = true, saltenv = context.saltenv } = args;
  return { ...args, python_shell, saltenv, runas: args.runas || undefined, keywords: new Map() };
}

/** What a stateful command said, and the output that came before it. */
function statementIn(stdout: string): { said: Dict; rest: string } | undefined {
  let json: Value | undefined;
  try {
    json = parseJson(stdout);
  } catch {
    const start = stdout.lastIndexOf('\n');
    const pairs = splitWords(stdout.slice(start + 1)).map((word) => /^([^=]+)=(.*)$/s.exec(word));
    if (!pairs.every((pair) => pair !== null)) return undefined;
    return {
      said: new Map(pairs.map(([, key = '', value = '']) => [key, value])),
      rest: stdout.slice(0, Math.max(start, 0)),
    };
  }
  return isDict(json) ? { said: json, rest: '' } : undefined;
}

function statefulResult(outcome: Outcome, result: boolean): Applied {
  if (outcome.stdout === '') return { result, comment: outcome.stderr, changes: {} };
  let statement: ReturnType<typeof statementIn>;
  try {
    statement = statementIn(outcome.stdout);
  } catch (error) {
    if (!(error instanceof ExecutionError)) throw error;
  }
  const changed = statement && spelledTruth(statement.said.get('changed') ?? false);
  if (!statement || changed === undefined) {
    const comment = 'A stateful command must print a JSON object, or end with a line such as changed=yes';
    return { result: false, comment, changes: outcome };
  }
  const { said, rest } = statement;
  const comment = str(said.get('comment') ?? '');
  said.delete('comment');
  return { result, comment, changes: changed ? new Map([...dict(outcome), ...said, ['stdout', rest]]) : {} };
}

function resultOf(name: string, outcome: Outcome & { cache_error?: true }, args: Common): Applied {
  if (outcome.cache_error)
    return { result: false, comment: `The script of ${withoutCredentials(name)} was not found`, changes: outcome };
  const timedOut = outcome.retcode === 1 && /Timed out after \S+ seconds$/.test(outcome.stdout);
  const isExcused = timedOut && args.ignore_timeout;
  const changes = isExcused ? { ...outcome, retcode: 0 } : outcome;
  if (args.stateful) return statefulResult(changes, !changes.retcode);
  return { result: !changes.retcode, comment: `Command "${name}" run`, changes };
}

/** Runs the state's command, or else the one that a stateful state gives for its dry run. */
type Run = (acting: FunctionContext, instead?: string) => Promise<Outcome>;

/** Only running a command tells what it does, so the preview names it and the report has its outcome. */
function planCommand(name: string, args: Common, run: Run, cmd: Command): Plan {
  const plan = planChange(
    { would: `Command "${name}" would be run`, done: `Command "${name}" run` },
    { changes: { cmd }, apply: async (acting) => resultOf(name, await run(acting), args) },
  );
  const testName = args.stateful ? args.stateful.testName : undefined;
  if (testName === undefined) return routine(args.stateful ? { ...plan, previewsAside: true } : plan);
  return { ...plan, rehearse: async (acting) => resultOf(testName, await run(acting, testName), args) };
}

function planRun(args: InferFields<typeof runParams>, context: PlanContext): Plan {
  const { name, root } = args;
  const run: Run = (acting, instead) => {
    const given = settingsOf(args, context);
    const cmd = instead ?? name;
    if (!root) return execute(cmd, given, acting);
    return execute(enteringChroot({ ...given, root, cmd, binds: [] }), given, acting, { account: {}, inner: cmd });
  };
  return planCommand(typeof name === 'string' ? name : name.join(' '), args, run, name);
}

function planScript(args: InferFields<typeof scriptParams>, context: PlanContext): Plan {
  const variables = new Map([...(args.defaults ?? []), ...(args.context ?? [])]);
  const scriptOf = (instead?: string) => {
    const [, first = '', words] = /^\s*(\S*)\s*(.*)$/s.exec(instead ?? args.name) ?? [];
    const script = { source: args.source ?? first, args: (instead && words) || args.args || words, variables };
    return { ...settingsOf(args, context), ...script };
  };
  const run: Run = (acting, instead) => runSource(scriptOf(instead), acting);
  context.services.witness?.restsOn(async () => (await readScript(scriptOf(), context))?.toString('base64') ?? null);
  const plan = planCommand(args.name, args, run, withoutCredentials(args.name));
  // The answer of a stateful script's own dry run is no preview of ours.
  return plan.kind === 'change' && plan.rehearse ? plan : { ...plan, previewsAside: true };
}

export function cmdStates(): State[] {
  const idle = (): Plan => unchanged('');
  const waiting = (name: string): State =>
    defineState({
      name,
      summary: 'Run a command only when a watched state has changed.',
      params: runParams,
      plan: idle,
      react: planRun,
    });
  return [
    defineState({ name: 'cmd.run', summary: 'Run a command.', params: runParams, plan: planRun, react: planRun }),
    waiting('cmd.wait'),
    waiting('cmd.watch'),
    defineState({
      name: 'cmd.script',
      summary: 'Fetch a script and run it.',
      params: scriptParams,
      plan: planScript,
      react: planScript,
    }),
    defineState({
      name: 'cmd.wait_script',
      summary: 'Fetch a script and run it, only when a watched state has changed.',
      params: scriptParams,
      plan: idle,
      react: planScript,
    }),
  ];
}
