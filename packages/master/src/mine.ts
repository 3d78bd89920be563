import type { Logger } from '@muster/config';
import type { Handlers, MineEntry, mineMethods, Speaker } from '@muster/protocol';
import { codeOf, type Dict, MusterError } from '@muster/values';
import type { Clock } from './clock.ts';
import type { EventBus } from './events/bus.ts';
import type { Fleet, Resolution, TargetExpression } from './fleet.ts';
import type { Store, Write } from './store/store.ts';

const MAX_ENTRIES_PER_MINION = 1000;
const PENALTY_SECONDS = 60;

/** What minions publish for each other. */
export class Mine {
  /** Until when the targets of each minion are refused, after one of them held the master up. */
  readonly #barredUntil = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly fleet: Fleet,
    private readonly bus: EventBus,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** Without a `reader` it is the master that asks, which may read everything. */
  async read(name: string, target: TargetExpression, reader: string | undefined): Promise<Dict> {
    const entries = await this.store.mine(name);
    // Otherwise one minion could learn another's pillar, a guess at a time.
    const exact = { ...target, isExactOnPillar: reader !== undefined };
    const { minions, undecided } = await this.#select(reader, exact, [...entries.keys()]);
    if (undecided.length > 0) {
      this.log.warn({ reader, name, undecided }, 'mine.get left out minions for which its target cannot be decided');
    }
    const values: Dict = new Map();
    for (const id of minions) {
      const entry = entries.get(id);
      if (entry && (reader === undefined || (await this.#allows(id, entry, reader)))) values.set(id, entry.value);
    }
    return values;
  }

  async #allows(
    owner: string,
    { allow_tgt: tgt, allow_tgt_type: tgt_type }: MineEntry,
    reader: string,
  ): Promise<boolean> {
    try {
      return tgt === undefined || (await this.#select(owner, { tgt, tgt_type }, [reader])).minions.length > 0;
    } catch (error) {
      if (codeOf(error) === 'INVALID_TARGET' || codeOf(error) === 'TARGET_TOO_SLOW') return false;
      throw error;
    }
  }

  async #select(author: string | undefined, target: TargetExpression, among: readonly string[]): Promise<Resolution> {
    if (author === undefined) return this.fleet.resolve(target, among);
    if (this.clock.steady() < (this.#barredUntil.get(author) ?? 0)) {
      throw new MusterError(
        'TARGET_TOO_SLOW',
        `A target from this minion took too long, so it may give none for ${PENALTY_SECONDS} s`,
      );
    }
    const bar = (): unknown => this.#barredUntil.set(author, this.clock.steady() + PENALTY_SECONDS * 1000);
    return this.fleet.resolve({ ...target, onTooSlow: bar }, among);
  }

  handlers(): Handlers<typeof mineMethods, Speaker> {
    const { store, bus } = this;
    return {
      'mine.get': ({ name, ...target }, { who }) => this.read(name, target, who.id),
      'mine.delete': ({ name }, { who: { id } }) => store.write([{ op: 'forgetMine', id, name }]).then(() => null),
      async 'mine.set'({ entries, clear }, { who: { id } }) {
        const oversized = entries.find(({ name, value, allow_tgt = null }) => !bus.fits([name, value, allow_tgt]));
        if (oversized)
          throw new MusterError(
            'LIMIT_EXCEEDED',
            `The value of ${oversized.name.slice(0, 100)} is over the master's max_event_size`,
          );
        const names = new Set([...(clear ? [] : await store.mineNames(id)), ...entries.map(({ name }) => name)]);
        if (names.size > MAX_ENTRIES_PER_MINION)
          throw new MusterError('LIMIT_EXCEEDED', `A minion may have ${MAX_ENTRIES_PER_MINION} entries in the mine`);
        await store.write([
          ...(clear ? [{ op: 'forgetMine' as const, id }] : []),
          ...entries.map((entry): Write => ({ op: 'mine', id, entry })),
        ]);
        return null;
      },
    };
  }
}
