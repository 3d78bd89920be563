import type { JobOrder } from '@muster/protocol';
import { type Condition, Judge, type Minion, type Verdict, type WrittenTarget } from '@muster/targeting';
import { codeOf, type Dict, equals } from '@muster/values';
import type { KeyRing } from './keys/key-ring.ts';
import type { Pillars } from './pillar/pillars.ts';
import type { MinionRecord, Store } from './store/store.ts';

export interface TargetExpression extends WrittenTarget {
  /** Further targets that must hold as well. */
  readonly within?: readonly WrittenTarget[] | undefined;
  /** Pillar values match only as they are, never by a pattern. */
  readonly isExactOnPillar?: boolean;
  /**
   * Waits for the pillars of minions that have just arrived. Not for what a pillar template can ask, such as the mine or
   * a runner, since it would wait for itself.
   */
  readonly awaitsArrivals?: boolean;
  /** Called before anything else can run, so that requests which are already waiting can be turned away. */
  readonly onTooSlow?: () => void;
}

export interface Resolution {
  /** Those for which the target is known to hold. */
  readonly minions: string[];
  /** Those for which it depends on data that is missing, failed or masked. */
  readonly undecided: string[];
  /** The ids of a list target that have no accepted key. */
  readonly missing: string[];
  /** The part of the target that may stop holding. */
  readonly condition: Condition | undefined;
}

/** What the master knows of each accepted minion, and which of them a target selects. */
export class Fleet {
  readonly #minions: Map<string, MinionRecord>;
  readonly #judges = new WeakMap<JobOrder, Judge>();
  #sortedIds: string[] | undefined;

  constructor(
    private readonly keyRing: KeyRing,
    private readonly store: Store,
    private readonly pillars: Pillars,
    private readonly nodegroups: Dict,
    stored: readonly MinionRecord[],
  ) {
    this.#minions = new Map(stored.map((minion) => [minion.id, minion]));
    keyRing.onChange((id) => {
      this.#minions.delete(id);
      this.#sortedIds = undefined;
    });
  }

  ids(): readonly string[] {
    this.#sortedIds ??= this.keyRing.acceptedIds();
    return this.#sortedIds;
  }

  grainsOf(id: string): Dict | undefined {
    return this.#minions.get(id)?.grains;
  }

  /** The address that the minion reported. Nothing but display depends on it. */
  addressOf(id: string): string {
    return this.#minions.get(id)?.address ?? '';
  }

  update(minion: MinionRecord): void {
    const known = this.#minions.get(minion.id);
    if (known?.address === minion.address && equals(known.grains, minion.grains)) return;
    this.#minions.set(minion.id, minion);
    this.store.record([{ op: 'minion', ...minion }]);
  }

  /** What a master has stored, perhaps another. */
  learn(id: string, minion: MinionRecord | undefined): void {
    if (minion) this.#minions.set(id, minion);
    else this.#minions.delete(id);
  }

  /** `among` may name minions that are no longer accepted. */
  async resolve(expression: TargetExpression, among?: readonly string[]): Promise<Resolution> {
    const { within = [], onTooSlow } = expression;
    const judge = new Judge({ targets: [expression, ...within], nodegroups: this.nodegroups }, onTooSlow);
    const candidates = among ?? this.ids();
    const verdicts = await this.#verdicts(judge, candidates, expression);
    return {
      minions: candidates.filter((_, index) => verdicts[index] === true),
      undecided: candidates.filter((_, index) => verdicts[index] === undefined),
      missing: judge.listedIds.filter((id) => !this.keyRing.isAccepted(id)),
      condition: judge.changeable,
    };
  }

  /** Whether a job's target holds for the minion by what is known now. */
  async verdictOn(id: string, job: JobOrder): Promise<Verdict> {
    try {
      const judge =
        this.#judges.get(job) ?? new Judge(job.condition ?? { targets: [job], nodegroups: this.nodegroups });
      this.#judges.set(job, judge);
      return (await this.#verdicts(judge, [id], { awaitsArrivals: true }))[0];
    } catch (error) {
      if (codeOf(error) === 'INVALID_TARGET' || codeOf(error) === 'TARGET_TOO_SLOW') return undefined;
      throw error;
    }
  }

  async #verdicts(
    judge: Judge,
    ids: readonly string[],
    { isExactOnPillar, awaitsArrivals }: Pick<TargetExpression, 'isExactOnPillar' | 'awaitsArrivals'>,
  ): Promise<Verdict[]> {
    const { pillars } = this;
    const askedForPillar: string[] = [];
    const minionOf = (id: string): Minion => {
      let copy: { pillar: Dict | undefined; mask: string | undefined } | undefined;
      const load = (): NonNullable<typeof copy> => {
        if (!copy) askedForPillar.push(id);
        copy ??= { pillar: pillars.copies.get(id), mask: pillars.copies.maskIn(id) };
        return copy;
      };
      return {
        id,
        isExactOnPillar,
        grains: this.grainsOf(id),
        get pillar() {
          return load().pillar;
        },
        get pillarMask() {
          return load().mask;
        },
      };
    };
    const verdicts = judge.verdicts(ids, minionOf);
    // A minion that has only just arrived is present before its pillar is known.
    return awaitsArrivals && (await pillars.awaitArrivals(askedForPillar)) ? judge.verdicts(ids, minionOf) : verdicts;
  }
}
