import { type Logger, LossLog, type MasterConfig } from '@muster/config';
import { type Metric, pause } from '@muster/protocol';
import { dict, messageOf } from '@muster/values';
import { AuditPruner } from '../audit/pruner.ts';
import type { Clock } from '../clock.ts';
import { MIN_AGE_MS } from './retention/pruner.ts';
import { ResultReaders } from './retention/readers.ts';
import type { Eviction, Retention, Store } from './store.ts';

const MIB = 1024 * 1024;
const DAY_MS = 86_400_000;
const HISTORY_SECONDS = 90 * 24 * 3600;
const SPARE_MIB = 256;
const MAX_PAUSE_SECONDS = 60;
const PAUSE_BETWEEN_STEPS_MS = 10;
/** A busy master is at its cap for good, and evicts something each minute. */
const WARNING_PAUSE_MS = 10 * 60_000;

function retentionAt(now: number, config: MasterConfig): Retention {
  const before = (seconds: number): number => (seconds > 0 ? now - seconds * 1000 : 0);
  return {
    jobsBefore: before(config.keep_jobs_seconds),
    eventsBefore: before(config.keep_events_seconds),
    historyBefore: before(HISTORY_SECONDS),
    maxBytes: config.job_store_max_mb * MIB,
    spareBytes: SPARE_MIB * MIB,
  };
}

export interface HousekeepingParts {
  readonly store: Store;
  readonly config: MasterConfig;
  readonly clock: Clock;
  readonly log: Logger;
}

/** Keeps the store within its age and size, and says what had to go early. */
export class Housekeeping {
  readonly readers: ResultReaders;
  readonly #evicted = { size: { jobs: 0, events: 0 }, overflow: { jobs: 0, events: 0 } };
  readonly #logs: Record<'size' | 'overflow', LossLog<'jobs' | 'events'>>;

  readonly #audit: AuditPruner;
  readonly #auditLosses: LossLog<'entries'>;

  constructor(private readonly parts: HousekeepingParts) {
    const { store, config, clock, log } = parts;
    const cap = `job_store_max_mb (${config.job_store_max_mb})`;
    this.readers = new ResultReaders(store, clock);
    this.#audit = new AuditPruner(store.audit);
    this.#auditLosses = new LossLog(
      (count) =>
        log.warn(
          `A share of audit_max_mb (${config.audit_max_mb}) is full: ${count('entries')} audit entries were evicted early`,
        ),
      WARNING_PAUSE_MS,
    );
    this.#logs = {
      size: new LossLog(
        (count) =>
          log.warn(`The store is at ${cap}: ${count('jobs')} jobs and ${count('events')} events were evicted early`),
        WARNING_PAUSE_MS,
      ),
      overflow: new LossLog((count) =>
        log.error(
          `The store is ${SPARE_MIB} MiB over ${cap} with what is still needed: ${count('jobs')} jobs that a minion or ` +
            `a caller has yet to finish with, and ${count('events')} events that the reactor or event_return has not seen, were evicted`,
        ),
      ),
    };
  }

  metric(): Metric {
    return {
      name: 'store_evictions_total',
      type: 'counter',
      help: 'Jobs and events removed before their time to keep the store within its size, by whether they were still needed.',
      samples: Object.entries(this.#evicted).flatMap(([cause, counts]) =>
        Object.entries(counts).map(([kind, value]) => ({
          labels: dict({ kind, needed: String(cause === 'overflow') }),
          value,
        })),
      ),
    };
  }

  /** Runs until the signal aborts. */
  async run(afterPruning: () => Promise<void>, signal: AbortSignal): Promise<void> {
    const { store, config, log } = this.parts;
    const intervalMs = Math.min(config.loop_interval, MAX_PAUSE_SECONDS) * 1000;
    void this.readers.keepNoted(signal);
    // Callers that have waited for this master to restart get the time to come back first.
    for (await pause(Math.min(MIN_AGE_MS, intervalMs), signal); !signal.aborted; await pause(intervalMs, signal)) {
      try {
        const removedJobs = await this.#prune(signal);
        // In a cluster, another master may have done the pruning.
        if ((removedJobs > 0 || store.cluster) && !signal.aborted) await afterPruning();
        if ((store.cluster?.isLeader ?? true) && !signal.aborted) await this.#pruneAudit(signal);
      } catch (error) {
        if (!signal.aborted) log.error(`Old jobs and events could not be removed: ${messageOf(error)}`);
      }
    }
    for (const each of [...Object.values(this.#logs), this.#auditLosses]) each.flush();
  }

  async #prune(signal: AbortSignal): Promise<number> {
    const { store, config, clock } = this.parts;
    let removedJobs = 0;
    for await (const eviction of store.prune(retentionAt(clock.wall(), config))) {
      if (eviction) this.#count(eviction);
      removedJobs += eviction?.jobs ?? 0;
      await pause(PAUSE_BETWEEN_STEPS_MS, signal);
      if (signal.aborted) break;
    }
    return removedJobs;
  }

  async #pruneAudit(signal: AbortSignal): Promise<void> {
    const { keep_audit_days: days, audit_max_mb } = this.parts.config;
    const before = days > 0 ? this.parts.clock.wall() - days * DAY_MS : 0;
    for await (const entries of this.#audit.prune({ before, maxBytes: audit_max_mb * MIB })) {
      if (entries > 0) this.#auditLosses.add({ entries });
      await pause(PAUSE_BETWEEN_STEPS_MS, signal);
      if (signal.aborted) break;
    }
  }

  #count({ cause, jobs, events }: Eviction): void {
    if (cause === 'age') return;
    this.#evicted[cause].jobs += jobs;
    this.#evicted[cause].events += events;
    this.#logs[cause].add({ jobs, events });
  }
}
