import { type Logger, minionConfigFromOpts } from '@muster/config';
import type { Surroundings } from '@muster/custom';
import { collectGrains, type MinionRuntime, type Tables } from '@muster/runtime';
import type { Dict } from '@muster/values';
import { daemonCaller, tellDaemon } from './daemon-socket.ts';
import { treesFor } from './local-trees.ts';
import { createRuntime, type Runtime } from './runtime.ts';
import type { MasterCaller } from './trees.ts';

export interface HostedRuntime {
  readonly runtime: MinionRuntime;
  /** Takes the daemon's present grains and pillar. */
  update(surroundings: Surroundings): void;
}

interface Parts {
  readonly log: Logger;
  readonly tables: Tables;
  readonly master: MasterCaller;
}

/** A runtime for code that a daemon keeps running in another process. Each has a Python process of its own. */
export async function hostedRuntime(first: Surroundings, parts: Parts): Promise<HostedRuntime> {
  const config = minionConfigFromOpts(first.opts);
  const grains: Dict = first.grains ?? (await collectGrains(config));
  const runtime: Runtime = createRuntime({
    ...parts,
    config,
    grains,
    trees: treesFor({ ...parts, config }),
    afterRefresh: (what) => tellDaemon(() => daemonCaller(config, 0), 'refresh', { what }),
  });
  const update = (given: Surroundings): void => {
    if (given.grains) runtime.holdGrains(given.grains);
    if (given.pillar) runtime.holdPillar(given.pillar);
  };
  if (first.pillar) update(first);
  else await runtime.loadPillar();
  return { runtime, update };
}
