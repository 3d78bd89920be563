/** A cache that is bounded in bytes. What has gone unused the longest makes room. */
export class Lru<Item> {
  /** The latest used comes last. */
  readonly #entries = new Map<string, { item: Item; bytes: number }>();
  #bytes = 0;

  constructor(private readonly maxBytes: number) {}

  /** Makes the item if it is not there, and counts `bytes` more for it, as it grows. */
  use(key: string, bytes: number, make: () => Item): Item {
    const entry = this.#entries.get(key) ?? { item: make(), bytes: 0 };
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    entry.bytes += bytes;
    this.#bytes += bytes;
    for (const oldest of this.#bytes > this.maxBytes ? this.#entries.keys() : []) {
      this.delete(oldest);
      if (this.#bytes <= this.maxBytes) break;
    }
    return entry.item;
  }

  /** This does not count as a use. */
  peek(key: string): Item | undefined {
    return this.#entries.get(key)?.item;
  }

  delete(key: string): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0;
    this.#entries.delete(key);
  }
}
