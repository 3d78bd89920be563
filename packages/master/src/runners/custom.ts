import type { MasterConfig } from '@muster/config';
import { CustomCatalog, customRoot, howToBorrow, mayBorrow } from '@muster/custom';
import { callOf, type FunctionCall } from '@muster/protocol';
import { type Dict, dict, isDict, MusterError, str, t, type Value } from '@muster/values';
import { type Runner, type RunnerCall, runnerDefiner } from './context.ts';
import { callAsMinion, type WorkerParts } from './orchestration.ts';

const defineRunner = runnerDefiner<WorkerParts>();

/** The runners that have been synced, whose names the master knows, and the borrowed ones. Each call has a process of its own. */
export class CustomRunners {
  readonly #catalog: CustomCatalog;

  /** A custom runner may call those of `builtinNames`. */
  constructor(
    private readonly parts: WorkerParts & { readonly config: MasterConfig },
    private readonly builtinNames: string[],
  ) {
    this.#catalog = new CustomCatalog(customRoot(parts.config));
  }

  summaries(): [name: string, summary: string][] {
    return this.#catalog
      .entries('runners')
      .flatMap(({ members }) => members.map(({ name, summary }): [string, string] => [name, summary]));
  }

  problemOf(name: string): string | undefined {
    return this.#catalog.problemOf('runners', name) ?? howToBorrow('runners', name);
  }

  /** The call is passed on whole, with its words as they were typed. */
  runnerFor(call: FunctionCall): Runner | undefined {
    const mayBeBorrowed =
      this.parts.config.salt_python !== undefined &&
      !this.builtinNames.includes(call.fun) &&
      mayBorrow('runners', call.fun);
    if (!this.#catalog.offers('runners', call.fun) && !mayBeBorrowed) return undefined;
    return {
      name: call.fun,
      summary: '',
      keywords: true,
      invoke: async (_, context) => {
        const result = await callAsMinion(call, { ...this.parts, ...context }, this.builtinNames);
        context.setRetcode(result.retcode);
        if (result.out) context.setOutputter(result.out);
        return result.return;
      },
    };
  }
}

async function sync(kind: string, settings: Dict, context: WorkerParts & RunnerCall): Promise<Value> {
  const result = await callAsMinion(callOf(`saltutil.sync_${kind}`, [], settings.set('refresh', false)), context);
  if (!result.success) throw new MusterError('SYNC_FAILED', str(result.return));
  return result.return;
}

export function syncRunners(): Runner<WorkerParts>[] {
  const params = {
    saltenv: t.any.defaultIfEmpty('base').about('The environments to sync from.'),
    extmod_whitelist: t.any.optional().about('Sync only these: names separated by commas, or lists of names by kind.'),
    extmod_blacklist: t.any.optional().about('Do not sync these.'),
  };
  return ['engines', 'grains', 'modules', 'pillar', 'returners', 'runners', 'sdb', 'states', 'utils', 'all'].map(
    (kind) =>
      defineRunner({
        name: `saltutil.sync_${kind}`,
        summary: `Copy ${kind === 'all' ? 'every kind of custom module' : `salt://_${kind}`} for the master's own use.`,
        params,
        async run({ saltenv, extmod_whitelist, extmod_blacklist }, context) {
          const settings = dict({ saltenv, extmod_whitelist, extmod_blacklist });
          const synced = await sync(kind, settings, context);
          return isDict(synced) ? synced.set('runners', await sync('runners', settings, context)) : synced;
        },
      }),
  );
}
