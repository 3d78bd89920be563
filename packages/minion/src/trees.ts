import { type MinionConfig, minionPaths } from '@muster/config';
import type { Caller, CompiledPillar, callerMethods, PillarRequest } from '@muster/protocol';
import { FileCache, FileClient } from '@muster/trees';
import { codeOf, type Dict } from '@muster/values';

export type MasterCaller = Caller<typeof callerMethods>;

/** Where a minion's states and pillar come from. */
export interface Trees {
  readonly files: FileClient;
  compilePillar(grains: Dict, request: PillarRequest): Promise<CompiledPillar>;
}

const READ_ATTEMPTS = 3;

export function ownEnvironments({ saltenv, pillarenv, pillarenv_from_saltenv }: MinionConfig): PillarRequest {
  return { saltenv, pillarenv: (pillarenv_from_saltenv ? saltenv : undefined) ?? pillarenv };
}

export function isOwnRequest(config: MinionConfig, { saltenv, pillarenv }: PillarRequest): boolean {
  const own = ownEnvironments(config);
  return saltenv === own.saltenv && pillarenv === own.pillarenv;
}

/** A read is safe to repeat, so a run outlasts a restart of the master or of the daemon. */
function repeating(master: MasterCaller): MasterCaller {
  return {
    async call(name, params) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await master.call(name, params);
        } catch (error) {
          if (attempt === READ_ATTEMPTS || !['SESSION_ENDED', 'CONNECTION_CLOSED'].includes(codeOf(error) ?? ''))
            throw error;
        }
      }
    },
  };
}

export function remoteTrees(config: MinionConfig, master: MasterCaller): Trees {
  const server = repeating(master);
  return {
    files: new FileClient(server, new FileCache(minionPaths(config).cacheDir)),
    // Without grains, as under `--skip-grains`, it is not the pillar that the minion holds.
    compilePillar: (grains, request) =>
      server.call('pillar.compile', { grains, ...request, held: grains.size > 0 && isOwnRequest(config, request) }),
  };
}
