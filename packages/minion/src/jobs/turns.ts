import { totalmem } from 'node:os';
import type { MinionConfig } from '@muster/config';
import { encode, type JobOrder, MESSAGE_LIMITS } from '@muster/protocol';
import { MusterError } from '@muster/values';
import pLimit, { type LimitFunction } from 'p-limit';

/** Twice what the process of a plain job takes. */
const BYTES_PER_PROCESS = 128 * 1024 * 1024;
const [FEWEST_PROCESSES, MOST_PROCESSES] = [4, 32];
const MOST_PILLAR_READERS = 16;
const MOST_WAITING_BYTES = MESSAGE_LIMITS.bytes;
/** What a job takes in memory besides its order. */
const BYTES_PER_JOB = 4096;

/**
 * `process` is for jobs with a process of their own. `urgent` is for those of them that must not wait for the rest,
 * such as one that kills a job. `yielding` is for the checks that must not take a place from them. `pillar` and `quick` run in the daemon.
 */
export type Lane = 'process' | 'urgent' | 'yielding' | 'pillar' | 'quick';

function mostProcesses({ process_count_max: given }: MinionConfig): number {
  if (given !== undefined) return given > 0 ? given : Number.POSITIVE_INFINITY;
  // A control group without a limit gives nothing, or a huge number.
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return Math.max(FEWEST_PROCESSES, Math.min(MOST_PROCESSES, Math.floor(memory / BYTES_PER_PROCESS)));
}

/** Lets a burst of jobs in a few at a time, in the order of their arrival. */
export class Turns {
  readonly #lanes: Partial<Record<Lane, LimitFunction>> = {};
  #waitingBytes = 0;

  constructor(private readonly config: MinionConfig) {}

  /** Holds a place until `work` has ended. */
  async take(lane: Lane, job: JobOrder, work: (hasWaited: boolean) => Promise<void>): Promise<void> {
    if (lane === 'quick') return work(false);
    const limit = this.#limitOf(lane);
    const bytes = limit.activeCount < limit.concurrency ? 0 : encode(job).length + BYTES_PER_JOB;
    if (bytes > 0 && this.#waitingBytes > 0 && this.#waitingBytes + bytes > MOST_WAITING_BYTES) {
      throw new MusterError('LIMIT_EXCEEDED', `${MOST_WAITING_BYTES} bytes of jobs wait for their turn already`);
    }
    this.#waitingBytes += bytes;
    return limit(() => {
      this.#waitingBytes -= bytes;
      return work(bytes > 0);
    });
  }

  /** For a process that an earlier daemon started. */
  occupyUntil(ended: Promise<void>): void {
    void this.#limitOf('process')(() => ended);
  }

  #limitOf(lane: Exclude<Lane, 'quick'>): LimitFunction {
    const places = { urgent: FEWEST_PROCESSES, yielding: 1, pillar: MOST_PILLAR_READERS };
    this.#lanes[lane] ??= pLimit(lane === 'process' ? mostProcesses(this.config) : places[lane]);
    return this.#lanes[lane];
  }
}
