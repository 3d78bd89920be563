import type { MasterConfig } from '@muster/config';
import { encode, type Requester } from '@muster/protocol';
import { type Dict, dict, t } from '@muster/values';
import { CompileQueue } from '../pillar/compile-queue.ts';
import { POOL_SIZE, type WorkerPool } from '../workers/pool.ts';

/** Has a worker ask the sources of `master_tops`. Minions take turns, as they do for their pillars. */
export class MasterTops {
  readonly #queue = new CompileQueue<Dict>(POOL_SIZE);

  constructor(
    private readonly config: Pick<MasterConfig, 'master_tops'>,
    private readonly workers: WorkerPool,
  ) {}

  async match(asker: Requester, grains: Dict): Promise<Dict> {
    if (this.config.master_tops.size === 0) return dict();
    const task = { opts: dict({ id: asker.who.id }), tops: { grains } };
    return this.#queue.add(asker, encode(grains), async () => t.dict.read(await this.workers.perform(task)));
  }
}
