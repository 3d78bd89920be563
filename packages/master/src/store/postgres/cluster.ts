import type { Logger } from '@muster/config';
import type { Clock } from '../../clock.ts';
import type { Cluster, Holder, Member } from '../cluster.ts';
import { GroupCommit } from '../group-commit.ts';
import type { Notice } from '../notices.ts';
import type { Write } from '../store.ts';
import { commit } from './commit.ts';
import { Follower } from './follower.ts';
import { subjectsOf } from './guards.ts';
import type { Membership } from './membership.ts';
import { LOCKS } from './schema.ts';
import type { Server } from './server.ts';
import type { SharedWrite } from './writes.ts';

export interface Beginning {
  readonly lastNotice: number;
  /** Read after `lastNotice`, so the notices from there on bring it up to date. */
  readonly holders: Map<string, Holder>;
}

export class PostgresCluster implements Cluster {
  readonly commits: GroupCommit<SharedWrite>;
  readonly memberId: number;
  readonly clock: Clock;
  readonly ended: Promise<Error>;
  readonly leading: Promise<void>;
  onCommit: (notice: Notice<'commit'>) => void = () => {};
  readonly #follower: Follower;
  readonly #holders: Map<string, Holder>;
  /** Epochs up to here are those of earlier masters with this member id. */
  readonly #startedAt: number;
  #handler: (notice: Notice) => void | Promise<void> = () => {};
  #isFollowing = false;
  #isAdopting = false;
  #membersAtAdoption = '';

  constructor(
    private readonly server: Server,
    private readonly membership: Membership,
    { lastNotice, holders }: Beginning,
    log: Logger,
  ) {
    ({ id: this.memberId, clock: this.clock, leading: this.leading } = membership);
    this.ended = server.ended;
    this.#holders = holders;
    this.#startedAt = lastNotice;
    this.#follower = new Follower(membership.read, lastNotice, (notice) => this.#take(notice));
    this.commits = new GroupCommit<SharedWrite>(async (lists) => {
      const { lastNotice, conflicts } = await membership.write((query) =>
        commit(query, lists, this.memberId, this.clock.wall),
      );
      // They are stored, whatever becomes of this master now.
      await this.#reach(lastNotice).catch(() => {});
      return conflicts;
    }, log);
    membership.keepAlive(() => this.#isFollowing);
  }

  get isLeader(): boolean {
    return this.membership.isLeader;
  }

  get isSlow(): boolean {
    return this.membership.isSlow;
  }

  holds(id: string): boolean {
    const holder = this.#holders.get(id);
    return holder?.memberId === this.memberId && holder.epoch > this.#startedAt;
  }

  otherHolderOf(id: string): Holder | undefined {
    const holder = this.#holders.get(id);
    return holder && holder.memberId !== this.memberId && this.membership.liveMembers.has(holder.memberId)
      ? holder
      : undefined;
  }

  members(): Promise<Member[]> {
    return this.server.read<Member>(
      `SELECT seat AS "memberId", application_name AS name,
         EXISTS (SELECT FROM pg_locks WHERE pid = seats.pid AND locktype = 'advisory' AND classid = ${LOCKS.leader}) AS "isLeader",
         (SELECT count(*) FROM holders JOIN present USING (minion) WHERE seat = seats.seat) AS present
       FROM seats JOIN pg_stat_activity USING (pid) ORDER BY seat`,
    );
  }

  async follow(handler: (notice: Notice) => void | Promise<void>): Promise<void> {
    this.#handler = handler;
    await this.commits.write([{ op: 'adopt', whose: 'inherited' }]);
    this.#isFollowing = true;
    this.membership.onNotice = (lastNotice) => void this.#reach(lastNotice).catch(() => {});
    this.membership.onPoll = () => this.#adoptOrphans();
    await this.membership.tryToLead();
  }

  async catchUp(): Promise<void> {
    const [counters] = await this.membership.read<{ notice: number }>('SELECT notice FROM counters');
    await this.#reach(counters?.notice ?? 0);
  }

  claim(id: string, instance: string): Promise<void> {
    return this.commits.write([{ op: 'claim', id, instance }]);
  }

  tell(notice: Notice): void {
    this.commits.record([{ op: 'tell', notice }]);
  }

  /** Notes in which epoch each decision about a minion was made. */
  stamped(writes: readonly Write[]): SharedWrite[] {
    return writes.map((write) => {
      const ids = subjectsOf(write);
      if (ids.length === 0) return write;
      const held = ids.filter((id) => this.holds(id));
      return { op: 'asHolder', write, epochs: new Map(held.map((id) => [id, this.#holders.get(id)?.epoch ?? 0])) };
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
    const { id, seat: memberId, tenure: epoch, instance } = notice;
    const isNews = memberId !== this.memberId || epoch !== this.#holders.get(id)?.epoch;
    this.#holders.set(id, { memberId, epoch, instance });
    return isNews ? this.#handler(notice) : undefined;
  }

  #adoptOrphans(): void {
    const { liveMembers, isLeader } = this.membership;
    if (!isLeader || this.#isAdopting) return;
    const members = [...liveMembers].sort().join();
    // A master that held no minion may still have left runners.
    if (
      members === this.#membersAtAdoption &&
      [...this.#holders.values()].every(({ memberId }) => liveMembers.has(memberId))
    )
      return;
    this.#isAdopting = true;
    this.commits
      .write([{ op: 'adopt', whose: 'orphans' }])
      .then(() => {
        this.#membersAtAdoption = members;
      })
      // The failure has been logged, and the next poll tries again.
      .catch(() => {})
      .finally(() => {
        this.#isAdopting = false;
      });
  }
}
