import type { Logger, MinionConfig } from '@muster/config';
import { collectGrains, Machine } from '@muster/runtime';
import { hasErrors } from '@muster/targeting';
import { type Dict, dict, isDict } from '@muster/values';
import { customRoot, readManifest, sourceOf, treeNameOf } from './manifest.ts';
import { probe } from './probe.ts';

/** A source whose `__virtual__` says no is not meant for this machine, which is no failure. */
const DECLINED = /__virtual__ returned /;

/** The grains of each synced source that works. `_errors` names the others, so that targets know of the gap. */
async function customGrains(config: MinionConfig, log: Logger, core: Dict): Promise<Dict[]> {
  const root = customRoot(config);
  const entries = readManifest(root).entries.filter(({ kind }) => kind === 'grains');
  const sources = entries.filter(({ problem }) => problem === undefined).map((entry) => sourceOf(root, entry));
  const failed = entries
    .filter(({ problem }) => problem !== undefined && !DECLINED.test(problem))
    .map((entry) => `${treeNameOf(sourceOf(root, entry))} could not be loaded`);
  const answers = await probe('grains', { config, grains: core }, sources);
  const layers = sources.flatMap((source, position) => {
    const { value, problem } = answers[position] ?? {};
    if (problem !== undefined) log.error(`${treeNameOf(source)} gave no grains: ${problem}`);
    // Every operator can read grains, so the reason, which may quote a secret, stays in the log.
    if (problem !== undefined || (isDict(value) && hasErrors(value))) failed.push(`${treeNameOf(source)} failed`);
    return isDict(value) ? [value] : [];
  });
  return failed.length > 0 ? [...layers, dict({ _errors: failed })] : layers;
}

/** All of a minion's grains. No custom code runs in this process. */
export function grainsFor(config: MinionConfig, log: Logger): Promise<Dict> {
  return collectGrains(config, new Machine(), (core) => customGrains(config, log, core));
}
