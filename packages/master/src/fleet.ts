import type { JobOrder } from '@muster/protocol';
import { type Condition, ERRORS, errorsOf, Judge, type Verdict, type WrittenTarget } from '@muster/targeting';
import { codeOf, compareText, type Dict, dict, MusterError } from '@muster/values';
import type { KeyRing } from './keys/key-ring.ts';
import { KnownMinion } from './known-minion.ts';
import { Matching } from './matching.ts';
import type { Pillars } from './pillar/pillars.ts';
import { VerdictCache } from './pillar/verdicts.ts';
import type { MinionRecord, Store, StoredMinion } from './store/store.ts';
import { type TakeTurn, TimeShare } from './time-share.ts';

const CLEARED = 'The grains were cleared, and the minion has not sent them since';

export interface TargetExpression extends WrittenTarget {
  /** Further targets that must hold as well. */
  readonly within?: readonly WrittenTarget[] | undefined;
  /** Pillar values match only as they are, never by a pattern. */
  readonly isExactOnPillar?: boolean;
  /** Waits for the pillars of minions that have just arrived. */
  readonly awaitsArrivals?: boolean;
  /** Bounds that wait, for what a pillar template can ask for, such as a runner's job. It would wait for itself. */
  readonly maxWaitMs?: number;
  /** For a target that a minion wrote, which has a stricter time limit: the turns in which it is matched. */
  readonly minionTurns?: TakeTurn | undefined;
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
  readonly #minions: Map<string, KnownMinion>;
  readonly #judges = new WeakMap<JobOrder, Judge>();
  readonly #timeShare = new TimeShare(false);
  /** Two caches, so that the targets that minions write cannot evict those of users. */
  readonly #caches = { users: new VerdictCache(), minions: new VerdictCache() };
  #requests = 0;
  #sortedIds: string[] | undefined;

  constructor(
    private readonly keyRing: KeyRing,
    private readonly store: Store,
    private readonly pillars: Pillars,
    private readonly nodegroups: Dict,
    stored: readonly StoredMinion[],
  ) {
    this.#minions = new Map(
      stored.map(({ id, address, encodedGrains }) => [id, new KnownMinion(address, encodedGrains)]),
    );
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

  grainsDigestOf(id: string): string | undefined {
    return this.#minions.get(id)?.digest;
  }

  /** The address that the minion reported. Nothing but display depends on it. */
  addressOf(id: string): string {
    return this.#minions.get(id)?.address ?? '';
  }

  update(minion: MinionRecord): void {
    const known = this.#minions.get(minion.id);
    const reported = new KnownMinion(minion.address, minion.grains);
    if (known?.address === reported.address && known.digest === reported.digest) return;
    this.#minions.set(minion.id, reported);
    this.store.record([{ op: 'minion', ...minion }]);
  }

  /** Until the minion sends them again, a target on its grains is undecided. */
  clearGrains(id: string): void {
    if (this.#minions.has(id)) this.update({ id, address: this.addressOf(id), grains: dict({ [ERRORS]: [CLEARED] }) });
  }

  hasClearedGrains(id: string): boolean {
    return errorsOf(this.grainsOf(id) ?? dict())[0] === CLEARED;
  }

  /** For a minion that has sent only the digest of its grains. Throws unless it is that of the grains known here. */
  confirm(id: string, address: string, digest: string | undefined): void {
    const known = this.#minions.get(id);
    if (!known || known.digest !== digest)
      throw new MusterError('INVALID_VALUE', 'grains: needed, since the master has none with this grains_digest');
    if (known.address !== address) this.update({ id, address, grains: known.grains });
  }

  /** Updates the memory with a record that this or another master has stored. */
  learn(id: string, minion: MinionRecord | undefined): void {
    if (minion) this.#minions.set(id, new KnownMinion(minion.address, minion.grains));
    else this.#minions.delete(id);
  }

  /** Turns on the main thread for one request of a user's. */
  turns(): TakeTurn {
    return this.#timeShare.turnsFor(String(this.#requests++));
  }

  /** `among` may name minions that are no longer accepted. */
  async resolve(expression: TargetExpression, among?: readonly string[]): Promise<Resolution> {
    const { within = [], minionTurns } = expression;
    const condition = { targets: [expression, ...within], nodegroups: this.nodegroups };
    const judge = minionTurns
      ? await minionTurns(() => new Judge(condition, { isFromMinion: true }))
      : new Judge(condition);
    const isAccepted = (id: string): boolean => this.keyRing.isAccepted(id);
    const candidates = among ?? judge.onlyIds?.filter(isAccepted).sort(compareText) ?? this.ids();
    const matching = await this.#match(judge, candidates, expression);
    // A key may have been deleted between two turns.
    const idsWith = (verdict: Verdict): string[] => matching.idsWith(verdict).filter((id) => among || isAccepted(id));
    return {
      minions: idsWith(true),
      undecided: idsWith(undefined),
      missing: judge.listedIds.filter((id) => !isAccepted(id)),
      condition: judge.changeable,
    };
  }

  /** Whether a job's target holds for the minion by what is known now. */
  async verdictOn(id: string, job: JobOrder): Promise<Verdict> {
    try {
      const judge =
        this.#judges.get(job) ?? new Judge(job.condition ?? { targets: [job], nodegroups: this.nodegroups });
      this.#judges.set(job, judge);
      const matching = await this.#match(judge, [id], { awaitsArrivals: true });
      return [true, false].find((verdict) => matching.idsWith(verdict).length > 0);
    } catch (error) {
      if (codeOf(error) === 'INVALID_TARGET' || codeOf(error) === 'TARGET_TOO_SLOW') return undefined;
      throw error;
    }
  }

  /** Whether the minion's first good pillar is still being compiled. */
  awaitsFirstPillar(id: string): boolean {
    return this.pillars.isCompiling(id) && !this.pillars.copies.isGood(id);
  }

  async #match(judge: Judge, ids: readonly string[], options: Partial<TargetExpression>): Promise<Matching> {
    const { isExactOnPillar, awaitsArrivals, maxWaitMs, minionTurns } = options;
    const matching = new Matching(
      {
        judge,
        copies: this.pillars.copies,
        cache: minionTurns ? this.#caches.minions : this.#caches.users,
        takeTurn: minionTurns ?? this.turns(),
        isExactOnPillar,
        grainsOf: (id) => this.grainsOf(id),
      },
      ids,
    );
    // A minion that has only just arrived is present before its pillar is known.
    await matching.run(awaitsArrivals ? (asked) => this.pillars.awaitArrivals(asked, maxWaitMs) : undefined);
    return matching;
  }
}
