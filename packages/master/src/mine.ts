import type { Logger, MasterConfig } from '@muster/config';
import {
  decode,
  Encoded,
  encode,
  type Handlers,
  MESSAGE_LIMITS,
  type MineEntry,
  mineEntry,
  type mineMethods,
  type Requester,
} from '@muster/protocol';
import type { Verdict } from '@muster/targeting';
import { codeOf, type Dict, MusterError, messageOf, pythonRegex, type Value } from '@muster/values';
import pLimit from 'p-limit';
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
/** Reads that take turns each hold what they have found so far. The others wait, one for each minion. */
const [READS_AT_ONCE, LARGE_READS_AT_ONCE, LARGE_READ_BYTES] = [64, 4, 4 * 1024 * 1024];
/** A valid `allow_tgt` can be slow because of one reader's grains, so it is refused for all only after this many readers. */
const SLOW_READERS_BEFORE_REFUSAL = 3;
const [SLOW_RULES_BYTES, BYTES_PER_SLOW_RULE] = [1024 * 1024, 500];

/** A minion that reads, and what has been found for it in this request. */
interface Reader {
  readonly id: string;
  /** None if it is the minion's pillar that reads. */
  readonly session: Requester | undefined;
  readonly takeTurn: TakeTurn;
  /** By the digest of each `allow_tgt`, which is often the same for a whole fleet. */
  readonly verdicts: Map<string, Promise<Verdict>>;
}

export function fitsInMine(bus: EventBus, { name, value, allow_tgt = null }: MineEntry): boolean {
  return bus.fits([name, value, allow_tgt]);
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

/** No entry has a longer name in practice, and a reader must not feed the owner's patterns text of any length. */
const LONGEST_MATCHED_NAME = 256;

/** The rule of the `mine_get` setting. As in Salt, a pattern has to match only the start of an id or a name. */
export function mineAccess(rules: MasterConfig['mine_get']): (reader: string, name: string) => boolean {
  if (!rules) return () => true;
  const matcher = (pattern: string) => {
    const regex = pythonRegex(pattern, { sticky: true });
    return (text: string): boolean => text.search(regex) === 0;
  };
  const grants = Array.from(rules, ([ids, names]) => ({ fits: matcher(ids), names: names.map(matcher) }));
  return (reader, name) =>
    name.length <= LONGEST_MATCHED_NAME &&
    grants.some(({ fits, names }) => fits(reader) && names.some((matches) => matches(name)));
}

/** What minions publish for each other. Whatever a minion asks for or has written is worked on in its own turns. */
export class Mine {
  readonly #timeShare = new TimeShare(true);
  readonly #reads = new Turns();
  readonly #admit = pLimit(READS_AT_ONCE);
  readonly #admitLarge = pLimit(LARGE_READS_AT_ONCE);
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
    private readonly mayRead: (reader: string, name: string) => boolean = () => true,
  ) {}

  /** For the master, which may read everything, or for the pillar of `reader`, with that minion's rights. */
  async read(name: string, target: TargetExpression, reader: string | undefined): Promise<Dict> {
    const asIs = (value: Value): Value => value;
    if (reader !== undefined) return this.#readAs(this.#readerOf(reader), name, target, asIs);
    return this.#valuesOf(name, await this.fleet.resolve(target), asIs);
  }

  #readerOf(id: string, session?: Requester): Reader {
    return { id, session, takeTurn: this.#timeShare.turnsFor(`reader ${id}`), verdicts: new Map() };
  }

  /** One read at a time for each minion, so that those behind a slow one are turned away. */
  #readAs<T>(
    reader: Reader,
    name: string,
    target: TargetExpression,
    form: (value: Value) => T,
  ): Promise<Map<string, T>> {
    if (!this.mayRead(reader.id, name)) {
      this.log.warn(
        { reader: reader.id, name: name.slice(0, 100) },
        'mine_get does not let this minion read this entry',
      );
      return Promise.resolve(new Map());
    }
    const read = async (): Promise<Map<string, T>> =>
      this.#valuesOf(name, await this.#select(reader, target), form, reader);
    return this.#reads.take(reader.id, () => this.#admit(read));
  }

  async #select({ id, session, takeTurn }: Reader, target: TargetExpression): Promise<Resolution> {
    if (session?.isEnded) throw new MusterError('SESSION_ENDED', 'The session ended before the mine was read');
    if (this.clock.steady() < (this.#barredUntil.get(id) ?? 0)) {
      const message = `A target from this minion took too long, so it may give none for ${PENALTY_SECONDS} s`;
      throw new MusterError('TARGET_TOO_SLOW', message);
    }
    if (!(await takeTurn(() => this.bus.fits(target.tgt))))
      throw new MusterError('LIMIT_EXCEEDED', "The target is over the master's max_event_size");
    // Otherwise one minion could learn another's pillar, a guess at a time.
    return this.fleet.resolve({ ...target, isExactOnPillar: true, minionTurns: takeTurn }).catch((error) => {
      if (codeOf(error) === 'TARGET_TOO_SLOW') this.#barredUntil.set(id, this.#endOfPenalty());
      throw error;
    });
  }

  /** Each value is decoded and given its `form` in a turn of its own. */
  async #valuesOf<T>(
    name: string,
    selected: Resolution,
    form: (value: Value) => T,
    reader?: Reader,
  ): Promise<Map<string, T>> {
    const takeTurn = reader?.takeTurn ?? this.fleet.turns();
    const asked = [...selected.minions, ...selected.undecided];
    const sizes = await takeTurn(() => this.store.mineSizes(name, asked.length <= PAGE_ENTRIES ? asked : undefined));
    const undecided = selected.undecided.filter((id) => sizes.has(id));
    if (undecided.length > 0) {
      const about = { reader: reader?.id, name, undecided };
      this.log.warn(about, 'mine.get left out minions for which its target cannot be decided');
    }
    const owners = selected.minions.filter((id) => sizes.has(id));
    const collect = async (): Promise<Map<string, T>> => {
      const values = new Map<string, T>();
      let bytes = 0;
      for (const page of pagesOf(owners, sizes)) {
        const stored = await takeTurn(() => this.store.mine(name, page));
        for (const id of page) {
          const found = stored.get(id);
          const entry = found && (await takeTurn(() => mineEntry.read(decode(found))));
          if (!entry || (reader && entry.allow_tgt !== undefined && !(await this.#allows(id, entry, reader)))) continue;
          values.set(id, await takeTurn(() => form(entry.value)));
          bytes += found.length;
        }
        if (bytes > MESSAGE_LIMITS.bytes)
          throw new MusterError('LIMIT_EXCEEDED', `The values of ${name} are over ${MESSAGE_LIMITS.bytes} bytes`);
      }
      return values;
    };
    const isLarge = owners.reduce((sum, id) => sum + (sizes.get(id) ?? 0), 0) > LARGE_READ_BYTES;
    return isLarge ? this.#admitLarge(collect) : collect();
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
    // A first pillar that reads the mine must not fail here, or the minion would never get the pillar that decides
    // this.
    if (reader.session || !this.fleet.awaitsFirstPillar(reader.id)) throw new MusterError('UNDECIDED', unknown);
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
    return readers.has(reader) || readers.size >= SLOW_READERS_BEFORE_REFUSAL;
  }

  #endOfPenalty(): number {
    return this.clock.steady() + PENALTY_SECONDS * 1000;
  }

  handlers(): Handlers<typeof mineMethods, Requester, Encoded> {
    const { store, bus } = this;
    return {
      'mine.get': async ({ name, ...target }, session) => {
        const reader = this.#readerOf(session.who.id, session);
        const values = await this.#readAs(reader, name, target, encode);
        return reader.takeTurn(() => Encoded.dict(values).checkedAsResult());
      },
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
