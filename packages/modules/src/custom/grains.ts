import type { Logger, MinionConfig } from '@muster/config';
import { type Dict, isDict } from '@muster/values';
import { collectGrains } from '../grains/collect.ts';
import { Machine } from '../grains/machine.ts';
import { customRoot, readManifest, sourceOf, treeNameOf } from './manifest.ts';
import { probe } from './probe.ts';

/** The grains of each synced source that works. */
async function customGrains(config: MinionConfig, log: Logger, core: Dict): Promise<Dict[]> {
  const root = customRoot(config);
  const sources = readManifest(root)
    .entries.filter(({ kind, problem }) => kind === 'grains' && problem === undefined)
    .map((entry) => sourceOf(root, entry));
  const answers = await probe('grains', { config, grains: core }, sources);
  return sources.flatMap((source, position) => {
    const { value, problem } = answers[position] ?? {};
    if (problem !== undefined) log.error(`${treeNameOf(source)} gave no grains: ${problem}`);
    return isDict(value) ? [value] : [];
  });
}

/** All of a minion's grains. No custom code runs in this process. */
export function grainsFor(config: MinionConfig, log: Logger): Promise<Dict> {
  return collectGrains(config, new Machine(), (core) => customGrains(config, log, core));
}
