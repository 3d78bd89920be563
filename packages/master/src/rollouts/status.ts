import { funAndArg, type RolloutStatus, type RolloutSummary, tags } from '@muster/protocol';
import { compareText, dict, type Plain } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import { shownRollout } from '../jobs/masking.ts';
import type { JobRecord, Write } from '../store/store.ts';
import type { Head } from './records.ts';
import type { Standing } from './standing.ts';

/** A rollout at one moment. */
export interface Snapshot {
  readonly job: JobRecord;
  readonly head: Head;
  readonly standing: Standing;
}

export function stateOf({ halt, isEnded, isPaused }: Head): RolloutSummary['state'] {
  if (halt) return 'halted';
  if (isEnded) return 'complete';
  return isPaused ? 'paused' : 'running';
}

/** `starting` have been chosen, and the standing does not know yet. */
export function summaryOf({ job, head, standing }: Snapshot, starting = 0): RolloutSummary {
  const { jid, tgt, tgt_type, user, createdAt } = job;
  return {
    jid,
    fun: funAndArg(job).fun,
    tgt,
    tgt_type,
    user,
    state: stateOf(head),
    ended: head.isEnded ?? false,
    halted: head.halt !== undefined,
    halted_reason: head.halt?.reason,
    halted_detail: head.halt?.detail,
    batch_size: standing.size,
    total: standing.total,
    completed: standing.completed,
    active: standing.inFlight.size + starting,
    pending: standing.waiting.size + standing.spared.size - starting,
    failed: standing.failures.size,
    created: createdAt / 1000,
    last_progress: head.progressAt / 1000,
  };
}

const sorted = (ids: Iterable<string>): string[] => [...ids].sort(compareText);

export function statusOf(snapshot: Snapshot): RolloutStatus {
  const { job, standing } = snapshot;
  return {
    ...summaryOf(snapshot),
    options: shownRollout(job) ?? standing.options,
    changed: sorted(standing.changed),
    unchanged: sorted(standing.unchanged),
    in_flight: sorted(standing.inFlight),
    waiting: sorted(standing.waiting),
    spared: sorted(standing.spared),
    skipped: standing.skipped,
    failures: standing.failures,
  };
}

/** Makes the `salt/batch` events. Those that Salt has carry its keys. */
export class RolloutEvents {
  constructor(private readonly bus: Pick<EventBus, 'event'>) {}

  begun(snapshot: Snapshot): Write {
    const { total, batch_size, created } = summaryOf(snapshot);
    return this.#event(snapshot, 'new', { total_minions: total, batch_size, driver: 'master', created });
  }

  progress(snapshot: Snapshot, started: readonly string[]): Write {
    const { total, completed, active, pending, failed, last_progress } = summaryOf(snapshot, started.length);
    const counts = { total, completed, active, pending, failed };
    return this.#event(snapshot, 'progress', { ...counts, iter: snapshot.head.turns, last_progress, started });
  }

  steered(snapshot: Snapshot, what: 'paused' | 'resumed' | 'stop', by: string): Write {
    return this.#event(snapshot, what, { by, reason: what === 'stop' ? what : undefined });
  }

  complete(snapshot: Snapshot): Write {
    const { total, skipped } = snapshot.standing;
    return this.#event(snapshot, 'complete', {
      ...this.#totals(snapshot),
      total_minions: total,
      skipped: skipped.size,
    });
  }

  halted(snapshot: Snapshot): Write {
    const { head, standing } = snapshot;
    return this.#event(snapshot, 'halted', {
      ...head.halt,
      ...this.#totals(snapshot),
      abandoned_active: sorted(standing.inFlight),
      abandoned_pending: sorted(standing.waiting),
    });
  }

  #totals(snapshot: Snapshot): Record<string, number> {
    const { completed, failed, created, last_progress } = summaryOf(snapshot);
    return { completed, failed, duration: last_progress - created };
  }

  #event(snapshot: Snapshot, what: string, data: Record<string, Plain | undefined>): Write {
    const { jid, fun, tgt, tgt_type, user } = summaryOf(snapshot);
    return this.bus.event(tags.rollout(jid, what), dict({ jid, fun, tgt, tgt_type, user, ...data }));
  }
}
