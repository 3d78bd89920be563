import { withOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import { errorsOf, hasErrors } from '@muster/targeting';
import { type Dict, deepCopy, dict, mergeDeep } from '@muster/values';
import type { MinionRuntime } from './context.ts';
import { decryptPillar } from './pillar/decrypt.ts';

export interface RunRequest {
  readonly saltenv?: string | undefined;
  readonly pillarenv?: string | undefined;
  /** Laid over the compiled pillar. */
  readonly pillar?: Dict | undefined;
  readonly test: boolean;
}

/** `decrypt_pillar` covers `pillar=` too. Only a machine that has the keys can do that, and any other must not go on. */
async function decryptedInline(runtime: MinionRuntime, inline: Dict): Promise<Dict> {
  const copy = deepCopy(inline);
  const errors = await decryptPillar(runtime, copy);
  if (errors.length > 0) throw new ExecutionError(`pillar= cannot be used. ${errors.join('. ')}`);
  return copy;
}

/** The minion as one state run sees it: with a fresh pillar, and the master's say in how states are read. */
export async function runtimeForRun(runtime: MinionRuntime, request: RunRequest): Promise<MinionRuntime> {
  const { config, log, host, tables, services } = runtime;
  const saltenv = request.saltenv ?? config.saltenv;
  if (config.lock_saltenv && saltenv !== config.saltenv) {
    throw new ExecutionError(
      `lock_saltenv keeps this minion to the environment ${config.saltenv ?? 'of its top file'}`,
    );
  }
  const pillarenv = request.pillarenv ?? (config.pillarenv_from_saltenv ? saltenv : undefined) ?? config.pillarenv;
  const compiled = await services.data.compilePillar({ saltenv, pillarenv });
  const failhard = config.failhard || compiled.options.get('failhard') === true;
  const own = dict({ saltenv, pillarenv, failhard, test: request.test });
  const runConfig = withOptions(config, new Map([...compiled.options, ...own]));
  const inline = request.pillar && (await decryptedInline({ ...runtime, config: runConfig }, request.pillar));
  const withInline = (pillar: Dict): Dict =>
    inline ? mergeDeep(pillar, inline, { mergeLists: config.pillar_merge_lists }) : pillar;
  let pillar = withInline(compiled.pillar);
  return {
    config: runConfig,
    log,
    host,
    tables,
    observations: new Map(),
    services: {
      ...services,
      data: {
        ...services.data,
        async refreshPillar() {
          await services.data.refreshPillar();
          const fresh = (await services.data.compilePillar({ saltenv, pillarenv })).pillar;
          if (!hasErrors(fresh) || hasErrors(pillar)) pillar = withInline(fresh);
          return errorsOf(fresh);
        },
      },
    },
    get grains() {
      return runtime.grains;
    },
    get pillar() {
      return pillar;
    },
  };
}
