import { compileTarget, withinTime } from '@muster/targeting';
import { type Dict, equals, type Value } from '@muster/values';
import type { KeyRing } from './keys/key-ring.ts';
import type { Pillars } from './pillar/pillars.ts';
import type { MinionRecord, Store } from './store/store.ts';

export interface TargetExpression {
  readonly tgt: Value;
  readonly tgt_type: string;
  readonly delimiter?: string;
  /** Pillar values match only as they are, never by a pattern. */
  readonly isExactOnPillar?: boolean;
  /** Called before anything else can run, so that requests which are already waiting can be turned away. */
  readonly onTooSlow?: () => void;
}

const MATCH_MS = 500;
const MATCH_MS_PER_MINION = 0.2;
/** No other type can hold a regular expression. */
const MAY_RUN_AWAY = /pcre|compound|nodegroup/;

const NO_DATA: Dict = new Map();

/** What the master knows of each accepted minion, and which of them a target selects. */
export class Fleet {
  readonly #minions: Map<string, MinionRecord>;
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
  async resolve(
    expression: TargetExpression,
    among?: readonly string[],
  ): Promise<{ minions: string[]; missing: string[] }> {
    const { tgt, tgt_type, delimiter } = expression;
    const { pillars } = this;
    const candidates = among ?? this.ids();
    const limitMs = MATCH_MS + MATCH_MS_PER_MINION * candidates.length;
    const bounded = <T>(work: () => T): T =>
      MAY_RUN_AWAY.test(tgt_type) ? withinTime(limitMs, work, expression.onTooSlow) : work();
    const target = bounded(() => compileTarget(tgt, tgt_type, { delimiter, nodegroups: this.nodegroups }));
    let readsPillar = false;
    const matching = (): string[] =>
      candidates.filter((id) => {
        let pillar: Dict | undefined;
        return target.matches({
          id,
          isExactOnPillar: expression.isExactOnPillar,
          grains: this.grainsOf(id) ?? NO_DATA,
          get pillar() {
            readsPillar = true;
            pillar ??= pillars.cached(id);
            return pillar;
          },
        });
      });
    let minions = bounded(matching);
    // A minion that has only just arrived is present before its pillar is known.
    if (readsPillar && (await pillars.awaitFirstCompiles())) minions = bounded(matching);
    return { minions, missing: [...new Set(target.listedIds)].filter((id) => !this.keyRing.isAccepted(id)) };
  }
}
