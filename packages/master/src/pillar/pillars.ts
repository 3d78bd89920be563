import type { Logger, MasterConfig } from '@muster/config';
import { Roots, SERVE_ALL, topFileOf } from '@muster/modules';
import { type CompiledPillar, compiledPillar, type PillarRequest } from '@muster/protocol';
import { type Dict, dict, MusterError, messageOf } from '@muster/values';
import type { WorkerPool } from '../workers/pool.ts';
import type { PillarCopies } from './copies.ts';

/** The options of the master that govern how a minion reads the master's state tree. */
const STATE_OPTIONS = [
  'decrypt_pillar',
  'decrypt_pillar_default',
  'decrypt_pillar_delimiter',
  'decrypt_pillar_renderers',
  'default_top',
  'env_order',
  'failhard',
  'file_roots',
  'jinja_env',
  'jinja_lstrip_blocks',
  'jinja_sls_env',
  'jinja_trim_blocks',
  'nodegroups',
  'renderer',
  'state_auto_order',
  'state_top',
  'state_top_saltenv',
  'top_file_merging_strategy',
] as const;

/** So that one minion cannot fill the queue that all share. */
const MAX_COMPILES_PER_MINION = 32;

export interface PillarParts {
  readonly config: MasterConfig;
  readonly workers: WorkerPool;
  readonly log: Logger;
}

/** Each minion's pillar: compiled on request, and remembered for targeting. */
export class Pillars {
  /** For a minion's state runs. */
  readonly options: Dict;
  readonly #roots: Roots;
  readonly #compiling = new Map<string, Set<Promise<unknown>>>();
  /** Minions that have signed in and are about to fetch their pillar. */
  readonly #arriving = new Set<string>();

  constructor(
    private readonly parts: PillarParts,
    readonly copies: PillarCopies,
  ) {
    const { config, log } = parts;
    this.options = dict(Object.fromEntries(STATE_OPTIONS.map((name) => [name, config[name]])));
    this.#roots = new Roots(config.pillar_roots, SERVE_ALL, log);
  }

  /** Targets wait for the minion's next compile, once that has begun. */
  expect(id: string): void {
    this.#arriving.add(id);
  }

  /** Waits for the pillars that these minions fetch on arrival. Says whether there were any. */
  async awaitArrivals(ids: readonly string[]): Promise<boolean> {
    const compiles = ids.flatMap((id) => (this.#arriving.has(id) ? [...(this.#compiling.get(id) ?? [])] : []));
    await Promise.allSettled(compiles);
    return compiles.length > 0;
  }

  /** For the minion itself. */
  async compileFor(
    id: string,
    grains: Dict,
    { held, ...request }: PillarRequest & { held: boolean },
  ): Promise<CompiledPillar> {
    const compiles = this.#compiling.get(id) ?? new Set();
    if (compiles.size >= MAX_COMPILES_PER_MINION) {
      throw new MusterError('LIMIT_EXCEEDED', `This minion has ${compiles.size} pillars being compiled already`);
    }
    const turn = this.copies.nextTurn();
    const compiling = this.compile(id, grains, request).then((compiled) => {
      if (held) {
        this.copies.remember(id, compiled, turn);
        this.#arriving.delete(id);
      }
      return compiled;
    });
    this.#compiling.set(id, compiles.add(compiling));
    try {
      return await compiling;
    } finally {
      compiles.delete(compiling);
      if (compiles.size === 0) this.#compiling.delete(id);
    }
  }

  async compile(id: string, grains: Dict, request: PillarRequest): Promise<CompiledPillar> {
    const { config, workers, log } = this.parts;
    const empty = { pillar: dict(), secrets: [], options: this.options };
    if (config.ext_pillar.length === 0 && !config.pillar_opts && !(await this.#hasTopFile(request))) return empty;
    try {
      const compiled = compiledPillar.read(
        await workers.perform({ opts: dict({ id }), pillar: { grains, ...request } }),
      );
      return { ...compiled, options: this.options };
    } catch (error) {
      log.error({ minion: id }, `A pillar was not compiled: ${messageOf(error)}`);
      return { ...empty, pillar: dict({ _errors: [`The pillar could not be compiled: ${messageOf(error)}`] }) };
    }
  }

  /** A master without pillar never starts a worker. */
  async #hasTopFile({ pillarenv, saltenv }: PillarRequest): Promise<boolean> {
    const { config } = this.parts;
    for (const environment of new Set([pillarenv, saltenv, config.pillarenv, 'base', ...this.#roots.environments()])) {
      if (environment !== undefined && (await this.#roots.find(topFileOf(config), environment))) return true;
    }
    return false;
  }
}
