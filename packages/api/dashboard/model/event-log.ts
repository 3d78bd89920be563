import type { BusEvent } from '../server/answers.ts';

const EVENTS_KEPT = 500;
/** salt-api's word that the stream has missed events, which no filter may hide. */
const GAP_TAG = 'muster/api/gap';

export interface Logged extends BusEvent {
  /** Counts all that have arrived, so that those which are not shown can be counted too. */
  readonly number: number;
}

/** The parts between stars must come in order, anywhere in the tag. */
export function matches({ tag }: BusEvent, filter: string): boolean {
  let from = 0;
  const comesNext = (part: string): boolean => {
    const at = tag.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  };
  return tag === GAP_TAG || filter.split('*').every(comesNext);
}

/** Newest first. It keeps the latest of all, and the latest that match, so that a flood cannot push those out. */
export function withArrivals(log: readonly Logged[], arrivals: readonly BusEvent[], filter: string): Logged[] {
  const last = log[0]?.number ?? 0;
  const numbered = arrivals.map((event, index) => ({ ...event, number: last + index + 1 })).reverse();
  let matching = 0;
  return [...numbered, ...log].filter(
    (event, index) => (matches(event, filter) && matching++ < EVENTS_KEPT) || index < EVENTS_KEPT,
  );
}
