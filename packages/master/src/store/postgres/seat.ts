import { pause } from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { Clock } from '../../clock.ts';
import { CHANNEL, LOCKS } from './schema.ts';
import type { Query, Server } from './server.ts';

/** A seat's number ends each job id that its master gives out. */
const SEATS = 100;
/** How often the database hears from us, and is asked who is there, within its time for silence. */
const LOOKS_PER_SILENCE = 10;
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
 * takes the connection too, so a master that the others count as gone cannot write. The lead is a second such lock.
 */
export class Seat {
  readonly leading: Promise<void>;
  readonly clock: Clock;
  isLeader = false;
  /** The seats that were taken at the last look. */
  taken: ReadonlySet<number> = new Set();
  /** Hears the number of the latest notice. */
  onNews: (lastNotice: number) => void = () => {};
  onLook: () => void = () => {};
  #lead = (): void => {};
  #wallAtZero = 0;
  #unansweredTicks = 0;
  #writingSince: number | undefined;
  #watching: InTurn | undefined;

  private constructor(
    private readonly server: Server,
    private readonly writing: InTurn,
    readonly number: number,
    private readonly pid: number,
    { steady }: Clock,
  ) {
    this.clock = { steady, wall: () => this.#wallAtZero + steady() };
    this.leading = new Promise((resolve) => {
      this.#lead = resolve;
    });
  }

  static async take(server: Server, query: Query, clock: Clock): Promise<Seat> {
    const idleLimit = `SET idle_session_timeout = ${Math.ceil(server.silenceMs)}`;
    await query(
      `${idleLimit}; SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`,
    );
    for (let number = 0; number < SEATS; number++) {
      const [got] = await query<{ pid: number }>(
        `SELECT pg_backend_pid() AS pid WHERE pg_try_advisory_lock(${LOCKS.seat}, ${number})`,
      );
      if (!got) continue;
      const seat = new Seat(server, takingTurns(query), number, got.pid, clock);
      const watch = await server.connect((payload) => seat.onNews(Number(payload) || 0));
      await watch(`${idleLimit}; LISTEN ${CHANNEL}`);
      seat.#watching = takingTurns(watch);
      await seat.#look();
      return seat;
    }
    throw new MusterError('STORE_UNAVAILABLE', `${SEATS} masters use PostgreSQL at ${server.place} already`);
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

  /** On the connection whose silence ends the seat, so it cannot hang. */
  readonly read: Query = async <Row>(sql: string, ...parameters: unknown[]) => {
    const rows = await (this.#watching as InTurn)((query) => query<Row>(sql, ...parameters));
    this.#unansweredTicks = 0;
    return rows;
  };

  /** Keeps the seat until the server ends. `mayLead` is asked at each turn. */
  keep(mayLead: () => boolean): void {
    const { server } = this;
    const periodMs = server.silenceMs / LOOKS_PER_SILENCE;
    const stopping = new AbortController();
    const repeat = async (work: () => Promise<unknown>): Promise<void> => {
      for (; !server.isEnded; await pause(periodMs, stopping.signal)) await work().catch((error) => server.end(error));
    };
    void repeat(() => this.#look());
    void repeat(() => (mayLead() ? this.tryToLead() : this.writing((query) => query('SELECT'))));
    // Counted in ticks, so that a stall of this master does not use up the time.
    const watchdog = setInterval(() => {
      if (++this.#unansweredTicks >= LOOKS_PER_SILENCE - 1) server.end(new Error('it does not answer'));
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

  async #look(): Promise<void> {
    const askedAt = this.clock.steady();
    const seats = await this.read<{ seat: number; pid: number; now: number; notice: number; isReadOnly: boolean }>(
      `SELECT seat, pid, extract(epoch FROM clock_timestamp())::float8 * 1000 AS now, notice,
         current_setting('transaction_read_only')::boolean AS "isReadOnly" FROM seats, counters`,
    );
    const own = seats.find(({ seat, pid }) => seat === this.number && pid === this.pid);
    if (!own) throw new Error("it has dropped this master's session");
    // Another of the hosts may take writes now.
    if (own.isReadOnly) throw new Error('it has become read-only');
    const answeredAt = this.clock.steady();
    if (this.#wallAtZero === 0 || answeredAt - askedAt < SHARP_READING_MS) this.#setClock(own.now - answeredAt);
    this.taken = new Set(seats.map(({ seat }) => seat));
    this.onNews(own.notice);
    this.onLook();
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
