// A minion asks the master for its pillar, and a worker process compiles it. Compiles wait in a queue that is fair
// between minions. The master also keeps a copy of each minion's last good pillar, with decrypted values masked, so
// that targets can match on it. Whole copies stay in the store, and only a small outline of each is in memory (see
// `copies.ts` and `outline.ts`).
import type { Logger, MasterConfig } from '@muster/config';
import { type CompiledPillar, decode, encode, type PillarRequest, pause, type Requester } from '@muster/protocol';
import { pillarLinks, Roots, SERVE_ALL, topFileOf } from '@muster/trees';
import { type Dict, dict, messageOf, t, type Value } from '@muster/values';
import { POOL_SIZE, type WorkerPool } from '../workers/pool.ts';
import { CompileQueue } from './compile-queue.ts';
import type { PillarCopies } from './copies.ts';
import { PillarAnswer, type PreparedPillar, prepare, preparedPillar } from './prepared.ts';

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

type How = 'perform' | 'performNested';

export interface PillarParts {
  readonly config: MasterConfig;
  readonly workers: WorkerPool;
  readonly log: Logger;
}

export class Pillars {
  /** For a minion's state runs. */
  readonly options: Dict;
  readonly #roots: Roots;
  readonly #queue = new CompileQueue<PreparedPillar>(POOL_SIZE);
  /** Those that wait too. */
  readonly #compiling = new Map<string, Set<Promise<unknown>>>();
  /** Minions that have signed in and are about to fetch their pillar. */
  readonly #arriving = new Set<string>();

  constructor(
    private readonly parts: PillarParts,
    readonly copies: PillarCopies,
  ) {
    const { config, log } = parts;
    this.options = dict(Object.fromEntries(STATE_OPTIONS.map((name) => [name, config[name]])));
    if (config.master_tops.size > 0) this.options.set('has_master_tops', true);
    this.#roots = new Roots(config.pillar_roots, SERVE_ALL, log, pillarLinks(config));
  }

  /** Targets wait for the minion's next compile, once that has begun. */
  expect(id: string): void {
    this.#arriving.add(id);
  }

  isCompiling(id: string): boolean {
    return this.#compiling.has(id);
  }

  /** Waits for the pillars that these minions fetch on arrival. */
  async awaitArrivals(ids: readonly string[], maxWaitMs?: number): Promise<void> {
    const compiles = ids.flatMap((id) => (this.#arriving.has(id) ? [...(this.#compiling.get(id) ?? [])] : []));
    if (compiles.length === 0) return;
    await Promise.race([Promise.allSettled(compiles), ...(maxWaitMs === undefined ? [] : [pause(maxWaitMs)])]);
  }

  /** For the minion itself. */
  async compileFor(asker: Requester, grains: Dict, request: PillarRequest & { held: boolean }): Promise<PillarAnswer> {
    const { id } = asker.who;
    const compileWith = (how: How | undefined) => async (): Promise<PreparedPillar> => {
      const turn = this.copies.nextTurn();
      const prepared = await this.#compile(id, grains, request, how);
      this.copies.remember(id, prepared, turn);
      if (request.held) this.#arriving.delete(id);
      return prepared;
    };
    const compiling = this.#hasSources(request).then((has) =>
      has ? this.#queue.add(asker, encode({ grains, ...request }), compileWith('perform')) : compileWith(undefined)(),
    );
    const compiles = this.#compiling.get(id) ?? new Set();
    this.#compiling.set(id, compiles.add(compiling));
    try {
      return new PillarAnswer(await compiling, this.options);
    } finally {
      if (compiles.delete(compiling) && compiles.size === 0) this.#compiling.delete(id);
    }
  }

  /** For a runner. It does not queue behind the minions, since one of their pillars may be what has called it. */
  async compile(id: string, grains: Dict, request: PillarRequest): Promise<CompiledPillar> {
    const how = (await this.#hasSources(request)) ? 'performNested' : undefined;
    const { pillar, secrets } = await this.#compile(id, grains, { ...request, held: false }, how);
    return { pillar: t.dict.read(decode(pillar)), secrets, options: this.options };
  }

  /** The top file by environment and target, or a list of its errors. */
  top(id: string, grains: Dict, saltenv: string): Promise<Value> {
    return this.parts.workers.performNested({ opts: dict({ id }), pillarTop: { grains, saltenv } });
  }

  /** Without `how` there is nothing to compile, and the pillar is empty. */
  async #compile(
    id: string,
    grains: Dict,
    request: PillarRequest & { held: boolean },
    how: How | undefined,
  ): Promise<PreparedPillar> {
    const { workers, log } = this.parts;
    const withOnly = (pillar: Dict): PreparedPillar =>
      prepare({ pillar, secrets: [], options: this.options }, request.held);
    if (!how) return withOnly(dict());
    try {
      return preparedPillar.read(await workers[how]({ opts: dict({ id }), pillar: { grains, ...request } }));
    } catch (error) {
      log.error({ minion: id }, `A pillar was not compiled: ${messageOf(error)}`);
      return withOnly(dict({ _errors: [`The pillar could not be compiled: ${messageOf(error)}`] }));
    }
  }

  /** A master without pillar never starts a worker. */
  async #hasSources({ pillarenv, saltenv }: PillarRequest): Promise<boolean> {
    const { config } = this.parts;
    if (config.ext_pillar.length > 0 || config.pillar_opts) return true;
    for (const environment of new Set([pillarenv, saltenv, config.pillarenv, 'base', ...this.#roots.environments()])) {
      if (environment !== undefined && (await this.#roots.find(topFileOf(config), environment))) return true;
    }
    return false;
  }
}
