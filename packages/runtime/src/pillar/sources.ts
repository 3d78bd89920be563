// A pillar is compiled for one minion at a time. `compile.ts` renders the files that the top file gives it. This file
// merges them with each entry of `ext_pillar`, and then has `decrypt.ts` open the keys that `decrypt_pillar` names. A
// part that fails does not stop the others: it is listed under `_errors`, so that nobody takes the pillar for whole.
import { pillarUses, publicOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import type { PillarRequest } from '@muster/protocol';
import { errorsOf } from '@muster/targeting';
import { type Dict, deepCopy, dict, messageOf, type Value } from '@muster/values';
import { borrow } from '../borrowing.ts';
import type { MinionRuntime } from '../context.ts';
import { mergeByStrategy, strategyFor } from '../merging.ts';
import type { PillarReader } from '../plugins.ts';
import { compilePillar } from './compile.ts';
import { decryptPillar } from './decrypt.ts';

/** `pillar_roots` and the entries of `ext_pillar`, merged in order, with the errors of all. */
class PillarSources {
  readonly #errors: string[] = [];
  readonly #opened = new Map<string, PillarReader>();

  constructor(
    private readonly runtime: MinionRuntime,
    private readonly request: PillarRequest,
  ) {}

  async compile(): Promise<Dict> {
    const { config, services } = this.runtime;
    let pillar: Dict;
    if (config.ext_pillar_first) {
      const outside = await this.#withOutside(dict());
      const runtime = { ...this.runtime, pillar: deepCopy(outside) };
      const known = this.#errors.length === 0 ? runtime.pillar : undefined;
      pillar = this.#merge(outside, await this.#tree(runtime, this.request, '', known));
    } else pillar = await this.#withOutside(await this.#tree(this.runtime, this.request));
    if (config.pillar_opts) pillar.set('master', publicOptions(config.opts));
    this.#errors.push(...(await decryptPillar(this.runtime, pillar)));
    if (this.#errors.length > 0) pillar.set('_errors', services.secrets.mask(this.#errors));
    return pillar;
  }

  #merge(base: Dict, update: Dict): Dict {
    const { pillar_source_merging_strategy: strategy, pillar_merge_lists: mergeLists } = this.runtime.config;
    return mergeByStrategy(base, update, strategyFor(strategy, this.runtime.config.renderer), mergeLists);
  }

  /** Errors are taken out, since a merge could replace them. */
  async #tree(runtime: MinionRuntime, request: PillarRequest, origin = '', outside?: Dict): Promise<Dict> {
    const pillar = await compilePillar(runtime, request, outside);
    this.#errors.push(...errorsOf(pillar).map((error) => origin + error));
    pillar.delete('_errors');
    return pillar;
  }

  async #withOutside(base: Dict): Promise<Dict> {
    const { config, log } = this.runtime;
    let pillar = base;
    for (const { name, argument, path } of pillarUses(config.opts)) {
      try {
        pillar = this.#merge(pillar, await this.#outside(name, argument, pillar));
      } catch (error) {
        const message = `The ext_pillar ${name} (entry ${Number(path[1]) + 1}) failed: ${messageOf(error)}`;
        log.error({ minion: config.id }, message);
        this.#errors.push(message.replace(/\n.*/s, ''));
      }
    }
    return pillar;
  }

  async #outside(name: string, argument: Value, pillar: Dict): Promise<Dict> {
    const { runtime, request } = this;
    await borrow(runtime, 'pillar', name);
    const sources = runtime.tables.externalPillars();
    const read =
      this.#opened.get(name) ??
      sources.get(name)?.open({
        runtime,
        request,
        merge: (base, update) => this.#merge(base, update),
        compileTree: (...tree) => this.#tree(...tree),
      });
    if (!read)
      throw new ExecutionError(
        runtime.tables.custom?.problemOf('pillar', name) ??
          'there is no such source. One in _pillar needs saltutil.sync_pillar first',
      );
    this.#opened.set(name, read);
    return read(argument, pillar);
  }
}

export function compileAllSources(runtime: MinionRuntime, request: PillarRequest): Promise<Dict> {
  return new PillarSources(runtime, request).compile();
}
