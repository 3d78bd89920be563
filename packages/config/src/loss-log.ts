/**
 * Logs losses without flooding the log: the first at once, and those that follow as one sum after each pause.
 * `report` gets the count of each kind since it was last called.
 */
export class LossLog<Kind extends string> {
  #counts = new Map<Kind, number>();
  #pause: NodeJS.Timeout | undefined;

  constructor(
    private readonly report: (countOf: (kind: Kind) => number) => void,
    private readonly pauseMs = 60_000,
  ) {}

  add(losses: Partial<Record<Kind, number>>): void {
    for (const [kind, count] of Object.entries(losses) as [Kind, number][])
      if (count > 0) this.#counts.set(kind, (this.#counts.get(kind) ?? 0) + count);
    if (!this.#pause) this.flush();
  }

  /** Reports what has been held back, as before the process ends. */
  flush(): void {
    clearTimeout(this.#pause);
    this.#pause = undefined;
    const counts = this.#counts;
    if (counts.size === 0) return;
    this.#counts = new Map();
    this.#pause = setTimeout(() => this.flush(), this.pauseMs).unref();
    this.report((kind) => counts.get(kind) ?? 0);
  }
}
