// Makes the updates of drift records. The store runs an update inside the transaction that stores the return, and only
// if that return is the first copy. So a record is current as soon as the return can be read, at every master.
import { type DriftStatus, type JobReturn, secondOf, tags } from '@muster/protocol';
import type { Plain, Value } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { EventBus } from '../events/bus.ts';
import type { DriftUpdate, JobRecord, NewEvent } from '../store/store.ts';
import { findingsOf } from './findings.ts';
import {
  cutText,
  decodeHead,
  decodeMarks,
  decodeState,
  type Entry,
  encodeHead,
  encodeMarks,
  encodeStates,
  entriesOf,
  type Head,
  type Mark,
  reasonOf,
  sinceOf,
  sizesOf,
  statusAt,
  timeOf,
} from './record.ts';
import { withUnmended } from './unmended.ts';

const STATES_PER_EVENT = 50;
/** Masters read the database's clock a little differently. */
const CLOCK_SLACK_MS = 1000;

export type Returned = Pick<JobReturn, 'result' | 'interrupted' | 'state_runs'> & {
  /** For a job that the master learned of only from its return: the id that it had on the minion. */
  readonly ownJid?: string | undefined;
};

export interface RecorderParts {
  readonly bus: Pick<EventBus, 'event' | 'withCause'>;
  readonly clock: Pick<Clock, 'wall'>;
  readonly maxAgeMs: number;
}

function statusOf(entries: readonly Entry[], error: string | undefined): DriftStatus {
  const has = (kind: string): boolean => entries.some((entry) => entry.kind === kind);
  if (error !== undefined || has('failed')) return 'failed';
  if (has('drifted')) return 'drifted';
  return has('undecided') ? 'unknown' : 'compliant';
}

/** The minion's word for when the run ended, within what the master knows: not before the job, and not after now. */
function checkedAt(job: JobRecord, ownJid: string | undefined, ended: number | undefined, now: number): number {
  if (ownJid !== undefined)
    return Math.min(now, Math.max(0, ended ?? (secondOf(ownJid) + Number(ownJid.slice(14)) / 1000 || now)));
  // A job that waits for its minion may have run long after it was made.
  return Math.min(now, Math.max(job.createdAt, ended ?? (job.held || job.rollout ? now : 0)));
}

/** Either clock may have been set back, so a run counts as the older one only if neither says otherwise. */
function isOlder(run: Pick<Head, 'checked' | 'ended'>, record: Head, now: number): boolean {
  if (run.ended !== undefined && record.ended !== undefined && run.ended >= record.ended) return false;
  return run.checked < record.checked && record.checked < now + CLOCK_SLACK_MS;
}

function namesOf(entries: readonly Entry[]): Plain[] {
  return entries
    .filter(({ kind }) => kind === 'failed' || kind === 'drifted')
    .slice(0, STATES_PER_EVENT)
    .map(({ encoded }) => decodeState(encoded))
    .map((fields) => ({ id: fields.get('id'), name: fields.get('name'), function: fields.get('function') }));
}

/** A tree that does not render says nothing about a state, which therefore keeps its time for the next run. */
function marksOf(entries: readonly Entry[], earlier: readonly Mark[], { checked, error }: Head): Mark[] {
  const times = new Map(earlier.map(({ key, since }) => [key, since]));
  const marks = entries.map(({ kind, key, variant }) => ({
    key,
    variant,
    since: kind === 'always' ? 0 : times.get(key) || checked,
  }));
  return error === undefined ? marks : [...marks, ...earlier.slice(marks.length)];
}

export class DriftRecorder {
  constructor(private readonly parts: RecorderParts) {}

  /** Nothing, unless the return is that of a whole highstate. `shown` is its masked form. */
  updateFor(id: string, job: JobRecord, returned: Returned, shown: Value): DriftUpdate | undefined {
    const findings = findingsOf(job, returned, shown);
    if (!findings) return undefined;
    const { dry, ended } = findings.run;
    const now = this.parts.clock.wall();
    const checked = checkedAt(job, returned.ownJid, ended, now);
    const listed = entriesOf(findings.states);
    const error = findings.error && cutText(findings.error);
    const run = { checked, ended, jid: job.jid, dry, error, omitted: findings.states.length - listed.length };
    return {
      id,
      revise: (row) => {
        const before = row && decodeHead(row.head);
        if (before && isOlder(run, before, now)) return undefined;
        const { entries, unmended } = withUnmended(run, listed, before && { ...row, unmended: before.unmended });
        const found = statusOf(entries, error);
        const announced = statusAt({ found, checked }, now, this.parts.maxAgeMs);
        const since = before?.announced === announced ? before.since : checked;
        const head = { ...run, ...sizesOf(entries), unmended, found, announced, since };
        const marks = marksOf(entries, before ? decodeMarks(row.marks) : [], head);
        return {
          head: encodeHead(head),
          contents: { marks: encodeMarks(marks), states: encodeStates(entries) },
          events: this.#events(id, head, before?.announced ?? 'unknown', entries, job.cause),
        };
      },
    };
  }

  /** For a record that has grown too old, or that a longer `drift_max_age` has made good again. */
  ageingOf(id: string): DriftUpdate {
    const { clock, maxAgeMs } = this.parts;
    return {
      id,
      revise: (row) => {
        const before = row && decodeHead(row.head);
        if (!before) return undefined;
        const announced = statusAt(before, clock.wall(), maxAgeMs);
        if (announced === before.announced) return undefined;
        const head = { ...before, announced, since: sinceOf(before, announced, maxAgeMs) };
        return { head: encodeHead(head), events: this.#events(id, head, before.announced, []) };
      },
    };
  }

  #events(id: string, head: Head, previous: DriftStatus, entries: readonly Entry[], cause?: string): NewEvent[] {
    const { bus } = this.parts;
    const { announced: status, checked, jid, dry } = head;
    if (status === previous) return [];
    const data = {
      id,
      status,
      previous,
      checked: timeOf(checked),
      jid,
      dry_run: dry,
      states: namesOf(entries),
      reason: reasonOf(head, status),
    };
    return bus.withCause(bus.event(tags.drift(id, status), data), cause).filter((write) => write.op === 'event');
  }
}
