/** A fleet that restarts at once takes longer to sign in than one minion does. */
const AFTER_A_COMEBACK_MS = 2000;
/** Longer than any pause between two looks, unless the master has stalled. */
const STALL_MS = 2000;

/** How long callers still wait for each minion that has left with a job. Times are those of the steady clock. */
export class Absences<Delivery extends { readonly job: object }> {
  readonly #until = new Map<Delivery, number>();
  readonly #cameBack = new WeakSet<Delivery>();
  /** By job, until when its other minions are waited for in any case. */
  readonly #extended = new WeakMap<object, number>();
  #lookedAt = Number.POSITIVE_INFINITY;

  begin(delivery: Delivery, until: number): void {
    this.#until.set(delivery, until);
  }

  /** Each minion extends the wait only once, so one that comes and goes cannot keep it up. */
  noteComeback(delivery: Delivery, now: number): void {
    if (!this.#until.has(delivery) || this.#cameBack.has(delivery)) return;
    this.#cameBack.add(delivery);
    this.#extended.set(delivery.job, now + AFTER_A_COMEBACK_MS);
  }

  end(delivery: Delivery): void {
    this.#until.delete(delivery);
  }

  /** Ends the waits whose time is up, and gives them. Time in which no minion could sign in does not count. */
  takeOverdue(now: number): Delivery[] {
    const stalledMs = now - this.#lookedAt > STALL_MS ? now - this.#lookedAt : 0;
    this.#lookedAt = now;
    const overdue: Delivery[] = [];
    for (const [delivery, until] of this.#until) {
      if (stalledMs > 0) this.#until.set(delivery, until + stalledMs);
      else if (now > Math.max(until, this.#extended.get(delivery.job) ?? 0)) overdue.push(delivery);
    }
    for (const delivery of overdue) this.end(delivery);
    return overdue;
  }
}
