import { hasLocalTrees, type Logger, type MinionConfig, minionPaths } from '@muster/config';
import { compileLocalPillar, type FunctionTable, localFiles } from '@muster/modules';
import { type MasterCaller, remoteTrees, type Trees } from './trees.ts';

interface TreeParts {
  readonly config: MinionConfig;
  readonly log: Logger;
  readonly functions: FunctionTable;
  readonly master: MasterCaller;
}

/** This machine's own roots, or else the master's. Apart from `trees.ts`, so that the daemon loads no renderer. */
export function treesFor({ config, log, functions, master }: TreeParts): Trees {
  if (!hasLocalTrees(config)) return remoteTrees(config, master);
  return {
    files: localFiles(config.file_roots, config, minionPaths(config).cacheDir, log),
    compilePillar: (grains, request) => compileLocalPillar({ config, log, functions, grains }, request),
  };
}
