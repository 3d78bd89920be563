import type { Logger, MasterConfig } from '@muster/config';
import { Roots, SERVE_ALL, Secrets, topFileOf } from '@muster/modules';
import { type CompiledPillar, compiledPillar, decode, encode, type PillarRequest } from '@muster/protocol';
import { type Dict, dict, MusterError, messageOf, t } from '@muster/values';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Store } from '../store/store.ts';
import type { WorkerPool } from '../workers/pool.ts';

/** The options of the master that govern how a minion reads the master's state tree. */
const STATE_OPTIONS = [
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
  readonly store: Store;
  readonly keyRing: KeyRing;
  readonly workers: WorkerPool;
  readonly log: Logger;
}

/** Each minion's pillar: compiled on request, and remembered for targeting with its decrypted values hidden. */
export class Pillars {
  /** For a minion's state runs. */
  readonly options: Dict;
  readonly #roots: Roots;
  readonly #compiling = new Map<string, Set<Promise<unknown>>>();

  /** `remembered` stays in msgpack, which is a fraction of the size. */
  constructor(
    private readonly parts: PillarParts,
    private readonly remembered: Map<string, Uint8Array>,
  ) {
    const { config, keyRing, log } = parts;
    this.options = dict(Object.fromEntries(STATE_OPTIONS.map((name) => [name, config[name]])));
    this.#roots = new Roots(config.pillar_roots, SERVE_ALL, log);
    keyRing.onChange((id) => remembered.delete(id));
  }

  has(id: string): boolean {
    return this.remembered.has(id) || this.#compiling.has(id);
  }

  cached(id: string): Dict {
    const bytes = this.remembered.get(id);
    return bytes ? t.dict.read(decode(bytes)) : dict();
  }

  /** What a master has stored, perhaps another. */
  learn(id: string, pillar: Uint8Array | undefined): void {
    if (pillar) this.remembered.set(id, Uint8Array.from(pillar));
    else this.remembered.delete(id);
  }

  /** Waits for the pillars that are being compiled and have no earlier version. Says whether there were any. */
  async awaitFirstCompiles(): Promise<boolean> {
    const firsts = [...this.#compiling].flatMap(([id, compiles]) => (this.remembered.has(id) ? [] : [...compiles]));
    await Promise.allSettled(firsts);
    return firsts.length > 0;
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
    const compiling = this.compile(id, grains, request).then((compiled) => {
      if (held) this.#remember(id, compiled);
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
    if (config.ext_pillar.length === 0 && !(await this.#hasTopFile(request))) return empty;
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

  #remember(id: string, { pillar, secrets }: CompiledPillar): void {
    // A copy, since the encoder's buffer is shared with other messages.
    const bytes = Uint8Array.from(encode(new Secrets(secrets).mask(pillar)));
    const known = this.remembered.get(id);
    if (!this.parts.keyRing.isAccepted(id) || (known && Buffer.compare(known, bytes) === 0)) return;
    this.remembered.set(id, bytes);
    this.parts.store.record([{ op: 'pillar', id, pillar: bytes }]);
  }
}
