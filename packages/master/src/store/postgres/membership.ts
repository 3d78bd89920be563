import { pause } from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Clock } from '../../clock.ts';
import { CHANNEL, LOCKS } from './schema.ts';
import type { Query, Server } from './server.ts';

/** A master's member id is the last two digits of each job id that it gives out. */
const MAX_MEMBERS = 100;
/** How often we poll the database for its members within the time after which it drops a silent session. */
const POLLS_PER_SILENCE = 10;
/** A reading of the database's clock that took longer than this is too vague to use. */
const SHARP_READING_MS = 100;
/** The database's own limits on silence do not cover a master that froze halfway through a message. */
const STUCK_SECONDS = 30;

type InTurn = <T>(work: (query: Query) => Promise<T>) => Promise<T>;

function takingTurns(query: Query): InTurn {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(() => work(query));
    last = result.catch(() => {});
    return result;
  };
}

/**
 * A master's membership: an advisory lock on the one connection through which it writes. Whatever takes the lock from it
 * takes the connection too, so a master that the others count as gone cannot write. Leadership is a second such lock.
 */
export class Membership {
  readonly leading: Promise<void>;
  readonly clock: Clock;
  isLeader = false;
  /** The ids of the masters that were members at the last poll. */
  liveMembers: ReadonlySet<number> = new Set();
  /** Hears the number of the latest notice. */
  onNotice: (lastNotice: number) => void = () => {};
  onPoll: () => void = () => {};
  #lead = (): void => {};
  #wallAtZero = 0;
  #unansweredTicks = 0;
  #writingSince: number | undefined;
  #watching: InTurn | undefined;

  private constructor(
    private readonly server: Server,
    private readonly writing: InTurn,
    readonly id: number,
    private readonly pid: number,
    { steady }: Clock,
  ) {
    this.clock = { steady, wall: () => this.#wallAtZero + steady() };
    this.leading = new Promise((resolve) => {
      this.#lead = resolve;
    });
  }

  static async join(server: Server, query: Query, clock: Clock): Promise<Membership> {
    const idleLimit = `SET idle_session_timeout = ${Math.ceil(server.silenceMs)}`;
    await query(
      `${idleLimit}; SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`,
    );
    for (let id = 0; id < MAX_MEMBERS; id++) {
      const [got] = await query<{ pid: number }>(
        `SELECT pg_backend_pid() AS pid WHERE pg_try_advisory_lock(${LOCKS.member}, ${id})`,
      );
      if (!got) continue;
      const membership = new Membership(server, takingTurns(query), id, got.pid, clock);
      const watch = await server.connect((payload) => membership.onNotice(Number(payload) || 0));
      await watch(`${idleLimit}; LISTEN ${CHANNEL}`);
      membership.#watching = takingTurns(watch);
      await membership.#poll();
      return membership;
    }
    throw new MusterError('STORE_UNAVAILABLE', `${MAX_MEMBERS} masters use PostgreSQL at ${server.place} already`);
  }

  get isSlow(): boolean {
    return this.clock.steady() - (this.#writingSince ?? Number.POSITIVE_INFINITY) > this.server.silenceMs / 5;
  }

  write<T>(work: (query: Query) => Promise<T>): Promise<T> {
    return this.writing((query) => {
      this.#writingSince = this.clock.steady();
      return work(query).finally(() => {
        this.#writingSince = undefined;
      });
    });
  }

  /** On the connection whose silence ends the membership, so it cannot hang. */
  readonly read: Query = async <Row>(sql: string, ...parameters: unknown[]) => {
    const rows = await (this.#watching as InTurn)((query) => query<Row>(sql, ...parameters));
    this.#unansweredTicks = 0;
    return rows;
  };

  /** Keeps the membership until the server ends. `mayLead` is asked at each turn. */
  keepAlive(mayLead: () => boolean): void {
    const { server } = this;
    const periodMs = server.silenceMs / POLLS_PER_SILENCE;
    const stopping = new AbortController();
    const repeat = async (work: () => Promise<unknown>): Promise<void> => {
      for (; !server.isEnded; await pause(periodMs, stopping.signal)) await work().catch((error) => server.end(error));
    };
    void repeat(() => this.#poll());
    void repeat(() => (mayLead() ? this.tryToLead() : this.writing((query) => query('SELECT'))));
    // Counted in ticks, so that a stall of this master does not use up the time.
    const watchdog = setInterval(() => {
      if (++this.#unansweredTicks >= POLLS_PER_SILENCE - 1) server.end(new Error('it does not answer'));
    }, periodMs);
    void server.ended.then(() => {
      clearInterval(watchdog);
      stopping.abort();
    });
  }

  async tryToLead(): Promise<void> {
    const sql = this.isLeader ? 'SELECT' : `SELECT WHERE pg_try_advisory_lock(${LOCKS.leader}, 0)`;
    this.isLeader = (await this.writing((query) => query(sql))).length > 0;
    if (this.isLeader) this.#lead();
  }

  async #poll(): Promise<void> {
    const askedAt = this.clock.steady();
    const members = await this.read<{ id: number; pid: number; now: number; notice: number; isReadOnly: boolean }>(
      `SELECT seat AS id, pid, extract(epoch FROM clock_timestamp())::float8 * 1000 AS now, notice,
         current_setting('transaction_read_only')::boolean AS "isReadOnly" FROM seats, counters`,
    );
    const own = members.find(({ id, pid }) => id === this.id && pid === this.pid);
    if (!own) throw new Error("it has dropped this master's session");
    // Another of the hosts may take writes now.
    if (own.isReadOnly) throw new Error('it has become read-only');
    const answeredAt = this.clock.steady();
    if (this.#wallAtZero === 0 || answeredAt - askedAt < SHARP_READING_MS) this.#setClock(own.now - answeredAt);
    this.liveMembers = new Set(members.map(({ id }) => id));
    this.onNotice(own.notice);
    this.onPoll();
    if (this.isSlow) await this.#dismissStuck();
  }

  /** A reading is always a little late. Following each one back would make stamps run out of order. */
  #setClock(wallAtZero: number): void {
    const change = wallAtZero - this.#wallAtZero;
    if (change > 0 || change < -SHARP_READING_MS) this.#wallAtZero = wallAtZero;
  }

  async #dismissStuck(): Promise<void> {
    await this.read(
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
       WHERE pid = ANY(pg_blocking_pids($1)) AND pid IN (SELECT pid FROM seats) AND usename = current_user
         AND wait_event_type = 'Client' AND state_change < now() - interval '${STUCK_SECONDS} s'`,
      this.pid,
    );
  }
}
