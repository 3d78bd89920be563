import { batchSizeOf, countOf, isOpen, type Outcome, REFUSALS, type RolloutOptions } from '@muster/protocol';
import type { Exit, Groups, Halt } from './records.ts';

/** The outcomes of a minion that has certainly not run the job. */
const SKIPS: readonly Outcome[] = ['not_connected', 'not_delivered', ...REFUSALS];

export const isSkip = (outcome: Outcome): boolean => SKIPS.includes(outcome);

/** Whether the outcome ends a minion's wait with a job that it may have run. */
export const isEnding = (outcome: Outcome): boolean =>
  !isOpen(outcome) && !isSkip(outcome) && outcome !== 'not_started';

/** Where each minion of a rollout stands, and what its options make of that. It reads no clock and stores nothing. */
export class Standing {
  readonly size: number;
  readonly total: number;
  /** In the order in which they are to go. */
  readonly waiting = new Set<string>();
  readonly inFlight = new Set<string>();
  readonly spared = new Set<string>();
  readonly skipped = new Map<string, Outcome>();
  readonly changed = new Set<string>();
  readonly unchanged = new Set<string>();
  /** Also of minions that are still in flight, since a failed job must hold up the rest while its gate is tried. */
  readonly failures = new Map<string, string>();
  completed = 0;
  #passed = 0;
  readonly #canaries: number;

  constructor(
    readonly options: RolloutOptions,
    private readonly present: number,
    outcomes: ReadonlyMap<string, Outcome>,
    exits: ReadonlyMap<string, Exit> = new Map(),
  ) {
    this.size = batchSizeOf(options.size, present);
    this.total = outcomes.size;
    this.#canaries = options.canary === undefined ? 0 : batchSizeOf(options.canary, present);
    for (const [id, outcome] of outcomes) {
      const exit = exits.get(id);
      if (exit) this.leave(id, exit);
      else if (isSkip(outcome)) this.skip(id, outcome);
      else if (outcome === 'not_started') this.spared.add(id);
      else if (outcome === 'waiting') this.waiting.add(id);
      else this.inFlight.add(id);
    }
  }

  /** Until enough canaries have passed. One that is skipped does not count, so another takes its place. */
  get isAtCanaries(): boolean {
    return this.#passed < this.#canaries;
  }

  start(id: string): void {
    if (this.waiting.delete(id)) this.inFlight.add(id);
  }

  skip(id: string, outcome: Outcome): void {
    this.waiting.delete(id);
    this.inFlight.delete(id);
    this.skipped.set(id, outcome);
  }

  leave(id: string, { hasReturned, isUnchanged, failure }: Exit): void {
    this.inFlight.delete(id);
    (isUnchanged ? this.unchanged : this.changed).add(id);
    if (hasReturned) this.completed++;
    if (failure === undefined) this.#passed++;
    else this.failures.set(id, failure);
  }

  spareTheRest(): void {
    for (const id of this.waiting) this.spared.add(id);
    this.waiting.clear();
  }

  /** Why the failures so far are too many, if they are. */
  excess(): Halt | undefined {
    const { failhard, max_failures } = this.options;
    const [first] = this.failures;
    if (!first) return undefined;
    const failure = first.join(' ');
    if (this.isAtCanaries) return { reason: 'canary', detail: `The canary ${failure}` };
    if (failhard) return { reason: 'failhard', detail: failure };
    const allowed = max_failures === undefined ? this.total : countOf(max_failures, this.present);
    const { size } = this.failures;
    if (size <= allowed) return undefined;
    return {
      reason: 'max_failures',
      detail: `${size} failed, and max_failures allows ${allowed}. The first: ${failure}`,
    };
  }

  /** Those that may start now, while `resting` of the free slots stay empty. An absent minion keeps its place. */
  next(resting: number, groups: Groups | undefined, isPresent: (id: string) => boolean): string[] {
    const { inFlight, size } = this;
    const room = Math.min(size - resting, this.isAtCanaries ? this.#canaries - this.#passed : size) - inFlight.size;
    const groupsOf = (id: string): string[] | undefined => (groups ? groups.get(id) : []);
    // A minion without the grain may be in any group, so it goes alone.
    if (room <= 0 || [...inFlight].some((id) => !groupsOf(id))) return [];
    const busy = new Set([...inFlight].flatMap((id) => groupsOf(id) ?? []));
    const chosen: string[] = [];
    for (const id of this.waiting) {
      if (chosen.length === room) break;
      if (!isPresent(id)) continue;
      const own = groupsOf(id);
      if (!own && inFlight.size + chosen.length === 0) return [id];
      if (!own || own.some((group) => busy.has(group))) continue;
      for (const group of own) busy.add(group);
      chosen.push(id);
    }
    return chosen;
  }
}
