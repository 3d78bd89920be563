import { MASK } from '@muster/config';
import { Secrets } from '@muster/modules';
import { type CompiledPillar, decode, encode } from '@muster/protocol';
import { hasErrors } from '@muster/targeting';
import { type Dict, dict, t } from '@muster/values';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Store } from '../store/store.ts';

function mentions(bytes: Uint8Array | undefined, text: string): boolean {
  return bytes !== undefined && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).includes(text);
}

/**
 * The pillars that targets are matched against: each minion's last good one, with its decrypted values masked.
 * A minion that has had no good one has only the `_errors` of its latest.
 */
export class PillarCopies {
  #turns = 0;
  /** A compile that began before this turn is out of date, however late it ends. */
  readonly #currentSince = new Map<string, number>();

  /** `stored` stays in msgpack, which is a fraction of the size. */
  constructor(
    private readonly store: Store,
    private readonly keyRing: KeyRing,
    private readonly stored: Map<string, Uint8Array>,
  ) {
    keyRing.onChange((id) => this.learn(id, undefined));
  }

  get(id: string): Dict | undefined {
    const bytes = this.stored.get(id);
    return bytes && t.dict.read(decode(bytes));
  }

  /** The mask, if the copy holds it anywhere. */
  maskIn(id: string): string | undefined {
    return mentions(this.stored.get(id), MASK) ? MASK : undefined;
  }

  isGood(id: string): boolean {
    const bytes = this.stored.get(id);
    // Every sign-in asks, so most are not decoded.
    return bytes !== undefined && !(mentions(bytes, '_errors') && hasErrors(t.dict.read(decode(bytes))));
  }

  /** To be taken when a compile begins. */
  nextTurn(): number {
    return ++this.#turns;
  }

  remember(id: string, { pillar, secrets }: CompiledPillar, turn: number): void {
    const isFailed = hasErrors(pillar);
    if (turn < (this.#currentSince.get(id) ?? 0) || (isFailed && this.isGood(id))) return;
    if (!isFailed) this.#currentSince.set(id, turn);
    this.#keep(id, isFailed ? dict({ _errors: pillar.get('_errors') }) : new Secrets(secrets).mask(pillar));
  }

  /** The minion has been with another master, which may have compiled it a later pillar. */
  discard(id: string): void {
    this.#currentSince.set(id, this.nextTurn());
    this.#keep(id, dict({ _errors: ['No pillar has been compiled since the minion came from another master'] }));
  }

  /** What a master has stored, perhaps another. */
  learn(id: string, pillar: Uint8Array | undefined): void {
    if (pillar) this.stored.set(id, Uint8Array.from(pillar));
    else {
      this.stored.delete(id);
      // Another machine may take the id.
      this.#currentSince.set(id, this.nextTurn());
    }
  }

  #keep(id: string, pillar: Dict): void {
    // A copy, since the encoder's buffer is shared with other messages.
    const bytes = Uint8Array.from(encode(pillar));
    const known = this.stored.get(id);
    if (!this.keyRing.isAccepted(id) || (known && Buffer.compare(known, bytes) === 0)) return;
    this.stored.set(id, bytes);
    this.store.record([{ op: 'pillar', id, pillar: bytes }]);
  }
}
