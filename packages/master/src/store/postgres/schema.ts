import { randomBytes } from 'node:crypto';
import { MusterError } from '@muster/values';
import type { Query } from './server.ts';

const OLDEST_POSTGRESQL = 140_000;

/** The first keys of our advisory locks. The second key of a membership's lock is the member id. */
export const LOCKS = { member: 0x6d757374, leader: 0x6d757375, migration: 0x6d757376 };
export const CHANNEL = 'muster';
/** In `holders`, a member id that no master ever has. */
export const NO_MEMBER = -1;

/** Sorts by bytes, as SQLite does. */
const TEXT = 'text COLLATE "C"';

/**
 * The store's version is the number of these that it has been through. A released one never changes, and a new one must
 * leave the masters of the release before able to run on. In SQL a member id is called `seat`, and an epoch `tenure`.
 */
const MIGRATIONS = [
  `CREATE SCHEMA IF NOT EXISTS muster;
   CREATE TABLE version (number integer NOT NULL);
   INSERT INTO version VALUES (0);
   CREATE TABLE meta (name ${TEXT} PRIMARY KEY, value text NOT NULL);
   CREATE TABLE keys (
     minion ${TEXT}, denied integer, state text NOT NULL, pem text NOT NULL, PRIMARY KEY (minion, denied));
   CREATE TABLE minions (minion ${TEXT} PRIMARY KEY, address text NOT NULL, grains bytea NOT NULL);
   CREATE TABLE pillars (minion ${TEXT} PRIMARY KEY, pillar bytea NOT NULL);
   CREATE TABLE present (minion ${TEXT} PRIMARY KEY);
   CREATE TABLE history (
     seq bigint PRIMARY KEY, minion ${TEXT} NOT NULL, change text NOT NULL, reason text NOT NULL, at float8 NOT NULL);
   CREATE INDEX history_by_minion ON history (minion, seq);
   CREATE TABLE jobs (
     jid ${TEXT} PRIMARY KEY, created_at float8 NOT NULL, deliver_within float8 NOT NULL, job bytea NOT NULL,
     origin ${TEXT});
   CREATE UNIQUE INDEX jobs_by_origin ON jobs (origin) WHERE origin IS NOT NULL;
   CREATE TABLE mine (name ${TEXT} NOT NULL, minion ${TEXT} NOT NULL, entry bytea NOT NULL);
   CREATE INDEX mine_by_name ON mine USING hash (name);
   CREATE INDEX mine_by_minion ON mine (minion);
   CREATE TABLE outcomes (
     seq bigint NOT NULL, jid ${TEXT}, minion ${TEXT}, outcome text NOT NULL, acknowledged integer NOT NULL,
     settled integer NOT NULL, pid bigint, at float8 NOT NULL, result bytea, run_by integer, PRIMARY KEY (jid, minion));
   CREATE INDEX outcomes_in_order ON outcomes (jid, seq);
   CREATE INDEX outcomes_unsettled ON outcomes (minion) WHERE settled = 0;
   CREATE TABLE tokens (hash ${TEXT} PRIMARY KEY, expire float8 NOT NULL, login bytea NOT NULL);
   CREATE TABLE events (seq bigint PRIMARY KEY, at float8 NOT NULL, tag text NOT NULL, data bytea NOT NULL);

   CREATE TABLE counters (notice bigint NOT NULL, event bigint NOT NULL, outcome bigint NOT NULL, history bigint NOT NULL);
   INSERT INTO counters VALUES (0, 0, 0, 0);
   CREATE TABLE notices (seq bigint PRIMARY KEY, at float8 NOT NULL, body bytea NOT NULL);
   CREATE TABLE holders (minion ${TEXT} PRIMARY KEY, seat integer NOT NULL, tenure bigint NOT NULL, instance text NOT NULL);
   CREATE VIEW seats AS
     SELECT objid::integer AS seat, pid FROM pg_locks
     WHERE locktype = 'advisory' AND granted AND classid = ${LOCKS.member} AND objsubid = 2
       AND database = (SELECT oid FROM pg_database WHERE datname = current_database());`,
  `CREATE TABLE audit (
     seq bigint PRIMARY KEY, at float8 NOT NULL, pool ${TEXT} NOT NULL, kind text NOT NULL, actor text NOT NULL,
     entry bytea NOT NULL);
   CREATE INDEX audit_by_pool ON audit (pool, seq);`,
  `CREATE TABLE drift (minion ${TEXT} PRIMARY KEY, head bytea NOT NULL, marks bytea NOT NULL, states bytea NOT NULL);`,
];

export const BEGIN_MIGRATION = `BEGIN; SELECT pg_advisory_xact_lock(${LOCKS.migration}, 0)`;

/** 0 for a database that Muster has not used. */
export async function versionOf(query: Query, place: string): Promise<number> {
  const [server] = await query<{
    release: number;
    encoding: string;
    isStandby: boolean;
    isReadOnly: boolean;
    isUsed: boolean;
  }>(
    `SELECT current_setting('server_version_num')::integer AS release, current_setting('server_encoding') AS encoding,
       pg_is_in_recovery() AS "isStandby", current_setting('transaction_read_only')::boolean AS "isReadOnly",
       EXISTS (SELECT FROM pg_tables WHERE schemaname = 'muster' AND tablename = 'version') AS "isUsed"`,
  );
  const unusable = (why: string): Error => new MusterError('STORE_UNUSABLE', `PostgreSQL at ${place} ${why}`);
  if (!server || server.release < OLDEST_POSTGRESQL) throw unusable('is older than version 14');
  if (!['UTF8', 'SQL_ASCII'].includes(server.encoding)) throw unusable(`has the encoding ${server.encoding}, not UTF8`);
  if (server.isReadOnly) {
    const advice = 'Among several hosts, target_session_attrs=read-write picks the one that takes writes';
    const why = server.isStandby ? 'a standby' : 'read-only';
    throw new MusterError('STORE_UNAVAILABLE', `PostgreSQL at ${place} is ${why}. ${advice}`);
  }
  const [version] = server.isUsed ? await query<{ number: number }>('SELECT number FROM version') : [];
  const number = version?.number ?? 0;
  if (number > MIGRATIONS.length) throw unusable(`has a store of version ${number}, from a later release of Muster`);
  return number;
}

/** Within a transaction that began with `BEGIN_MIGRATION`, so that masters which start together take turns. */
export async function migrate(query: Query, version: number): Promise<void> {
  if (version === MIGRATIONS.length) return;
  for (const migration of MIGRATIONS.slice(version)) await query(migration);
  await query(`INSERT INTO meta VALUES ('store_id', $1) ON CONFLICT DO NOTHING`, randomBytes(4).toString('hex'));
  await query('UPDATE version SET number = $1', MIGRATIONS.length);
}
