import type { Judge, Minion, PillarTerm, Verdict } from '@muster/targeting';
import type { Dict } from '@muster/values';
import type { Copy, PillarCopies } from './pillar/copies.ts';
import type { VerdictCache } from './pillar/verdicts.ts';
import type { TakeTurn } from './time-share.ts';

/** How much is read from the store at once. */
const PAGE_BYTES = 2 * 1024 * 1024;
/** Minions whose data changes even more often than this keep their last verdict, which they check themselves. */
const MAX_PASSES = 3;

export interface MatchingParts {
  readonly judge: Judge;
  readonly copies: PillarCopies;
  readonly cache: VerdictCache;
  readonly takeTurn: TakeTurn;
  readonly isExactOnPillar: boolean | undefined;
  grainsOf(id: string): Dict | undefined;
}

/** One minion's verdict, and the data that it rests on. */
interface Case {
  readonly id: string;
  verdict: Verdict;
  grains?: Dict | undefined;
  copy?: Copy | undefined;
  readsPillar?: boolean;
  /** The terms that its outline could not decide. */
  unread?: PillarTerm[] | undefined;
  /** What they gave on the whole copy, which the cache need not keep. */
  found?: Map<PillarTerm, Verdict> | undefined;
}

/**
 * Matches one target against many minions, in turns. A term that needs a whole pillar counts as unknown at first,
 * and the pillar is read from the store only if the other terms then leave the verdict open.
 */
export class Matching {
  readonly #cases: Case[];

  constructor(
    private readonly parts: MatchingParts,
    ids: readonly string[],
  ) {
    this.#cases = ids.map((id) => ({ id, verdict: undefined }));
  }

  idsWith(verdict: Verdict): string[] {
    return this.#cases.filter((each) => each.verdict === verdict).map(({ id }) => id);
  }

  /** `beforeEnd` is given the minions whose pillar was asked for. Whatever changes until it resolves is matched again. */
  async run(beforeEnd?: (ids: string[]) => Promise<void>): Promise<void> {
    const { judge, copies, grainsOf } = this.parts;
    await this.#pass(this.#cases);
    if (!judge.changeable) return;
    await beforeEnd?.(this.#cases.filter(({ readsPillar }) => readsPillar).map(({ id }) => id));
    for (let passes = 1; passes < MAX_PASSES; passes++) {
      await this.#pass(
        this.#cases.filter(
          ({ id, grains, copy, readsPillar }) =>
            grains !== grainsOf(id) || (readsPillar && copy !== copies.current(id)),
        ),
      );
    }
  }

  async #pass(cases: readonly Case[]): Promise<void> {
    for (let start = 0; start < cases.length; ) {
      const end = await this.parts.takeTurn((isOver) => this.#matchSome(cases, start, isOver));
      const open = cases.slice(start, end).filter(isOpen);
      if (open.length > 0) {
        await this.#readWhole(open);
        await this.#pass(open);
      }
      start = end;
    }
  }

  /** Gives the index at which it stopped: when the turn was over, or a page of copies was wanted. */
  #matchSome(cases: readonly Case[], start: number, isOver: () => boolean): number {
    const { judge, copies, cache, grainsOf, isExactOnPillar } = this.parts;
    let [index, wantedBytes] = [start, 0];
    cache.during((verdictsOf) => {
      let current: Case;
      const verdictOnPillar = (term: PillarTerm): Verdict => {
        if (!current.found) [current.readsPillar, current.copy] = [true, copies.current(current.id)];
        const verdict = current.copy && verdictsOf(term).byOutline(term, current.copy);
        if (verdict !== 'unread') return verdict;
        if (current.found) return current.found.get(term);
        current.unread ??= [];
        current.unread.push(term);
        return undefined;
      };
      const next = (): Minion | undefined => {
        if (index >= cases.length || (index > start && (wantedBytes >= PAGE_BYTES || isOver()))) return undefined;
        current = cases[index] as Case;
        [current.grains, current.unread] = [grainsOf(current.id), undefined];
        return { id: current.id, grains: current.grains, pillar: undefined, isExactOnPillar, verdictOnPillar };
      };
      judge.matchSome(next, (verdict) => {
        current.verdict = verdict;
        index++;
        current.found = undefined;
        if (isOpen(current)) wantedBytes += current.copy?.size ?? 0;
      });
    });
    return index;
  }

  async #readWhole(cases: readonly Case[]): Promise<void> {
    const { judge, copies, cache, takeTurn } = this.parts;
    const limited = judge.limited.bind(judge);
    const open = await takeTurn(() => copies.fetch(cases.map(({ id }) => id)));
    for (const each of cases) {
      const whole = await takeTurn(() => open(each.id));
      each.found = new Map();
      // A copy that has replaced the one that was matched may need other terms, and is left to the next pass.
      if (!whole || whole.copy !== each.copy) continue;
      for (const term of each.unread ?? []) {
        const match = (): Verdict =>
          cache.during((verdictsOf) => verdictsOf(term).byWhole(term, whole.copy, whole.bytes, limited));
        each.found.set(term, await takeTurn(match));
      }
    }
  }
}

function isOpen({ verdict, unread }: Case): boolean {
  return verdict === undefined && unread !== undefined;
}
