import type { Logger } from '@muster/config';
import {
  decode,
  Encoded,
  encode,
  type Handlers,
  MESSAGE_LIMITS,
  type MineEntry,
  mineEntry,
  type mineMethods,
  type Speaker,
} from '@muster/protocol';
import type { Verdict } from '@muster/targeting';
import { codeOf, type Dict, MusterError, messageOf, type Value } from '@muster/values';
import type { Clock } from './clock.ts';
import type { EventBus } from './events/bus.ts';
import type { Fleet, Resolution, TargetExpression } from './fleet.ts';
import { Lru } from './lru.ts';
import { digestOf } from './pillar/outline.ts';
import type { Store, Write } from './store/store.ts';
import { Turns } from './store/turns.ts';
import { type TakeTurn, TimeShare } from './time-share.ts';

export const MAX_ENTRIES_PER_MINION = 1000;
const PENALTY_SECONDS = 60;
/** How much is read from the store at once. */
const [PAGE_ENTRIES, PAGE_BYTES] = [256, 256 * 1024];
/** One reader's own grains can make a sound `allow_tgt` slow, so it takes this many before it is refused for all. */
const READERS_TO_CONDEMN = 3;
const [SLOW_RULES_BYTES, BYTES_PER_SLOW_RULE] = [1024 * 1024, 500];

/** A minion that reads, and what has been found for it in this request. */
interface Reader {
  readonly id: string;
  readonly isForPillar: boolean;
  /** By the digest of each `allow_tgt`, which is often the same for a whole fleet. */
  readonly verdicts: Map<string, Promise<Verdict>>;
}

export function fitsInMine(bus: EventBus, { name, value, allow_tgt = null }: MineEntry): boolean {
  return bus.fits([name, value, allow_tgt]);
}

/** A value that `isForWire` is encoded here, in its own turn, and not with all the others in the reply. */
function entryIn(stored: Uint8Array, isForWire: boolean): MineEntry {
  const entry = mineEntry.read(decode(stored));
  return isForWire ? { ...entry, value: new Encoded(encode(entry.value)) as unknown as Value } : entry;
}

function* pagesOf(ids: readonly string[], sizes: ReadonlyMap<string, number>): Iterable<string[]> {
  let [page, bytes]: [string[], number] = [[], 0];
  for (const id of ids) {
    bytes += sizes.get(id) ?? 0;
    if (page.push(id) < PAGE_ENTRIES && bytes < PAGE_BYTES) continue;
    yield page;
    [page, bytes] = [[], 0];
  }
  if (page.length > 0) yield page;
}

/** What minions publish for each other. Whatever a minion asks for or has written is worked on in its own turns. */
export class Mine {
  readonly #timeShare = new TimeShare(true);
  readonly #reads = new Turns();
  /** Until when the reads of each minion are refused, after a target in one of them was too slow. */
  readonly #barredUntil = new Map<string, number>();
  /** For each `allow_tgt` that has been too slow: for which readers, and until when it is not tried again. */
  readonly #slowRules = new Lru<Map<string, number>>(SLOW_RULES_BYTES);

  constructor(
    private readonly store: Store,
    private readonly fleet: Fleet,
    private readonly bus: EventBus,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** For the master, which may read everything, or for the pillar of `reader`, with that minion's rights. */
  read(name: string, target: TargetExpression, reader: string | undefined): Promise<Dict> {
    if (reader !== undefined) return this.#readAs({ id: reader, isForPillar: true, verdicts: new Map() }, name, target);
    return this.fleet.resolve(target).then((selected) => this.#valuesOf(name, selected, this.fleet.turns()));
  }

  /** One read at a time for each minion, so that those behind a slow one are turned away. */
  #readAs(reader: Reader, name: string, target: TargetExpression, session?: Speaker): Promise<Dict> {
    return this.#reads.take(reader.id, async () => {
      if (session?.isEnded) throw new MusterError('SESSION_ENDED', 'The session ended before the mine was read');
      if (this.clock.steady() < (this.#barredUntil.get(reader.id) ?? 0)) {
        const message = `A target from this minion took too long, so it may give none for ${PENALTY_SECONDS} s`;
        throw new MusterError('TARGET_TOO_SLOW', message);
      }
      const minionTurns = this.#timeShare.turnsFor(`reader ${reader.id}`);
      if (!(await minionTurns(() => this.bus.fits(target.tgt))))
        throw new MusterError('LIMIT_EXCEEDED', "The target is over the master's max_event_size");
      // Otherwise one minion could learn another's pillar, a guess at a time.
      const selected = await this.fleet.resolve({ ...target, isExactOnPillar: true, minionTurns }).catch((error) => {
        if (codeOf(error) === 'TARGET_TOO_SLOW') this.#barredUntil.set(reader.id, this.#endOfPenalty());
        throw error;
      });
      return this.#valuesOf(name, selected, minionTurns, reader);
    });
  }

  async #valuesOf(name: string, selected: Resolution, takeTurn: TakeTurn, reader?: Reader): Promise<Dict> {
    const asked = [...selected.minions, ...selected.undecided];
    const sizes = await takeTurn(() => this.store.mineSizes(name, asked.length <= PAGE_ENTRIES ? asked : undefined));
    const undecided = selected.undecided.filter((id) => sizes.has(id));
    if (undecided.length > 0) {
      const about = { reader: reader?.id, name, undecided };
      this.log.warn(about, 'mine.get left out minions for which its target cannot be decided');
    }
    const values: Dict = new Map();
    let bytes = 0;
    for (const page of pagesOf(
      selected.minions.filter((id) => sizes.has(id)),
      sizes,
    )) {
      const stored = await takeTurn(() => this.store.mine(name, page));
      for (const id of page) {
        const found = stored.get(id);
        const entry = found && (await takeTurn(() => entryIn(found, reader?.isForPillar === false)));
        if (!entry || (reader && entry.allow_tgt !== undefined && !(await this.#allows(id, entry, reader)))) continue;
        values.set(id, entry.value);
        bytes += found.length;
      }
      if (bytes > MESSAGE_LIMITS.bytes)
        throw new MusterError(
          'LIMIT_EXCEEDED',
          `The values of ${name} are over ${MESSAGE_LIMITS.bytes} bytes together`,
        );
    }
    return values;
  }

  /** Throws where it cannot tell, since a list that silently lacks a minion is worse than none. */
  async #allows(owner: string, entry: MineEntry, reader: Reader): Promise<boolean> {
    const about = { owner, reader: reader.id, name: entry.name };
    const subject = `The allow_tgt of ${owner}'s ${entry.name} in the mine`;
    let verdict: Verdict;
    try {
      verdict = await this.#verdictOn(owner, entry, reader);
    } catch (error) {
      if (codeOf(error) === 'TARGET_TOO_SLOW')
        throw new MusterError('TARGET_TOO_SLOW', `${subject} is too slow to tell whether ${reader.id} may read it`);
      if (codeOf(error) !== 'INVALID_TARGET') throw error;
      this.log.warn(about, `${subject} allows nobody. ${messageOf(error)}`);
      return false;
    }
    if (verdict !== undefined) return verdict;
    const unknown = `${subject} depends on grains or pillar of ${reader.id} that are not known`;
    // To fail here would keep the minion from ever having the pillar that could decide it.
    if (!reader.isForPillar || !this.fleet.awaitsFirstPillar(reader.id)) throw new MusterError('UNDECIDED', unknown);
    this.log.warn(about, `${unknown}, so its first pillar is compiled without that entry`);
    return false;
  }

  #verdictOn(
    owner: string,
    { allow_tgt: tgt = null, allow_tgt_type: tgt_type }: MineEntry,
    reader: Reader,
  ): Promise<Verdict> {
    const rule = digestOf(encode([tgt, tgt_type]));
    const verdict = reader.verdicts.get(rule) ?? this.#match(owner, rule, { tgt, tgt_type }, reader.id);
    reader.verdicts.set(rule, verdict);
    return verdict;
  }

  async #match(owner: string, rule: string, target: TargetExpression, reader: string): Promise<Verdict> {
    const turns = this.#timeShare.turnsFor(`owner ${owner}`);
    // Asked at each turn, so that readers who have been waiting are turned away too.
    const minionTurns: TakeTurn = (work) =>
      turns((isOver) => {
        if (this.#isKnownSlow(rule, reader)) throw new MusterError('TARGET_TOO_SLOW', 'It has been too slow before');
        return work(isOver);
      });
    try {
      const { minions, undecided } = await this.fleet.resolve({ ...target, minionTurns }, [reader]);
      return undecided.length > 0 ? undefined : minions.length > 0;
    } catch (error) {
      if (codeOf(error) === 'TARGET_TOO_SLOW' && !this.#isKnownSlow(rule, reader))
        this.#slowRules.use(rule, BYTES_PER_SLOW_RULE, () => new Map()).set(reader, this.#endOfPenalty());
      throw error;
    }
  }

  #isKnownSlow(rule: string, reader: string): boolean {
    const readers = this.#slowRules.peek(rule) ?? new Map<string, number>();
    for (const [id, until] of readers) if (until <= this.clock.steady()) readers.delete(id);
    return readers.has(reader) || readers.size >= READERS_TO_CONDEMN;
  }

  #endOfPenalty(): number {
    return this.clock.steady() + PENALTY_SECONDS * 1000;
  }

  handlers(): Handlers<typeof mineMethods, Speaker> {
    const { store, bus } = this;
    return {
      'mine.get': ({ name, ...target }, session) =>
        this.#readAs({ id: session.who.id, isForPillar: false, verdicts: new Map() }, name, target, session),
      'mine.delete': ({ name }, { who: { id } }) => store.write([{ op: 'forgetMine', id, name }]).then(() => null),
      async 'mine.set'({ entries, clear }, { who: { id } }) {
        const oversized = entries.find((entry) => !fitsInMine(bus, entry));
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
