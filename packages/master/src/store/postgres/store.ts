// This is the store that several masters share. Each master holds an advisory lock on the one connection through which
// it writes, so a master that has lost its membership cannot write (see `membership.ts`). Commits are serialised by a
// lock on one row, and each adds notices to a table that every master reads in order to keep its memory up to date. A
// write about a minion counts only if the writer still holds that minion in the same epoch (see `guards.ts`).
import type { Logger } from '@muster/config';
import { MusterError } from '@muster/values';
import type { Clock } from '../../clock.ts';
import { Pruner } from '../retention/pruner.ts';
import { type Rows, SqlStore } from '../sql-store.ts';
import type { Commit, PresenceRecord, Retention, Store, Write } from '../store.ts';
import { PostgresCluster } from './cluster.ts';
import { holdersWhere } from './holders.ts';
import { readLink } from './link/link.ts';
import { Membership } from './membership.ts';
import { NOTICES_KEPT_MS, prunedTables, usedBytes } from './retention.ts';
import { BEGIN_MIGRATION, migrate, versionOf } from './schema.ts';
import { inTransaction, type Query, Server } from './server.ts';
import { copyToSqlite } from './transfer.ts';

export interface PostgresOptions {
  readonly url: string;
  readonly silenceMs: number;
  readonly clock: Clock;
  readonly log: Logger;
  /** If this is set, an empty database is refused, with this text as the reason. */
  readonly ifEmpty?: string | undefined;
}

function numbered(query: Query): Rows {
  return (sql, ...parameters) => {
    let count = 0;
    return query(
      sql.replaceAll('?', () => `$${++count}`),
      ...parameters,
    );
  };
}

export class PostgresStore extends SqlStore implements Store {
  readonly #listeners: ((commit: Commit) => void)[] = [];
  readonly #pruner: Pruner;

  private constructor(
    private readonly server: Server,
    readonly cluster: PostgresCluster,
    storeId: string,
  ) {
    super({
      storeId,
      latestEvent: '(SELECT event FROM counters)',
      rows: numbered(server.read),
      atOneMoment: (read) => server.atOneMoment((query) => read(numbered(query))),
    });
    this.#pruner = new Pruner(prunedTables(server.read, numbered(server.read)), () => cluster.clock.wall());
    this.onCommit((commit) => this.#pruner.noteCommit(commit));
    cluster.onCommit = ({ jids, eventsAfter, lastEvent, keys }) => {
      const commit = { hasEvents: lastEvent > eventsAfter, jids: new Set(jids), keys };
      for (const listener of this.#listeners) listener(commit);
    };
  }

  /** Rejects with `STORE_UNAVAILABLE` if another try may succeed. */
  static async open({ url, silenceMs, clock, log, ifEmpty }: PostgresOptions): Promise<PostgresStore> {
    const server = new Server(readLink(url), silenceMs);
    let giveUp: NodeJS.Timeout | undefined;
    try {
      const query = await server.connect();
      // Until the membership is being kept alive, nothing else would notice a connection that has gone silent.
      giveUp = setTimeout(() => server.end(new Error('it does not answer')), 3 * silenceMs);
      const prepare = async (): Promise<void> => {
        const version = await versionOf(query, server.place);
        if (version === 0 && ifEmpty)
          throw new MusterError('STORE_UNUSABLE', `PostgreSQL at ${server.place} has no store. ${ifEmpty}`);
        await migrate(query, version);
      };
      await inTransaction(query, prepare, BEGIN_MIGRATION);
      const membership = await Membership.join(server, query, clock);
      const [first] = await query<{ id: string; notice: number }>(
        `SELECT value AS id, notice FROM meta, counters WHERE name = 'store_id'`,
      );
      const holders = await holdersWhere(query, 'true');
      const cluster = new PostgresCluster(server, membership, { lastNotice: first?.notice ?? 0, holders }, log);
      return new PostgresStore(server, cluster, first?.id ?? '');
    } catch (error) {
      server.end(error);
      throw error;
    } finally {
      clearTimeout(giveUp);
    }
  }

  write(writes: readonly Write[]): Promise<void> {
    return this.cluster.commits.write(this.cluster.stamped(writes));
  }

  record(writes: readonly Write[]): void {
    this.cluster.commits.record(this.cluster.stamped(writes));
  }

  onCommit(listener: (commit: Commit) => void): void {
    this.#listeners.push(listener);
  }

  history(ids: readonly string[], limit: number): Promise<PresenceRecord[]> {
    return this.server.read(
      `SELECT id, change, reason, at FROM unnest($1::text[]) WITH ORDINALITY AS asked (id, place),
         LATERAL (SELECT * FROM history WHERE minion = id ORDER BY seq DESC LIMIT $2) AS latest ORDER BY place, seq`,
      ids,
      Math.max(0, limit),
    );
  }

  async usage(): ReturnType<Store['usage']> {
    return { bytes: await usedBytes(this.server.read), waitingWrites: this.cluster.commits.waiting };
  }

  async *prune(retention: Retention): ReturnType<Store['prune']> {
    if (!this.cluster.isLeader) return;
    yield* this.#pruner.pruneFront('notices', this.cluster.clock.wall() - NOTICES_KEPT_MS);
    yield* this.#pruner.prune(retention);
    await this.cluster.commits.write([{ op: 'release' }]);
  }

  async copyTo(path: string): Promise<void> {
    await this.write([]);
    await this.server.atOneMoment((query) => copyToSqlite(query, path));
  }

  async close(): Promise<void> {
    await this.cluster.commits.close();
    this.server.end(new MusterError('STORE_UNAVAILABLE', 'The master is stopping'));
  }
}
