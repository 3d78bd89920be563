import { ExecutionError } from '@muster/host';
import { type ExternalPillar, mergeByStrategy, sourceArguments, strictFlag } from '@muster/runtime';
import { dict, t, type Value } from '@muster/values';
import { expanded } from './patterns.ts';
import { keyValuesOf, noted } from './session.ts';

/** Salt 3006 has `conf: path=PATH`, and the extension `path: PATH`. Either may stand without its name. */
function readArguments(argument: Value) {
  const { path, conf, ...rest } = sourceArguments(
    {
      path: t.text.optional(),
      nesting_key: t.text.optional(),
      merge_strategy: t.oneOf(['smart', 'recurse', 'overwrite', 'none']).optional(),
      merge_lists: strictFlag.optional(),
      conf: t.text.optional(),
    },
    argument,
  );
  const words = (conf ?? path ?? '').trim().split(/\s+/);
  const named = words.find((word) => word.startsWith('path='))?.slice('path='.length);
  const pattern = named ?? (conf === undefined && words.length === 1 ? words[0] : undefined);
  if (!pattern) throw new ExecutionError('it needs a path, as in path=secret/minions/{minion}');
  expanded(pattern, dict({ minion: '', pillar: {} }));
  return { pattern, ...rest };
}

export const vaultPillar: ExternalPillar = {
  name: 'vault',
  check: readArguments,
  open:
    ({ runtime }) =>
    async (argument, pillar) => {
      const { config, log } = runtime;
      const { pattern, nesting_key, ...merging } = readArguments(argument);
      const { merge_strategy = config.pillar_source_merging_strategy, merge_lists = config.pillar_merge_lists } =
        merging;
      const written = pattern.replace(/[^/]*\{.*/s, '');
      let found = dict();
      for (const path of expanded(pattern, dict({ minion: config.id, pillar }))) {
        // An empty value at the end would name the secret above.
        if (path.endsWith('/') && !pattern.endsWith('/')) throw new ExecutionError(`a value for ${pattern} is empty`);
        const { data } = await keyValuesOf(runtime, pillar).read(path, written);
        if (data) found = mergeByStrategy(found, noted(runtime, data), merge_strategy, merge_lists);
        else if (path === pattern) log.warn(`Vault has no secret ${path}, which ext_pillar names`);
      }
      return nesting_key ? new Map([[nesting_key, found]]) : found;
    },
};
