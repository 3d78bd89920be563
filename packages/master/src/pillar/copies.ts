import type { Logger } from '@muster/config';
import { BACKOFF, decode, encode, MESSAGE_LIMITS, retryDelay } from '@muster/protocol';
import { errorsOf } from '@muster/targeting';
import { type Dict, dict, MusterError, t } from '@muster/values';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Store } from '../store/store.ts';
import type { TakeTurn } from '../time-share.ts';
import { digestOf, OUTLINE_BYTES, type Outline, outlineOf } from './outline.ts';
import type { PreparedPillar } from './prepared.ts';

/** Of the copies that wait for a store which refuses writes. */
const MAX_UNWRITTEN_BYTES = 256 * 1024 * 1024;

const CLEARED = 'The copy of the pillar was cleared, and none has been compiled since';

/** One version of a minion's copy. A change makes a new object, so whatever was found out about this one stays true. */
export interface Copy {
  readonly size: number;
  /** A large copy from before this master's start has none until it is first read. */
  outline: Outline | undefined;
  /** Until the store has them. */
  unwritten?: Uint8Array | undefined;
  /** The store never got it, and has an older one. */
  isOnlyOutline?: boolean;
}

export interface CopyParts {
  readonly store: Store;
  readonly keyRing: Pick<KeyRing, 'isAccepted' | 'onChange'>;
  readonly log: Logger;
}

/**
 * The pillars that targets are matched against: each minion's last good one, with its decrypted values masked.
 * A minion that has had no good one has only the `_errors` of its latest. Outlines are in memory, the rest in the store.
 */
export class PillarCopies {
  readonly #copies = new Map<string, Copy>();
  #turns = 0;
  /** A compile that began before this turn is out of date, however late it ends. */
  readonly #currentSince = new Map<string, number>();
  #unwrittenBytes = 0;

  private constructor(private readonly parts: CopyParts) {
    parts.keyRing.onChange((id) => this.learn(id, undefined));
  }

  static async load(parts: CopyParts): Promise<PillarCopies> {
    const copies = new PillarCopies(parts);
    for (const [id, { size, bytes }] of await parts.store.pillars(OUTLINE_BYTES)) {
      copies.#copies.set(id, { size, outline: bytes && outlineOf(bytes) });
    }
    return copies;
  }

  current(id: string): Copy | undefined {
    return this.#copies.get(id);
  }

  /** A failed copy is small as a rule. If a large one passes for good until it is read, its minion asks again anyway. */
  isGood(id: string): boolean {
    const copy = this.#copies.get(id);
    return copy !== undefined && copy.outline?.isGood !== false;
  }

  /**
   * Fetches whole copies. Gives a function that yields one of them with its outline in place, or nothing if it is not
   * to be had. That is apart so that each can be done in a turn of its own.
   */
  async fetch(ids: readonly string[]): Promise<(id: string) => { copy: Copy; bytes: Uint8Array } | undefined> {
    const asked = new Map(ids.map((id) => [id, this.#copies.get(id)]));
    const held = new Map([...asked].map(([id, copy]) => [id, bytesInMemory(copy)]));
    const stored = await this.parts.store.pillarsOf(ids.filter((id) => !held.get(id) && !asked.get(id)?.isOnlyOutline));
    return (id) => {
      const [copy, bytes] = [asked.get(id), held.get(id) ?? stored.get(id)];
      if (!copy || !bytes) return undefined;
      if (!copy.outline) copy.outline = outlineOf(bytes);
      else if (!held.get(id) && copy.outline.digest !== digestOf(bytes)) {
        // Another master has stored a later one, whose notice is on its way.
        const later = { size: bytes.length, outline: outlineOf(bytes) };
        if (this.#copies.get(id) === copy) this.#copies.set(id, later);
        return { copy: later, bytes };
      }
      return { copy, bytes };
    };
  }

  /** Each whole, or empty for a minion that has none. */
  async read(ids: readonly string[], takeTurn: TakeTurn): Promise<Dict> {
    const size = ids.reduce((sum, id) => sum + (this.#copies.get(id)?.size ?? 0), 0);
    if (size > MESSAGE_LIMITS.bytes) {
      throw new MusterError('LIMIT_EXCEEDED', `These pillars are over ${MESSAGE_LIMITS.bytes} bytes. Ask for fewer`);
    }
    const pillars: Dict = new Map();
    for (const id of ids) {
      const open = await this.fetch([id]);
      const bytes = await takeTurn(() => open(id)?.bytes);
      const pillar = bytes ? await takeTurn(() => t.dict.read(decode(bytes))) : dict();
      pillars.set(id, errorsOf(pillar)[0] === CLEARED ? dict() : pillar);
    }
    return pillars;
  }

  /** A sequence number to take when a compile begins, by which an older compile that ends later is recognised. */
  nextTurn(): number {
    return ++this.#turns;
  }

  remember(id: string, { pillar, copy }: PreparedPillar, turn: number): void {
    if (!copy || turn < (this.#currentSince.get(id) ?? 0) || (!copy.outline.isGood && this.isGood(id))) return;
    if (copy.outline.isGood) this.#currentSince.set(id, turn);
    this.#keep(id, copy.bytes ?? pillar, copy.outline);
  }

  /** The minion has been with another master, which may have compiled it a later pillar. */
  discard(id: string, why = 'No pillar has been compiled since the minion came from another master'): void {
    this.#currentSince.set(id, this.nextTurn());
    const pillar = encode({ _errors: [why] });
    this.#keep(id, pillar, outlineOf(pillar));
  }

  clear(id: string): void {
    this.discard(id, CLEARED);
  }

  /** Updates the memory with a copy that this or another master has stored. */
  learn(id: string, pillar: Uint8Array | undefined): void {
    if (!pillar) {
      this.#copies.delete(id);
      // Another machine may take the id.
      this.#currentSince.set(id, this.nextTurn());
    } else if (this.#copies.get(id)?.outline?.digest !== digestOf(pillar)) {
      this.#copies.set(id, { size: pillar.length, outline: outlineOf(pillar) });
    }
  }

  #keep(id: string, bytes: Uint8Array, outline: Outline): void {
    const known = this.#copies.get(id);
    if (!this.parts.keyRing.isAccepted(id) || (known?.outline?.digest === outline.digest && !known.isOnlyOutline))
      return;
    // Copies, since the bytes are part of a larger message.
    const copy: Copy = { size: bytes.length, outline: { ...outline, bytes: new Uint8Array(outline.bytes) } };
    this.#copies.set(id, copy);
    if (this.#unwrittenBytes > MAX_UNWRITTEN_BYTES) {
      copy.isOnlyOutline = true;
      const meanwhile = 'Targets on its large values are undecided until it is compiled again';
      this.parts.log.error({ minion: id }, `The store has not taken a minion's pillar. ${meanwhile}`);
      return;
    }
    copy.unwritten = new Uint8Array(bytes);
    this.#unwrittenBytes += copy.size;
    void this.#write(id, copy, known?.outline === undefined && known?.size === copy.size);
  }

  /** Tries until the store has the copy or a later one has replaced it. With `mayBeStored` it looks first. */
  async #write(id: string, copy: Copy, mayBeStored: boolean, failures = 0): Promise<void> {
    const { store } = this.parts;
    const pillar = copy.unwritten as Uint8Array;
    try {
      const stored = mayBeStored ? (await store.pillarsOf([id])).get(id) : undefined;
      const isNew = !stored || Buffer.compare(stored, pillar) !== 0;
      if (isNew && this.#copies.get(id) === copy) await store.write([{ op: 'pillar', id, pillar }]);
    } catch {
      // The store logs its own trouble.
      setTimeout(() => void this.#write(id, copy, false, failures + 1), retryDelay(BACKOFF.storage, failures)).unref();
      return;
    }
    copy.unwritten = undefined;
    this.#unwrittenBytes -= copy.size;
  }
}

/** A small copy is its own outline. */
function bytesInMemory(copy: Copy | undefined): Uint8Array | undefined {
  return copy && copy.size <= OUTLINE_BYTES ? copy.outline?.bytes : copy?.unwritten;
}
