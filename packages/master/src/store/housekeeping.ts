import type { Logger, MasterConfig } from '@muster/config';
import { pause } from '@muster/protocol';
import { messageOf } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { Retention, Store } from './store.ts';

const HISTORY_SECONDS = 90 * 24 * 3600;
const MAX_PAUSE_SECONDS = 60;
const PAUSE_BETWEEN_BATCHES_MS = 20;

function retentionAt(now: number, config: MasterConfig): Retention {
  const before = (seconds: number): number => (seconds > 0 ? now - seconds * 1000 : 0);
  return {
    jobsBefore: before(config.keep_jobs_seconds),
    eventsBefore: before(config.keep_events_seconds),
    historyBefore: before(HISTORY_SECONDS),
    maxBytes: config.job_store_max_mb * 1024 * 1024,
  };
}

export interface Housekeeping {
  readonly store: Store;
  readonly config: MasterConfig;
  readonly clock: Clock;
  readonly log: Logger;
  afterPruning(): Promise<void>;
}

/** Keeps the store within its age and size, in short batches, until the signal aborts. */
export async function keepStoreBounded(parts: Housekeeping, signal: AbortSignal): Promise<void> {
  const { store, config, clock, log } = parts;
  while (!signal.aborted) {
    try {
      let batches = 0;
      for (; !signal.aborted && (await store.prune(retentionAt(clock.wall(), config))); batches++) {
        await pause(PAUSE_BETWEEN_BATCHES_MS, signal);
      }
      // In a cluster, another master may have done the pruning.
      if ((batches > 0 || store.cluster) && !signal.aborted) await parts.afterPruning();
    } catch (error) {
      if (!signal.aborted) log.error(`Old jobs and events could not be removed: ${messageOf(error)}`);
    }
    await pause(Math.min(config.loop_interval, MAX_PAUSE_SECONDS) * 1000, signal);
  }
}
