import { ExecutionError, StoredDict } from '@muster/host';
import { callForRetcode, defineFunction, type ExecutionFunction, type FunctionContext } from '@muster/runtime';
import { type Dict, dict, isDict, str, t, type Value } from '@muster/values';
import { mods } from './apply.ts';
import { sessionOptions } from './session.ts';

const requestsOf = ({ config }: FunctionContext): StoredDict => new StoredDict(config, 'state-requests');

async function apply(context: FunctionContext, names: Value, keywords: Dict): Promise<Value> {
  const { plan, applies_plan, yields } = context.job ?? {};
  if (plan || applies_plan || yields)
    throw new ExecutionError('a request cannot be a plan or a check. Use state.apply');
  const kwargs = new Map([...keywords].map(([key, value]) => [str(key), value]));
  const { value, retcode } = await callForRetcode(
    context,
    'state.apply',
    { args: [names], kwargs },
    context.describeRun,
  );
  context.setRetcode(retcode);
  return value;
}

/** A run that is rehearsed now, and that someone on the minion starts later. */
export function stateRequests(): ExecutionFunction[] {
  const name = t.text.defaultIfEmpty('default').about("The request's name.");
  const { test, pillar } = sessionOptions;
  return [
    defineFunction({
      name: 'state.request',
      summary: 'Make a dry run, and keep it for state.run_request. Further keywords are those of state.apply.',
      example: 'nginx',
      appliesStates: true,
      outputter: 'highstate',
      params: { mods: mods.optional() },
      options: { name, test, pillar },
      keywords: true,
      async run(bound, context) {
        const kwargs = new Map([...bound.keywords, ...dict({ pillar: bound.pillar, test: true })]);
        const test_run = await apply(context, bound.mods ?? null, kwargs);
        const request = dict({ test_run, mods: bound.mods ?? null, kwargs });
        await requestsOf(context).edit((requests) => requests.set(bound.name, request));
        return test_run;
      },
    }),
    defineFunction({
      name: 'state.check_request',
      hasSecretReturn: true,
      summary: 'Give the runs that have been requested, or one of them.',
      params: { name: t.text.optional() },
      run({ name }, context) {
        const requests = requestsOf(context).read();
        if (name !== undefined && !requests.has(name)) throw new ExecutionError(`there is no request named ${name}`);
        return name === undefined ? requests : (requests.get(name) ?? null);
      },
    }),
    defineFunction({
      name: 'state.clear_request',
      summary: 'Drop the requested runs, or one of them.',
      params: { name: t.text.optional() },
      async run({ name }, context) {
        if (name !== undefined) return requestsOf(context).edit((requests) => requests.delete(name));
        await requestsOf(context).replace(dict());
        return true;
      },
    }),
    defineFunction({
      name: 'state.run_request',
      summary: 'Carry out a requested run. It is dropped once states have run for real.',
      appliesStates: true,
      outputter: 'highstate',
      params: { name },
      options: { test, pillar },
      keywords: true,
      async run(bound, context) {
        const stored = requestsOf(context).read().get(bound.name);
        if (stored === undefined) return {};
        const request = t.record({ mods: t.any, kwargs: t.dict }).read(stored);
        request.kwargs.delete('test');
        const given = dict({ test: bound.test, pillar: bound.pillar });
        const results = await apply(context, request.mods, new Map([...request.kwargs, ...bound.keywords, ...given]));
        if (!bound.test && isDict(results)) await requestsOf(context).edit((requests) => requests.delete(bound.name));
        return results;
      },
    }),
  ];
}
