import type { BusEvent, DriftPoint, DriftStatus } from '../server/answers.ts';

/** In the order in which they are shown: what needs attention comes first. */
export const DRIFT_STATUSES = {
  failed: { label: 'Failed', tone: 'bad' },
  drifted: { label: 'Drifted', tone: 'warn' },
  unknown: { label: 'Unknown', tone: 'idle' },
  compliant: { label: 'Compliant', tone: 'good' },
} as const;
export const DRIFT_ORDER = Object.keys(DRIFT_STATUSES) as DriftStatus[];

export const DRIFT_KINDS = {
  failed: { label: 'failed', tone: 'bad' },
  drifted: { label: 'differs', tone: 'warn' },
  undecided: { label: 'undecided', tone: 'idle' },
  always: { label: 'runs every time', tone: 'idle' },
} as const;

export const needsRepair = ({ status }: { status: DriftStatus }): boolean =>
  status === 'drifted' || status === 'failed';

export const isStateReturn = ({ tag, data }: BusEvent): boolean =>
  /^salt\/job\/\d+\/ret\//.test(tag) && [data.fun].flat().some((fun) => String(fun).startsWith('state.'));

/** A highstate can change a record and leave its status as it was, which fires no event of its own. */
export const changesDrift = (event: BusEvent): boolean =>
  event.tag.startsWith('muster/drift/') || event.tag === 'salt/key' || isStateReturn(event);

export interface Period {
  readonly from: number;
  readonly to: number;
  readonly counts: DriftPoint;
}

/** The history since `start`, as periods in which the counts stood still. */
export function periodsOf(points: readonly DriftPoint[], start: number, now: number): Period[] {
  return points
    .map((counts, index) => {
      const next = points[index + 1];
      return { from: Math.max(start, Date.parse(counts.time)), to: next ? Date.parse(next.time) : now, counts };
    })
    .filter(({ from, to }) => to > from);
}
