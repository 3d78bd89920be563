import { isSdbReference, type MasterConfig, Sdb } from '@muster/config';
import { sdbCallables } from '@muster/modules';
import { callOf } from '@muster/protocol';
import { MusterError, type Value, wordsOf } from '@muster/values';
import type { Runner, RunnerCall } from './context.ts';
import { callAsMinion, type WorkerParts } from './orchestration.ts';

export type SdbParts = WorkerParts & { readonly config: MasterConfig };

/** The master answers for `env`, whose variables are its own, and `yaml`. Any other driver runs in a worker. */
export function sdbRunners(): Runner<SdbParts>[] {
  const open = ({ config, secrets }: SdbParts & RunnerCall) =>
    new Sdb(config, { onDecrypted: (text) => secrets.add([text]) });
  return sdbCallables(open).map((row) => ({
    ...row,
    async invoke(given, context): Promise<Value> {
      const uri = given.args[0] ?? given.kwargs.get('uri');
      if (!isSdbReference(uri) || open(context).isBuiltIn(uri)) return row.invoke(given, context);
      const result = await callAsMinion(
        { ...callOf(row.name, given.args, given.kwargs), words: wordsOf(given.typed) },
        context,
      );
      if (!result.success && typeof result.return === 'string') throw new MusterError('SDB_FAILED', result.return);
      return result.return;
    },
  }));
}
