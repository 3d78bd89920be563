import { ExecutionError } from '@muster/host';
import { callOf } from '@muster/protocol';
import {
  borrow,
  type CustomTables,
  contextFor,
  defineFunction,
  type ExecutionFunction,
  runOnMaster,
  type Tables,
} from '@muster/runtime';
import { t } from '@muster/values';

function relayed(name: string): ExecutionFunction {
  return defineFunction({
    name,
    summary: 'A runner of the master.',
    rest: t.any,
    keywords: true,
    relays: true,
    async run({ rest, keywords }, context) {
      const result = await runOnMaster(context, 'runner', callOf(name, rest, keywords));
      if (!result.success && typeof result.return === 'string') throw new ExecutionError(result.return);
      return result.return;
    },
  });
}

/** A custom or borrowed runner as a function. As in Salt, what it calls by name are runners, `builtin` among them. */
export function customRunner({ custom }: Tables, name: string, builtin: readonly string[]): ExecutionFunction {
  if (!custom) throw new ExecutionError('this process has no custom modules');
  const runners = custom.runners(new Map(builtin.map((each) => [each, relayed(each)])));
  const amongRunners: CustomTables = {
    reload: () => custom.reload(),
    runners: () => runners,
    wasUsed: true,
    problemOf: (kind, fun) => custom.problemOf(kind === 'modules' ? 'runners' : kind, fun),
    borrow: (runtime, kind, module) => custom.borrow(runtime, kind === 'modules' ? 'runners' : kind, module),
  };
  return {
    name,
    summary: '',
    get outputter() {
      return runners.get(name)?.outputter;
    },
    async invoke(callArguments, context) {
      // The lists that bar execution functions have no say over runners.
      const tables = { ...context.tables, functions: runners, custom: amongRunners, restrictions: undefined };
      const own = contextFor({ ...context, tables }, context.job, context.setRetcode);
      await borrow(own, 'runners', name);
      const runner = runners.get(name);
      if (!runner)
        throw new ExecutionError(`'${name}' is not available. ${custom.problemOf('runners', name) ?? ''}`.trim());
      return runner.invoke(callArguments, own);
    },
  };
}
