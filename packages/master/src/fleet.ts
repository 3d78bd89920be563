import { compileTarget } from '@muster/targeting';
import { type Dict, equals, type Value } from '@muster/values';
import type { KeyRing } from './keys/key-ring.ts';
import type { MinionRecord, Store } from './store/store.ts';

export interface TargetExpression {
  readonly tgt: Value;
  readonly tgt_type: string;
  readonly delimiter?: string;
}

const NO_DATA: Dict = new Map();

/** What the master knows of each accepted minion, and which of them a target selects. */
export class Fleet {
  readonly #minions: Map<string, MinionRecord>;
  #sortedIds: string[] | undefined;

  constructor(
    private readonly keyRing: KeyRing,
    private readonly store: Store,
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

  /** `among` may name minions that are no longer accepted. */
  resolve(expression: TargetExpression, among = this.ids()): { minions: string[]; missing: string[] } {
    const { tgt, tgt_type, delimiter } = expression;
    const target = compileTarget(tgt, tgt_type, { delimiter, nodegroups: this.nodegroups });
    return {
      minions: among.filter((id) => target.matches({ id, grains: this.grainsOf(id) ?? NO_DATA, pillar: NO_DATA })),
      missing: [...new Set(target.listedIds)].filter((id) => !this.keyRing.isAccepted(id)),
    };
  }
}
