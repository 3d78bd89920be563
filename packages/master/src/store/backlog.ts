import { weigh } from '@muster/values';
import type { SharedWrite } from './postgres/writes.ts';

export const BACKLOG_LIMITS = {
  /** While the disk refuses, lone events are dropped past this, to leave room for presence and the results of runners. */
  eventBytes: 64 * 1024 * 1024,
  bytes: 256 * 1024 * 1024,
};

export interface Entry<Write> {
  readonly writes: readonly Write[];
  /** Absent when nobody waits, and the writes are tried again instead. */
  readonly waiter?: { resolve(): void; reject(error: Error): void };
  readonly bytes?: number;
}

/** For a write that makes any earlier one on its subject pointless. */
function subjectOf(write: SharedWrite): string | undefined {
  switch (write.op) {
    case 'asHolder':
      return subjectOf(write.write);
    case 'minion':
    case 'pillar':
    case 'forgetMinion':
      return `${write.op} ${write.id}`;
    case 'mark':
      return `mark ${write.name}`;
    case 'progress':
      return `progress ${write.jid} ${write.id}`;
    default:
      return undefined;
  }
}

/**
 * The writes that wait for the next commit, in order. Those that someone waits for are bounded where they come in. Of the
 * others, only the latest is kept on a subject such as a minion's grains, and the rest are bounded in bytes.
 */
export class Backlog<Write extends SharedWrite> {
  readonly entries = new Set<Entry<Write>>();
  readonly #bySubject = new Map<string, Entry<Write>>();
  #bytes = 0;

  /** Gives false if there is no room for them. */
  record(writes: readonly Write[], maxBytes: number): boolean {
    const bytes = this.#subjectOf(writes) === undefined ? weigh(writes) : 0;
    if (bytes > 0 && this.#bytes > 0 && this.#bytes + bytes > maxBytes) return false;
    this.add({ writes, bytes });
    return true;
  }

  add(entry: Entry<Write>): void {
    this.entries.add(entry);
    this.#bytes += entry.bytes ?? 0;
    const subject = entry.waiter ? undefined : this.#subjectOf(entry.writes);
    if (subject === undefined) return;
    const earlier = this.#bySubject.get(subject);
    if (earlier) this.entries.delete(earlier);
    this.#bySubject.set(subject, entry);
  }

  #subjectOf([first, second]: readonly Write[]): string | undefined {
    return first && !second ? subjectOf(first) : undefined;
  }
}
