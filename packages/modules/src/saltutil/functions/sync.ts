import { hasLocalTrees } from '@muster/config';
import { customRoot, dottedName, kindOf, readManifest, type SyncedKind, syncCustom } from '@muster/custom';
import { ExecutionError } from '@muster/host';
import { environmentName } from '@muster/protocol';
import {
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  moot,
  runtimeForRun,
  textList,
} from '@muster/runtime';
import { type Dict, type InferFields, isDict, t, type Value } from '@muster/values';
import { MINION_KINDS, selectionForSync } from '../../state/index.ts';

/** Salt's `sync_all` reports on these too, and scripts look them up. */
const OTHER_KINDS = 'clouds executors log_handlers matchers output proxymodules renderers serializers thorium';

function syncParams() {
  const names = t.any.optional();
  return {
    saltenv: textList.optional().about('The environments to sync from. By default, those that the top file gives.'),
    refresh: flag.default(true).about('After a sync of grains, collect them and refresh the pillar.'),
    extmod_whitelist: names.about('Sync only these: names separated by commas, or lists of names by kind.'),
    extmod_blacklist: names.about('Do not sync these.'),
    clean_pillar_cache: moot('The pillar is always compiled anew.'),
  };
}

async function defaultEnvironments(context: FunctionContext): Promise<string[]> {
  if (context.config.saltenv !== undefined) return [context.config.saltenv];
  // With one environment the top file has no say, and may itself need a module that is yet to be synced.
  if ((await context.services.files.envs()).every((name) => name === 'base')) return ['base'];
  const runtime = await runtimeForRun(context, { test: false });
  return (await selectionForSync(runtime)).environments;
}

/** Gives the names of the files that are new or changed. */
async function sync(
  kinds: readonly SyncedKind[],
  bound: InferFields<ReturnType<typeof syncParams>>,
  context: FunctionContext,
): Promise<string[]> {
  const byKind = (names: Value | undefined): Dict | undefined =>
    names === undefined || isDict(names) ? names : new Map(kinds.map((kind) => [kind, names]));
  const { written } = await syncCustom(context, {
    kinds,
    environments:
      bound.saltenv?.map((name) => environmentName.readAt('saltenv', name)) ?? (await defaultEnvironments(context)),
    whitelist: byKind(bound.extmod_whitelist),
    blacklist: byKind(bound.extmod_blacklist),
  });
  if (bound.refresh && kinds.includes('grains')) {
    await context.services.data.refreshGrains();
    await context.services.data.refreshPillar();
  }
  return written.map(dottedName);
}

export function syncFunctions(): ExecutionFunction[] {
  const params = syncParams();
  const { refresh, ...others } = params;
  // Salt's functions differ in where they take `refresh`, and in its default.
  const signatureOf = (kind: SyncedKind) =>
    (kind === 'sdb'
      ? { params: others, options: { refresh } }
      : { params: kind === 'engines' ? { ...params, refresh: flag.default(false) } : params }) as {
      params: typeof params;
    };
  return [
    ...[...MINION_KINDS, 'runners' as const].map((kind) =>
      defineFunction({
        name: `saltutil.sync_${kind}`,
        summary: `Copy salt://_${kind} to this machine, and list the files that are new or changed.`,
        example: 'saltenv=base,dev',
        ...signatureOf(kind),
        run(bound, context) {
          if (kind === 'pillar' && !hasLocalTrees(context.config))
            throw new ExecutionError("this minion's master compiles its pillar. Use salt-run saltutil.sync_pillar");
          return sync([kind], bound, context);
        },
      }),
    ),
    defineFunction({
      name: 'saltutil.sync_all',
      summary: 'Sync every kind of custom module, and list by kind the files that are new or changed.',
      params,
      async run(bound, context) {
        const names = await sync(MINION_KINDS, bound, context);
        const kinds = [...MINION_KINDS, ...OTHER_KINDS.split(' ')].sort();
        return new Map(kinds.map((kind) => [kind, names.filter((name) => name.startsWith(`${kind}.`))]));
      },
    }),
    defineFunction({
      name: 'saltutil.list_extmods',
      summary: 'List by kind the custom modules that have been synced.',
      run(_, { config }) {
        const byKind = new Map<string, string[]>();
        for (const { path } of readManifest(customRoot(config)).files) {
          const kind = kindOf(path);
          byKind.set(kind, [...(byKind.get(kind) ?? []), dottedName(path.slice(kind.length + 1))].sort());
        }
        return byKind;
      },
    }),
  ];
}
