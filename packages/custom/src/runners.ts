import { ExecutionError } from '@muster/host';
import { callOf } from '@muster/protocol';
import { contextFor, defineFunction, type ExecutionFunction, runOnMaster, type Tables } from '@muster/runtime';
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

/** A custom runner as a function. As in Salt, what it calls by name are runners: `builtin`, and the custom ones. */
export function customRunner(tables: Tables, name: string, builtin: readonly string[]): ExecutionFunction {
  const runners = new Map([...builtin.map(relayed), ...(tables.custom?.runners() ?? [])].map((row) => [row.name, row]));
  const runner = runners.get(name);
  if (!runner) throw new ExecutionError(`${name} is no longer among the synced runners`);
  return {
    name,
    summary: runner.summary,
    get outputter() {
      return runner.outputter;
    },
    invoke: (callArguments, context) =>
      runner.invoke(
        callArguments,
        contextFor({ ...context, tables: { ...context.tables, functions: runners } }, context.job, context.setRetcode),
      ),
  };
}
