import { decode, encode, grainsDigest } from '@muster/protocol';
import { type Dict, t } from '@muster/values';

/** What a minion last reported. Stored grains are decoded on first use, since a restart needs only their digest. */
export class KnownMinion {
  #grains: Dict | Uint8Array;
  #digest: string | undefined;

  constructor(
    readonly address: string,
    grains: Dict | Uint8Array,
  ) {
    this.#grains = grains;
  }

  get grains(): Dict {
    if (this.#grains instanceof Uint8Array) this.#grains = t.dict.read(decode(this.#grains));
    return this.#grains;
  }

  get digest(): string {
    this.#digest ??= grainsDigest(this.#grains instanceof Uint8Array ? this.#grains : encode(this.#grains));
    return this.#digest;
  }
}
