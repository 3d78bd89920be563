import { join } from 'node:path';
import { type Logger, type MinionConfig, minionPaths, withOptions } from '@muster/config';
import type { CompiledPillar, PillarRequest } from '@muster/protocol';
import { type Dict, deepCopy, dict } from '@muster/values';
import type { MinionRuntime, MinionServices } from '../context.ts';
import { endPython } from '../custom/python/session.ts';
import { ExecutionError } from '../errors.ts';
import type { FunctionTable } from '../function.ts';
import { Secrets } from '../secrets.ts';
import { pillarLinks } from '../trees/links.ts';
import { localFiles } from '../trees/local-files.ts';
import { SERVE_ALL } from '../trees/roots.ts';
import { compileAllSources } from './sources.ts';

export interface PillarParts {
  /** Its `id` is the minion's, and its `pillar_roots` are this machine's. */
  readonly config: MinionConfig;
  readonly grains: Dict;
  readonly functions: FunctionTable;
  readonly log: Logger;
  readonly master?: MinionServices['master'];
}

function unavailable(): never {
  throw new ExecutionError('this cannot be done while pillar is being compiled');
}

/** Compiles a pillar from this machine's own tree: in the master's worker, and on a minion without a master. */
export async function compileLocalPillar(parts: PillarParts, request: PillarRequest): Promise<CompiledPillar> {
  const { functions } = parts;
  const pillarenv =
    request.pillarenv ?? (parts.config.pillarenv_from_saltenv ? request.saltenv : undefined) ?? parts.config.pillarenv;
  const config = withOptions(parts.config, dict({ saltenv: request.saltenv, pillarenv }));
  const secrets = new Secrets();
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
    compilePillar: async () => ({ pillar: dict(), secrets: [], options: dict() }),
    sendEvent: unavailable,
    runningJobs: unavailable,
    queuedJobs: { has: unavailable, withdraw: unavailable },
    refreshGrains: unavailable,
    refreshPillar: unavailable,
    fingerprint: unavailable,
    updateDaemonEnvironment: unavailable,
    refreshAutomation: unavailable,
    runScheduledJob: unavailable,
    moveToMaster: unavailable,
    master: parts.master,
    reportProgress() {},
  };
  // A minion says what its grains are, but not who it is.
  const grains = deepCopy(parts.grains).set('id', config.id);
  const runtime: MinionRuntime = { config, log, functions, services, grains, pillar: dict() };
  const pillar = await compileAllSources(runtime, { saltenv: request.saltenv, pillarenv }).finally(() =>
    endPython(runtime),
  );
  return { pillar, secrets: secrets.list(), options: dict() };
}
