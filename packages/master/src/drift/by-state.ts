// Groups a fleet's records by state, and each state's minions by how they differ. The grouping needs only the marks.
// Names and changes are then read from one minion of each group that is shown.
import { setImmediate as yieldToLoop } from 'node:timers/promises';
import { DRIFT_KINDS, type DriftKind } from '@muster/protocol';
import { compareText, type Dict, dict, type Plain, str, weigh } from '@muster/values';
import { digestOf, forEachMark, type Head, type Mark, stateReader, TRIMMED, timeOf } from './record.ts';
import {
  type Counts,
  countsOf,
  idsOf,
  perStatus,
  type ReadingParts,
  recordsOf,
  type Selection,
  type Standing,
  standingOf,
} from './standings.ts';

const LIMITS = {
  states: 1000,
  variants: 3,
  variantsOfOneState: 100,
  /** Shared out among the states. */
  ids: 100_000,
  changesBytes: 16 * 1024 * 1024,
};
const MARKS_PER_TURN = 100_000;

/** The minions on which one state is listed, each with the digest of what is listed. */
interface Group {
  readonly kind: DriftKind;
  readonly key: number;
  readonly minions: string[];
  readonly digests: number[];
  since: number;
}

interface Variant {
  readonly digest: number;
  readonly minions: string[];
  state?: Dict;
}

class Groups {
  readonly #byKey = new Map(DRIFT_KINDS.map((kind) => [kind, new Map<number, Group>()]));
  /** The groups of the last record by position. The next one often lists the same states, and a lookup costs far more. */
  readonly #recent: Group[] = [];

  get all(): Group[] {
    return [...this.#byKey.values()].flatMap((ofKind) => [...ofKind.values()]);
  }

  add(id: string, index: number, kind: DriftKind, { key, variant, since }: Mark): void {
    const recent = this.#recent[index];
    const group = recent?.key === key && recent.kind === kind ? recent : this.#groupOf(kind, key);
    this.#recent[index] = group;
    group.minions.push(id);
    group.digests.push(variant);
    group.since = Math.min(group.since, since);
  }

  #groupOf(kind: DriftKind, key: number): Group {
    const ofKind = this.#byKey.get(kind) as Map<number, Group>;
    const known = ofKind.get(key);
    if (known) return known;
    const group = { kind, key, minions: [], digests: [], since: Number.POSITIVE_INFINITY };
    ofKind.set(key, group);
    return group;
  }
}

async function gather(parts: ReadingParts, selection: Selection, wantedKey: number | undefined) {
  const groups = new Groups();
  const standings = new Map<string, Standing>();
  for await (const page of recordsOf(parts, selection.minions, ['marks'])) {
    for (const [id, { head, marks }] of page) {
      const standing = standingOf(parts, selection, id, head);
      standings.set(id, standing);
      // What an outdated record lists may no longer be so.
      if (standing.status !== head.found || selection.unknown?.has(id)) continue;
      forEachMark(head, marks, (mark, kind, index) => {
        if ((wantedKey ?? mark.key) === mark.key) groups.add(id, index, kind, mark);
      });
    }
  }
  return {
    groups: groups.all,
    standings: idsOf(selection).map((id) => standings.get(id) ?? standingOf(parts, selection, id, undefined)),
  };
}

/** The most common ones, and how many there are in all. Sorting finds the repeats several times faster than a map does. */
function variantsOf({ minions, digests }: Group, most: number): { variants: Variant[]; count: number } {
  const sorted = new Float64Array(digests).sort();
  const repeated = new Map<number, number>();
  let count = 0;
  for (let start = 0, end = 0; start < sorted.length; start = end, count++) {
    while (end < sorted.length && sorted[end] === sorted[start]) end++;
    if (end - start > 1) repeated.set(sorted[start] as number, end - start);
  }
  const variants = [...repeated]
    .sort(([, a], [, b]) => b - a)
    .slice(0, most)
    .map(([digest]) => ({ digest, minions: minions.filter((_, at) => digests[at] === digest) }));
  // Of those that only one minion has, the first are taken, so that few records have to be read for all states.
  for (let at = 0; variants.length < Math.min(most, count); at++) {
    const digest = digests[at] as number;
    if (!repeated.has(digest)) variants.push({ digest, minions: minions.slice(at, at + 1) });
  }
  return { variants, count };
}

/** Gives each variant its state. If the record of its first minion has changed meanwhile, the next one is asked. */
async function readStates(
  parts: ReadingParts,
  variants: readonly Variant[],
  heads: ReadonlyMap<string, Head | undefined>,
): Promise<void> {
  let [unread, bytes] = [variants, 0];
  for (let attempt = 0; unread.length > 0; attempt++) {
    const wanted = new Map(unread.map((variant) => [variant.digest, variant]));
    const ids = new Set(unread.flatMap(({ minions }) => minions[attempt] ?? []));
    for await (const page of recordsOf(parts, [...ids], ['marks', 'states'], (id) => heads.get(id)?.bytes ?? 0)) {
      for (const { head, marks, states } of page.values()) {
        const stateAt = stateReader(states);
        forEachMark(head, marks, (mark, _kind, index) => {
          const variant = wanted.get(mark.variant);
          if (!variant || variant.state) return;
          variant.state = stateAt(index);
          bytes += weigh(variant.state);
          if (bytes > LIMITS.changesBytes) variant.state.set('changes', TRIMMED);
        });
      }
    }
    unread = unread.filter(({ state, minions }) => !state && attempt + 1 < minions.length);
  }
}

function stateEntry(
  group: Group,
  { variants, count }: ReturnType<typeof variantsOf>,
  mostIds: number,
): Dict | undefined {
  const read = variants.flatMap(({ state, minions }) => (state ? [{ state, minions }] : []));
  const first = read[0]?.state;
  if (!first) return undefined;
  const pick = (state: Dict, ...names: string[]) => Object.fromEntries(names.map((name) => [name, state.get(name)]));
  const listed = (ids: string[]) => ({ count: ids.length, minions: ids.slice(0, mostIds) });
  const isAlways = group.kind === 'always';
  return dict({
    ...pick(first, 'key', 'id', 'name', 'function', 'sls'),
    kind: group.kind,
    ...listed(group.minions),
    since: isAlways ? undefined : timeOf(group.since),
    variant_count: isAlways ? 0 : count,
    variants: isAlways
      ? []
      : read.map(({ state, minions }) => ({ ...listed(minions), ...pick(state, 'result', 'comment', 'changes') })),
  });
}

function reasonsOf(standings: readonly Standing[]): Plain[] {
  const groups = new Map<string, { status: string; reason: string; minions: string[] }>();
  for (const { id, status, reason } of standings) {
    if (reason === undefined) continue;
    const group = groups.get(`${status} ${reason}`) ?? { status, reason, minions: [] };
    groups.set(`${status} ${reason}`, group);
    group.minions.push(id);
  }
  return [...groups.values()].sort((a, b) => b.minions.length - a.minions.length);
}

/** With `key`, it gives only that state, and more of its variants. */
export async function reportByState(
  parts: ReadingParts,
  selection: Selection,
  key?: string,
): Promise<{ report: Dict; counts: Counts }> {
  const { groups, standings } = await gather(parts, selection, key === undefined ? undefined : digestOf(key));
  const common =
    groups.length > LIMITS.states
      ? groups.toSorted((a, b) => b.minions.length - a.minions.length).slice(0, LIMITS.states)
      : groups;
  const most = key === undefined ? LIMITS.variants : LIMITS.variantsOfOneState;
  const shown: [Group, ReturnType<typeof variantsOf>][] = [];
  let marks = 0;
  for (const group of common) {
    shown.push([group, variantsOf(group, group.kind === 'always' ? 1 : most)]);
    marks += group.minions.length;
    if (marks < MARKS_PER_TURN) continue;
    marks = 0;
    await yieldToLoop();
  }
  const heads = new Map(standings.map(({ id, head }) => [id, head]));
  await readStates(
    parts,
    shown.flatMap(([, { variants }]) => variants),
    heads,
  );

  const fitsWhole = common.reduce((sum, { minions }) => sum + minions.length, 0) <= LIMITS.ids;
  const mostIds = fitsWhole ? LIMITS.ids : Math.floor(LIMITS.ids / common.length);
  const states = shown
    .flatMap(([group, variants]) => {
      const entry = stateEntry(group, variants, mostIds);
      return entry
        ? [
            {
              entry,
              rank: DRIFT_KINDS.indexOf(group.kind),
              size: group.minions.length,
              key: str(entry.get('key') ?? ''),
            },
          ]
        : [];
    })
    .sort((a, b) => a.rank - b.rank || b.size - a.size || compareText(a.key, b.key));
  const counts = countsOf(standings);
  const report = dict({
    counts,
    minions: perStatus((status) => standings.filter((each) => each.status === status).map(({ id }) => id)),
    states: states.map(({ entry }) => entry),
    reasons: reasonsOf(standings),
    omitted: groups.length - common.length,
  });
  return { report, counts };
}
