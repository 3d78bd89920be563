// `muster swarm` loads a master with thousands of simulated minions, which use the real protocol but start no job
// processes. The descriptor limit bounds how many fit into one process, so this file divides them into shares.
// `processes.ts` starts a process for each share, and `share.ts` is what that process runs.
import { MusterError } from '@muster/values';

/** Two connections and up to six ZeroMQ sockets, with room for those of ended sessions that are still closing. */
const DESCRIPTORS_PER_MINION = 10;
/** For Node itself. */
const SPARE_DESCRIPTORS = 100;
const MINIONS_PER_PROCESS = 1800;
/** Each is tens of megabytes, so a low limit is better raised than worked around. */
const MAX_PROCESSES = 64;

export interface Member {
  readonly id: string;
  readonly number: number;
  /** Its line of the key file. */
  readonly key: string;
}

/** What one process of a swarm is to run. */
export interface Share {
  readonly folder: string;
  readonly masters: readonly string[];
  readonly masterFinger: string | undefined;
  readonly members: readonly Member[];
}

export interface ShareReport {
  readonly connected: number;
  /** What minions have complained of since the last report. */
  readonly troubles: readonly string[];
  readonly failure?: string;
}

export function processCount(minions: number, wanted: number | undefined, limit: number): number {
  const room = Math.max(0, Math.floor((limit - SPARE_DESCRIPTORS) / DESCRIPTORS_PER_MINION));
  const count = Math.min(wanted ?? Math.ceil(minions / Math.min(room, MINIONS_PER_PROCESS)), MAX_PROCESSES, minions);
  const share = Math.ceil(minions / count);
  if (share <= room) return count;
  const needed = share * DESCRIPTORS_PER_MINION + SPARE_DESCRIPTORS;
  throw new MusterError(
    'LIMIT_EXCEEDED',
    `${share} minions in a process need ${needed} file descriptors, and the limit is ${limit}. ` +
      `Raise it with 'ulimit -n'${count < MAX_PROCESSES ? ', or give more --processes' : ''}.`,
  );
}
