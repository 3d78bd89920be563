import { LimitError } from '@muster/protocol';

/** Room for a few tags of each minion in a large fleet. */
const MAX_PREFIXES = 50_000;
const MAX_BYTES = 2 * 1024 * 1024;

/** The prefixes that one ZeroMQ subscriber has asked for. They are bytes, and are held as Latin-1. */
export class Subscriptions {
  /** By their length, so that matching a tag does not take longer with their number. */
  readonly #prefixes = new Map<number, Set<string>>();
  #count = 0;
  #bytes = 0;

  add(prefix: Buffer): void {
    const sameLength = this.#prefixes.get(prefix.length) ?? new Set<string>();
    const text = prefix.toString('latin1');
    if (sameLength.has(text)) return;
    this.#prefixes.set(prefix.length, sameLength.add(text));
    this.#bytes += prefix.length;
    if (++this.#count > MAX_PREFIXES || this.#bytes > MAX_BYTES)
      throw new LimitError(`a subscriber may have ${MAX_PREFIXES} prefixes, of ${MAX_BYTES} bytes in all`);
  }

  remove(prefix: Buffer): void {
    const sameLength = this.#prefixes.get(prefix.length);
    if (!sameLength?.delete(prefix.toString('latin1'))) return;
    if (sameLength.size === 0) this.#prefixes.delete(prefix.length);
    this.#bytes -= prefix.length;
    this.#count--;
  }

  matches(tag: string): boolean {
    const bytes = Buffer.byteLength(tag) === tag.length ? tag : Buffer.from(tag).toString('latin1');
    for (const [length, prefixes] of this.#prefixes) if (prefixes.has(bytes.slice(0, length))) return true;
    return false;
  }

  /** A stock SUB socket drops what matches none of its prefixes, so one of them is put before such a tag. */
  passing(tag: string): Buffer {
    const [prefixes = []] = this.#prefixes.values();
    const [prefix = ''] = this.matches(tag) ? [] : prefixes;
    return Buffer.concat([Buffer.from(prefix, 'latin1'), Buffer.from(tag)]);
  }
}
