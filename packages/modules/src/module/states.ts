import { ExecutionError } from '@muster/host';
import { callOf } from '@muster/protocol';
import {
  callForRetcode,
  type Documented,
  defineState,
  type FunctionContext,
  hasSecretReturn,
  type Plan,
  type PlanContext,
  planChange,
  routine,
  type State,
  unknownFunctionMessage,
  unsupported,
  withheld,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import {
  asksForDryRun,
  type CallArguments,
  type Dict,
  dict,
  isDict,
  isList,
  messageOf,
  str,
  t,
  type Value,
} from '@muster/values';

interface Request {
  readonly name: string;
  readonly keywords: Dict;
}

/** A function fails by returning False, or a dictionary with a false `result` or a `retcode` at any depth. */
function hasSucceeded(value: Value): boolean {
  if (!isDict(value)) return value !== false;
  return (
    value.get('result') !== false &&
    (value.get('retcode') ?? 0) === 0 &&
    [...value.values()].filter(isDict).every(hasSucceeded)
  );
}

async function callOnBehalf(context: FunctionContext, fun: string, given: CallArguments): Promise<Value> {
  const { value, reason } = await callForRetcode(context, fun, given);
  if (reason !== undefined) throw new ExecutionError(reason);
  return hasSecretReturn(callOf(fun, given.args, given.kwargs)) ? withheld(context, value) : value;
}

/** What a preview has in the place of a return. It leaves out the arguments, which may be secret. */
function returnOf(fun: string): string {
  return `The return of ${fun}`;
}

function unknown(fun: string, { functions, whyMissing }: PlanContext): Plan {
  return failed(unknownFunctionMessage(fun, functions.keys(), whyMissing(fun)));
}

/** In the old syntax, arguments stand beside the name. Those that a state has itself are spelled `m_name` and so on. */
export function besideName(
  { params, options, rest, parameters = Object.keys(params ?? {}) }: Documented,
  given: Dict,
): { call: CallArguments; ignored: string[] } {
  const declared = [...parameters, ...Object.keys(options ?? {})];
  const kwargs = new Map<string, Value>();
  const ignored: string[] = [];
  let further: Value[] = [];
  for (const [key, value] of given) {
    const name = str(key).replace(/^m_(?=(name|names|fun|state|saltenv)$)/, '');
    // A request for a dry run is never among what is ignored: the function makes one, or refuses.
    if (declared.includes(name) || asksForDryRun(name, value)) kwargs.set(name, value);
    else if (name === 'kwargs' && isDict(value)) for (const [inner, member] of value) kwargs.set(str(inner), member);
    else if (rest && isList(value)) further = value;
    else ignored.push(name);
  }
  // Further arguments can only follow those given by position.
  const leading = further.length > 0 ? parameters : [];
  const args = [...leading.map((name) => kwargs.get(name) ?? null), ...further];
  for (const name of leading) kwargs.delete(name);
  return { call: { args, kwargs }, ignored };
}

function planNamed({ name, keywords }: Request, context: PlanContext): Plan {
  const fun = context.functions.get(name);
  if (!fun) return unknown(name, context);
  const { call, ignored } = besideName(fun, keywords);
  const warnings = ignored.map((argument) => `${name} has no argument '${argument}', which was ignored.`);
  return routine(
    planChange(
      { would: `Would call ${name}`, done: `Called ${name}`, warnings },
      {
        changes: { ret: returnOf(name) },
        async apply(acting) {
          const ret = await callOnBehalf(acting, name, call);
          return { result: hasSucceeded(ret), changes: { ret } };
        },
      },
    ),
  );
}

export function listedArguments(given: Value): CallArguments {
  const items = isList(given) ? given : given === null ? [] : [given];
  const named = items
    .filter(isDict)
    .flatMap((item) => [...item].map(([key, value]): [string, Value] => [str(key), value]));
  return { args: items.filter((item) => !isDict(item)), kwargs: new Map(named) };
}

function planKeyed(keywords: Dict, context: PlanContext): Plan {
  const stray = [...keywords].find(([key, value]) => asksForDryRun(str(key), value));
  if (stray) return failed(`${str(stray[0])} must stand among the arguments of a function. Nothing was called`);
  // A label after a colon lets one function be called twice.
  const calls = [...keywords]
    .map(([key, given]) => ({ key: str(key), fun: str(key).replace(/:.*/s, ''), given }))
    .filter(({ fun }) => fun.includes('.'));
  const missing = calls.find(({ fun }) => !context.functions.has(fun));
  if (missing) return unknown(missing.fun, context);
  const names = calls.map(({ key }) => key).join(', ');
  // The calls are one step, since a failure does not stop those that follow.
  return routine(
    planChange(
      { would: `Would call ${names}`, done: `Called ${names}` },
      {
        changes: new Map(calls.map(({ key, fun }) => [key, returnOf(fun)])),
        async apply(acting) {
          const changes = dict();
          const failures: string[] = [];
          for (const { key, fun, given } of calls) {
            try {
              const value = await callOnBehalf(acting, fun, listedArguments(given));
              if (hasSucceeded(value)) changes.set(key, value);
              else failures.push(`${key} returned ${str(value)}`);
            } catch (error) {
              failures.push(`${key}: ${messageOf(error)}`);
            }
          }
          return failures.length === 0 ? { changes } : { result: false, comment: failures.join('\n'), changes };
        },
      },
    ),
  );
}

async function planCalls(request: Request, context: PlanContext): Promise<Plan> {
  const keyed = [...request.keywords.keys()].map(str).filter((key) => key.includes('.'));
  for (const key of keyed.length > 0 ? keyed : [request.name]) await context.borrow(key.replace(/:.*/s, ''));
  return keyed.length > 0 ? planKeyed(request.keywords, context) : planNamed(request, context);
}

export function moduleStates(): State[] {
  const common = {
    params: { name: t.text.about('The function, unless functions are given as keys.'), returner: unsupported() },
    keywords: true,
    relays: true,
  };
  const waiting = (name: string): State =>
    defineState({
      ...common,
      name,
      summary: 'Call execution functions when a watched state changes.',
      plan: () => unchanged('No watched state changed'),
      react: planCalls,
    });
  return [
    defineState({
      ...common,
      name: 'module.run',
      previewsAside: true,
      summary: 'Call execution functions.',
      plan: planCalls,
      react: planCalls,
    }),
    waiting('module.wait'),
    waiting('module.watch'),
  ];
}
