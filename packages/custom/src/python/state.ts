import { withOptions } from '@muster/config';
import { ExecutionError, forgetObservations } from '@muster/host';
import type { State, StateContext } from '@muster/runtime';
import { type Applied, carryOut, GLOBAL_ARGUMENTS, type Plan } from '@muster/states';
import {
  type Dict,
  dict,
  isDict,
  isList,
  isTruthy,
  messageOf,
  type Plain,
  str,
  typeName,
  unheededDryRun,
  type Value,
} from '@muster/values';
import type { CustomSource, Member } from '../language.ts';
import type { Answers } from './host.ts';
import { askAbout, callArgumentsOf, nameIn } from './session.ts';

/** `__states__[name](...)`: runs another state at once, and gives its result in Salt's shape. */
async function callState(details: Dict, context: StateContext): Promise<Plain> {
  const state = context.tables.states().get(nameIn(details));
  if (!state) throw new ExecutionError(`the state function '${nameIn(details)}' does not exist`);
  const { args, kwargs } = callArgumentsOf(details);
  const declared = ['name', ...Object.keys(state.params ?? {}).filter((name) => name !== 'name')];
  if (args.length > declared.length) throw new ExecutionError(`${state.name} needs its arguments by name`);
  const given = [...args.map((value, index) => [declared[index] ?? '', value] as const), ...kwargs];
  // Callers pass on their own `**kwargs`, and Salt's states let pass what they have no use for.
  const isWanted = (name: string): boolean =>
    declared.includes(name) || (state.keywords === true && !GLOBAL_ARGUMENTS.has(name) && !name.startsWith('__'));
  const own = new Map(given.filter(([name]) => isWanted(name)));
  // Python may have changed the machine since anything was observed.
  forgetObservations(context);
  const plan = await state.plan(own, context);
  const isDryRun = details.get('test') === true || unheededDryRun(state, kwargs) !== undefined;
  const { result, comment, changes } = await carryOut(plan, context, {
    isDryRun,
    acted: () => forgetObservations(context),
    explain: messageOf,
  });
  return { name: own.get('name') ?? null, result, comment, changes: changes ?? {} };
}

function linesOf(value: Value | undefined): string[] {
  return (isList(value) ? value : [value ?? []].flat()).map(str);
}

function appliedFrom(returned: Value): Applied {
  if (!isDict(returned)) throw new ExecutionError(`a state must return a dict, not a ${typeName(returned)}`);
  const missing = ['name', 'result', 'changes', 'comment'].filter((key) => !returned.has(key));
  if (missing.length > 0) throw new ExecutionError(`the dict that the state returned lacks ${missing.join(', ')}`);
  const changes = returned.get('changes') ?? null;
  if (!isDict(changes)) throw new ExecutionError(`the changes of a state must be a dict, not a ${typeName(changes)}`);
  const result = returned.get('result') ?? null;
  return {
    result: result === null ? null : isTruthy(result),
    comment: linesOf(returned.get('comment')).join('\n'),
    changes,
    warnings: linesOf(returned.get('warnings')),
  };
}

/** A Python state looks and acts in one call, so only running it tells what it would change. */
function planFor(source: CustomSource, name: string, args: Dict, context: StateContext): Plan {
  const run = async (test: boolean): Promise<Applied> => {
    const details = { name, args, low: context.low, saltenv: context.saltenv, test };
    const answers: Answers = { callState: (asked) => callState(asked, context) };
    // The rehearsal for a `prereq` is part of a real run.
    const config = test && !context.config.test ? withOptions(context.config, dict({ test })) : context.config;
    return appliedFrom(
      await askAbout(Object.create(context, { config: { value: config } }), source, 'state', details, { answers }),
    );
  };
  return {
    kind: 'change',
    would: `${name} would run.`,
    done: `${name} ran.`,
    steps: [{ changes: {}, apply: () => run(false) }],
    rehearse: () => run(true),
    isRehearsalFinal: true,
  };
}

export function pythonState(source: CustomSource, { name, summary, reacts, manual }: Member): State {
  const dot = name.lastIndexOf('.');
  const react: State['react'] = async (args, context) => {
    const withFunction = new Map<Value, Value>(args).set('sfun', name.slice(dot + 1));
    return planFor(source, `${name.slice(0, dot)}.mod_watch`, withFunction, context);
  };
  return {
    name,
    summary,
    manual,
    keywords: true,
    relays: true,
    plan: async (args, context) => planFor(source, name, new Map(args), context),
    react: reacts ? react : undefined,
  };
}
