/** A queue for each party, and a round of the parties, so that the many items of one do not keep the others waiting. */
export class FairQueue<Item> {
  /** In the order of their next turns. */
  readonly #queues = new Map<string, Item[]>();

  get isEmpty(): boolean {
    return this.#queues.size === 0;
  }

  of(party: string): readonly Item[] {
    return this.#queues.get(party) ?? [];
  }

  push(party: string, item: Item): void {
    const queue = this.#queues.get(party);
    if (queue) queue.push(item);
    else this.#queues.set(party, [item]);
  }

  /** The oldest item of the first party that `mayGo`, which then goes to the back. */
  shift(mayGo: (party: string) => boolean): Item | undefined {
    for (const [party, queue] of this.#queues) {
      if (!mayGo(party)) continue;
      this.#queues.delete(party);
      if (queue.length > 1) this.#queues.set(party, queue);
      return queue.shift();
    }
    return undefined;
  }

  /** Takes out those of the party's items that are `unwanted`, and gives them. */
  remove(party: string, unwanted: (item: Item) => boolean): Item[] {
    const removed = new Set(this.of(party).filter(unwanted));
    const kept = this.of(party).filter((item) => !removed.has(item));
    if (kept.length > 0) this.#queues.set(party, kept);
    else this.#queues.delete(party);
    return [...removed];
  }
}
