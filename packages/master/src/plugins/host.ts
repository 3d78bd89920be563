import { join } from 'node:path';
import { engineEntries, isBuiltIntoMaster, type Logger, type MasterConfig } from '@muster/config';
import { CustomCatalog, customRoot, Engines, JobReturners, type PluginHost } from '@muster/custom';
import { dict } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import { announceReturnerError } from '../jobs/returner-errors.ts';
import { ownId, ownOpts } from '../workers/pool.ts';

/** The master's returners and engines see its settings and its machine's grains, and no pillar. */
export function pluginHost(config: MasterConfig, log: Logger): PluginHost {
  const surroundings = { opts: ownOpts(config), pillar: { pillar: dict(), secrets: [], options: dict() } };
  return { config, log, catalog: new CustomCatalog(customRoot(config)), surroundings: () => surroundings };
}

/** For the runners of the master's own schedule. */
export function scheduleReturners(
  plugins: PluginHost,
  parts: { config: MasterConfig; bus: EventBus; log: Logger },
): JobReturners {
  const { config } = parts;
  return new JobReturners(plugins, join(config.cachedir, 'muster/schedule-returners'), (failure) =>
    announceReturnerError(parts, ownId(config), failure),
  );
}

export function startEngines(plugins: PluginHost, config: MasterConfig, signal: AbortSignal): Engines {
  const entries = engineEntries(config.engines).filter(({ module }) => !isBuiltIntoMaster(module));
  return new Engines(plugins, entries, signal);
}
