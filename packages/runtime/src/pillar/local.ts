import { join } from 'node:path';
import { type Logger, type MinionConfig, minionPaths, vaultSecrets, withOptions } from '@muster/config';
import { ExecutionError, systemHost } from '@muster/host';
import type { CompiledPillar, PillarRequest } from '@muster/protocol';
import { localFiles, pillarLinks, SERVE_ALL } from '@muster/trees';
import { type Dict, deepCopy, dict, type Value } from '@muster/values';
import type { MinionRuntime, Tables } from '../context.ts';
import { Secrets } from '../masking/secrets.ts';
import { restricted } from '../restrictions.ts';
import type { MinionServices } from '../services.ts';
import { showPillarTop } from './compile.ts';
import { compileAllSources } from './sources.ts';

/** The entry of `opts` that tells a function that it runs for a pillar. */
export const COMPILES_PILLAR = '__compiles_pillar__';

export interface PillarParts {
  /** Its `id` is the minion's, and its `pillar_roots` are this machine's. */
  readonly config: MinionConfig;
  readonly grains: Dict;
  readonly tables: Tables;
  readonly log: Logger;
  readonly master?: MinionServices['master'];
}

function unavailable(): never {
  throw new ExecutionError('this cannot be done while pillar is being compiled');
}

/** Runs `work` on this machine's own pillar tree, with the request as the configuration completes it. */
async function inPillarTree<T>(
  parts: PillarParts,
  request: Partial<PillarRequest>,
  work: (runtime: MinionRuntime, request: PillarRequest) => Promise<T>,
): Promise<T> {
  const pillarenv =
    request.pillarenv ?? (parts.config.pillarenv_from_saltenv ? request.saltenv : undefined) ?? parts.config.pillarenv;
  const config = withOptions(parts.config, dict({ saltenv: request.saltenv, pillarenv, [COMPILES_PILLAR]: true }));
  // What the minion says of itself has no bearing on what this machine may do.
  const tables = restricted(parts.tables, config, () => ({ grains: dict(), pillar: dict() }));
  const secrets = new Secrets(vaultSecrets(config.opts));
  const log = secrets.guard(parts.log);
  const services: MinionServices = {
    secrets,
    files: localFiles(
      config.pillar_roots,
      SERVE_ALL,
      join(minionPaths(config).cacheDir, 'pillar'),
      log,
      pillarLinks(config),
    ),
    data: {
      compilePillar: async () => ({ pillar: dict(), secrets: [], options: dict() }),
      refreshGrains: unavailable,
      refreshPillar: unavailable,
    },
    events: { send: unavailable, fire: unavailable, reportProgress() {}, openOutput: () => undefined },
    jobs: { running: unavailable, isQueued: unavailable, withdraw: unavailable, follow: unavailable },
    daemon: {
      fingerprint: unavailable,
      updateEnvironment: unavailable,
      refreshAutomation: unavailable,
      runScheduledJob: unavailable,
      moveToMaster: unavailable,
    },
    master: parts.master,
  };
  // A minion says what its grains are, but not who it is.
  const grains = deepCopy(parts.grains).set('id', config.id);
  const runtime: MinionRuntime = { config, log, host: systemHost, tables, services, grains, pillar: dict() };
  return work(runtime, { saltenv: request.saltenv, pillarenv }).finally(() => tables.release(runtime));
}

/** Compiles a pillar: in the master's worker, and on a minion without a master. */
export function compileLocalPillar(parts: PillarParts, request: PillarRequest): Promise<CompiledPillar> {
  return inPillarTree(parts, request, async (runtime, completed) => {
    const pillar = await compileAllSources(runtime, completed);
    const { secrets } = runtime.services;
    // The list goes to the minion, so it must not name what the master has read and left out of the pillar.
    const isSent = runtime.config.opts.get('__role') === 'master';
    return { pillar, secrets: isSent ? secrets.foundIn(pillar) : secrets.list(), options: dict() };
  });
}

export function localPillarTop(parts: PillarParts, request: Partial<PillarRequest>): Promise<Value> {
  return inPillarTree(parts, request, showPillarTop);
}
