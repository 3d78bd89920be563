import type { Logger } from '@muster/config';
import type { Clock } from '../../clock.ts';
import type { Cluster, Holder, Member } from '../cluster.ts';
import { GroupCommit } from '../group-commit.ts';
import type { Notice } from '../notices.ts';
import type { Write } from '../store.ts';
import { commit } from './commit.ts';
import { Follower } from './follower.ts';
import { subjectsOf } from './guards.ts';
import { LOCKS } from './schema.ts';
import type { Seat } from './seat.ts';
import type { Server } from './server.ts';
import type { SharedWrite } from './writes.ts';

export interface Beginning {
  readonly lastNotice: number;
  /** Read after `lastNotice`, so the notices from there on bring it up to date. */
  readonly holders: Map<string, Holder>;
}

export class PostgresCluster implements Cluster {
  readonly commits: GroupCommit<SharedWrite>;
  readonly seat: number;
  readonly clock: Clock;
  readonly ended: Promise<Error>;
  readonly leading: Promise<void>;
  onCommit: (notice: Notice<'commit'>) => void = () => {};
  readonly #follower: Follower;
  readonly #holders: Map<string, Holder>;
  /** Tenures up to here are those of earlier masters in this seat. */
  readonly #startedAt: number;
  #handler: (notice: Notice) => void | Promise<void> = () => {};
  #isFollowing = false;
  #isAdopting = false;
  #seatsAtAdoption = '';

  constructor(
    private readonly server: Server,
    private readonly own: Seat,
    { lastNotice, holders }: Beginning,
    log: Logger,
  ) {
    ({ number: this.seat, clock: this.clock, leading: this.leading } = own);
    this.ended = server.ended;
    this.#holders = holders;
    this.#startedAt = lastNotice;
    this.#follower = new Follower(own.read, lastNotice, (notice) => this.#take(notice));
    this.commits = new GroupCommit<SharedWrite>(async (lists) => {
      const { lastNotice, conflicts } = await own.write((query) => commit(query, lists, this.seat, this.clock.wall));
      // They are stored, whatever becomes of this master now.
      await this.#reach(lastNotice).catch(() => {});
      return conflicts;
    }, log);
    own.keep(() => this.#isFollowing);
  }

  get isLeader(): boolean {
    return this.own.isLeader;
  }

  get isSlow(): boolean {
    return this.own.isSlow;
  }

  holds(id: string): boolean {
    const holder = this.#holders.get(id);
    return holder?.seat === this.seat && holder.tenure > this.#startedAt;
  }

  otherHolderOf(id: string): Holder | undefined {
    const holder = this.#holders.get(id);
    return holder && holder.seat !== this.seat && this.own.taken.has(holder.seat) ? holder : undefined;
  }

  members(): Promise<Member[]> {
    return this.server.read<Member>(
      `SELECT seat, application_name AS name,
         EXISTS (SELECT FROM pg_locks WHERE pid = seats.pid AND locktype = 'advisory' AND classid = ${LOCKS.leader}) AS "isLeader",
         (SELECT count(*) FROM holders JOIN present USING (minion) WHERE seat = seats.seat) AS present
       FROM seats JOIN pg_stat_activity USING (pid) ORDER BY seat`,
    );
  }

  async follow(handler: (notice: Notice) => void | Promise<void>): Promise<void> {
    this.#handler = handler;
    await this.commits.write([{ op: 'adopt', whose: 'inherited' }]);
    this.#isFollowing = true;
    this.own.onNews = (lastNotice) => void this.#reach(lastNotice).catch(() => {});
    this.own.onLook = () => this.#adoptOrphans();
    await this.own.tryToLead();
  }

  async catchUp(): Promise<void> {
    const [counters] = await this.own.read<{ notice: number }>('SELECT notice FROM counters');
    await this.#reach(counters?.notice ?? 0);
  }

  claim(id: string, instance: string): Promise<void> {
    return this.commits.write([{ op: 'claim', id, instance }]);
  }

  tell(notice: Notice): void {
    this.commits.record([{ op: 'tell', notice }]);
  }

  /** Notes in which tenure each decision about a minion was made. */
  stamped(writes: readonly Write[]): SharedWrite[] {
    return writes.map((write) => {
      const ids = subjectsOf(write);
      if (ids.length === 0) return write;
      const held = ids.filter((id) => this.holds(id));
      return { op: 'asHolder', write, tenures: new Map(held.map((id) => [id, this.#holders.get(id)?.tenure ?? 0])) };
    });
  }

  async #reach(lastNotice: number): Promise<void> {
    try {
      await this.#follower.reach(lastNotice);
    } catch (error) {
      // What is in memory can no longer be trusted.
      this.server.end(error);
      throw await this.ended;
    }
  }

  #take(notice: Notice): void | Promise<void> {
    if (notice.type === 'commit') return this.onCommit(notice);
    if (notice.type === 'released') for (const id of notice.ids) this.#holders.delete(id);
    if (notice.type !== 'holder') return this.#handler(notice);
    const { id, seat, tenure, instance } = notice;
    const isNews = seat !== this.seat || tenure !== this.#holders.get(id)?.tenure;
    this.#holders.set(id, { seat, tenure, instance });
    return isNews ? this.#handler(notice) : undefined;
  }

  #adoptOrphans(): void {
    const { taken, isLeader } = this.own;
    if (!isLeader || this.#isAdopting) return;
    const seats = [...taken].sort().join();
    // A master that held no minion may still have left runners.
    if (seats === this.#seatsAtAdoption && [...this.#holders.values()].every(({ seat }) => taken.has(seat))) return;
    this.#isAdopting = true;
    this.commits
      .write([{ op: 'adopt', whose: 'orphans' }])
      .then(() => {
        this.#seatsAtAdoption = seats;
      })
      // The failure has been logged, and the next look tries again.
      .catch(() => {})
      .finally(() => {
        this.#isAdopting = false;
      });
  }
}
