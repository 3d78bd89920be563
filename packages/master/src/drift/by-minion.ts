import type { DriftKind } from '@muster/protocol';
import { type Dict, dict, type Value } from '@muster/values';
import type { DriftRow } from '../store/store.ts';
import { forEachMark, stateReader, storedStates, timeOf } from './record.ts';
import { type ReadingParts, recordsOf, type Selection, type Standing, standingOf, standingsOf } from './standings.ts';

/** As `weigh` counts, which keeps a report within the limits of one message. It is about 50,000 states with short diffs. */
const MAX_REPORT_BYTES = 40 * 1024 * 1024;

type Contents = Pick<DriftRow, 'marks' | 'states'>;

function summaryOf({ status, since, reason, head }: Standing): Dict {
  if (!head) return dict({ status, since: null, checked: null, reason });
  return dict({
    status,
    since: since === undefined ? null : timeOf(since),
    checked: timeOf(head.checked),
    jid: head.jid,
    dry_run: head.dry,
    reason,
    last_status: status === head.found ? undefined : head.found,
  });
}

/** `decoded` has the states by their digests, since many minions differ alike. */
function listsOf({ head }: Standing, row: Contents | undefined, decoded: Map<number, Dict>): [string, Value][] {
  const [differences, undecided, always]: [Dict[], Dict[], Dict[]] = [[], [], []];
  const lists: Record<DriftKind, Dict[]> = { failed: differences, drifted: differences, undecided, always };
  if (head && row) {
    const stateAt = stateReader(row.states);
    let last = { since: 0, time: '' };
    forEachMark(head, row.marks, ({ variant, since }, kind, index) => {
      const state = decoded.get(variant) ?? stateAt(index);
      decoded.set(variant, state);
      if (since !== last.since) last = { since, time: timeOf(since) };
      lists[kind].push(kind === 'always' ? state : new Map(state).set('since', last.time));
    });
  }
  const omitted = head ? head.omitted + (row ? 0 : storedStates(head)) : 0;
  const fields: [string, Value][] = [
    ['differences', differences],
    ['always', always],
  ];
  if (undecided.length > 0) fields.push(['undecided', undecided]);
  if (omitted > 0) fields.push(['omitted', omitted]);
  return fields;
}

/** The smallest records first, so that as many minions as possible have their states listed. */
function withinReportLimit(standings: readonly Standing[]): Map<string, number> {
  const sizes = standings
    .map(({ id, head }): [string, number] => [id, head?.bytes ?? 0])
    .filter(([, size]) => size > 0);
  let total = 0;
  return new Map(
    sizes
      .sort(([, a], [, b]) => a - b)
      .filter(([, size]) => {
        total += size;
        return total <= MAX_REPORT_BYTES;
      }),
  );
}

/** Each minion's status with its states. */
export async function reportByMinion(parts: ReadingParts, selection: Selection): Promise<Map<string, Dict>> {
  const decoded = new Map<number, Dict>();
  const entryOf = (standing: Standing, row?: Contents): Dict =>
    new Map([...summaryOf(standing), ...listsOf(standing, row, decoded)]);
  const standings = await standingsOf(parts, selection);
  const sizes = withinReportLimit(standings);
  const listed = new Map<string, Dict>();
  for await (const page of recordsOf(parts, [...sizes.keys()], ['marks', 'states'], (id) => sizes.get(id) ?? 0)) {
    // The record may be newer than the head that was read before.
    for (const [id, row] of page) listed.set(id, entryOf(standingOf(parts, selection, id, row.head), row));
  }
  return new Map(standings.map((standing) => [standing.id, listed.get(standing.id) ?? entryOf(standing)]));
}

/** Each minion's status with the numbers of its states. */
export async function overviewByMinion(parts: ReadingParts, selection: Selection): Promise<Map<string, Dict>> {
  const entryOf = (standing: Standing): Dict => {
    const [failed = 0, drifted = 0, undecided = 0, always = 0] = standing.head?.counts ?? [];
    return summaryOf(standing).set('counts', dict({ failed, drifted, undecided, always }));
  };
  return new Map((await standingsOf(parts, selection)).map((standing) => [standing.id, entryOf(standing)]));
}
