/** Bytes that arrive in pieces and are read in other pieces, copied at most once. */
export class ByteQueue {
  #chunks: Buffer[] = [];
  length = 0;

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.length += chunk.length;
  }

  /** The next `count` bytes, left in the queue; nothing if they have not all arrived. */
  peek(count: number): Buffer | undefined {
    if (this.length < count) return undefined;
    if ((this.#chunks[0]?.length ?? -1) < count) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0]?.subarray(0, count);
  }

  take(count: number): Buffer | undefined {
    const bytes = this.peek(count);
    const first = this.#chunks[0];
    if (!bytes || !first) return undefined;
    if (first.length === count) this.#chunks.shift();
    else this.#chunks[0] = first.subarray(count);
    this.length -= count;
    return bytes;
  }
}
