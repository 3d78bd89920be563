import type { Logger, PluginKind } from '@muster/config';
import { ExecutionError } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';
import { CustomCatalog, customRoot } from '../manifest.ts';
import { revisionOf, whyNoPlugin } from './finding.ts';
import type { PluginTask, Surroundings } from './messages.ts';
import type { PluginProcess } from './process.ts';

/** The daemon or the command on whose behalf returners and engines run. */
export interface PluginHost {
  readonly config: { readonly opts: Surroundings['opts']; readonly custom_module_timeout: number };
  readonly catalog: CustomCatalog;
  readonly log: Logger;
  surroundings(): Surroundings | Promise<Surroundings>;
}

/** For a process that has its own pillar, such as `salt-call`. */
export function hostOfRuntime({ config, log, grains, pillar, services }: MinionRuntime): PluginHost {
  const compiled = { pillar, secrets: services.secrets.list(), options: new Map() };
  const surroundings = () => ({ opts: config.opts, grains, pillar: compiled });
  return { config, log, catalog: new CustomCatalog(customRoot(config)), surroundings };
}

/** An engine may take any time, and a returner `custom_module_timeout`. Nothing starts once the signal has aborted. */
export async function runPlugin(
  host: PluginHost,
  process: PluginProcess,
  task: PluginTask,
  signal?: AbortSignal,
): Promise<void> {
  const { config, catalog } = host;
  const kind: PluginKind = task.settings ? 'engines' : 'returners';
  const lack = whyNoPlugin(kind, task.name, config.opts, catalog);
  if (lack !== undefined) throw new ExecutionError(lack);
  const surroundings = await host.surroundings();
  signal?.throwIfAborted();
  const seconds = kind === 'returners' ? config.custom_module_timeout : undefined;
  await process.perform(task, { surroundings, revision: revisionOf(catalog, kind), seconds });
}
