import { hasLocalTrees, type Logger, type MinionConfig, minionPaths } from '@muster/config';
import { compileLocalPillar, type MinionRuntime, type Tables } from '@muster/runtime';
import { filesOf, ownStateTree } from '@muster/trees';
import type { Dict } from '@muster/values';
import { createRuntime, noMaster } from './runtime.ts';
import { type MasterCaller, remoteTrees, type Trees } from './trees.ts';

interface TreeParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly tables: Tables;
  readonly master: MasterCaller;
}

/** This machine's own roots, or else the master's. Apart from `trees.ts`, so that the daemon loads no renderer. */
export function treesFor({ config, log, tables, master }: TreeParts): Trees {
  if (!hasLocalTrees(config)) return remoteTrees(config, master);
  return {
    files: filesOf(ownStateTree(config, log), minionPaths(config).cacheDir),
    compilePillar: (grains, request) =>
      compileLocalPillar({ config, log, tables, grains, master: master === noMaster ? undefined : master }, request),
  };
}

export interface LocalParts extends TreeParts {
  readonly grains: Dict;
}

/** A runtime for work outside any job. It has no pillar, and reports refreshes to nobody. */
export function localRuntime(parts: LocalParts): MinionRuntime {
  return createRuntime({ ...parts, trees: treesFor(parts), afterRefresh: async () => {} });
}
