import { AUDIT_PAGE_ROWS } from '../store/audit-table.ts';
import type { AuditHead, AuditTable } from '../store/store.ts';
import { POOL_SHARES } from './entries.ts';

/** What a row takes besides its entry, with its index. */
const ROW_BYTES = 100;
/** SQLite reads every page of a row to delete it. */
const BYTES_PER_STEP = 8 * 1024 * 1024;

const bytesOf = ({ bytes, actor }: AuditHead): number => bytes + actor.length + ROW_BYTES;

export interface AuditRetention {
  readonly before: number;
  readonly maxBytes: number;
}

/** Keeps each pool of the trail within its age and its share. It measures an entry once, and only one master prunes a store. */
export class AuditPruner {
  #bytes = new Map<string, number>();
  #measuredTo = 0;

  constructor(private readonly table: AuditTable) {}

  /** Yields after each short step, with the number of entries that went before their time. */
  async *prune({ before, maxBytes }: AuditRetention): AsyncGenerator<number> {
    try {
      yield* this.#measure();
      for (const [pool, share] of Object.entries(POOL_SHARES)) yield* this.#prunePool(pool, before, share * maxBytes);
    } catch (error) {
      // A removal may or may not have happened.
      [this.#bytes, this.#measuredTo] = [new Map(), 0];
      throw error;
    }
  }

  async *#measure(): AsyncGenerator<number> {
    for (;;) {
      const heads = await this.table.headsAfter(this.#measuredTo);
      for (const head of heads) {
        this.#bytes.set(head.pool, (this.#bytes.get(head.pool) ?? 0) + bytesOf(head));
        this.#measuredTo = head.seq;
      }
      // Not until none is left: a busy master always has one more.
      if (heads.length < AUDIT_PAGE_ROWS) return;
      yield 0;
    }
  }

  async *#prunePool(pool: string, before: number, maxBytes: number): AsyncGenerator<number> {
    for (;;) {
      const held = this.#bytes.get(pool) ?? 0;
      const step = { last: 0, bytes: 0, early: 0 };
      for (const head of await this.table.headsAfter(0, pool)) {
        const isOld = head.at < before;
        const mustGo = isOld || held - step.bytes > maxBytes;
        if (!mustGo || head.seq >= this.#measuredTo || step.bytes >= BYTES_PER_STEP) break;
        step.last = head.seq;
        step.bytes += bytesOf(head);
        step.early += Number(!isOld);
      }
      if (step.last === 0) return;
      await this.table.remove(pool, step.last);
      this.#bytes.set(pool, held - step.bytes);
      yield step.early;
    }
  }
}
