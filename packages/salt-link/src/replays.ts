const REMEMBERED = 256;

/** Salt's requests have no counter, so each that changes something is checked against the minion's latest ones. */
export class Replays {
  readonly #nonces = new Set<string>();

  isRepeated(nonce: string): boolean {
    if (this.#nonces.has(nonce)) return true;
    const [oldest = ''] = this.#nonces.add(nonce);
    if (this.#nonces.size > REMEMBERED) this.#nonces.delete(oldest);
    return false;
  }
}
