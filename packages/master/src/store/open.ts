import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Logger, type MasterConfig, masterPaths } from '@muster/config';
import { createFileDurably, makePrivateFolder, syncPath } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import type { Clock } from '../clock.ts';
import { Database } from './sqlite/database.ts';
import { SqliteStore } from './sqlite/store.ts';
import type { Store } from './store.ts';

/** Exists once this master has had a store. */
export function markerOf(config: MasterConfig): string {
  return join(masterPaths(config).keyDir, 'store.created');
}

export function adviceOnLostStore(config: MasterConfig): string {
  return `Restore it from a backup or, to start without its keys and jobs, move it away and remove ${markerOf(config)}.`;
}

function openSqlite(config: MasterConfig, clock: Clock, log: Logger, hasExisted: boolean): Store {
  const { store: path } = masterPaths(config);
  try {
    makePrivateFolder(dirname(path));
    return new SqliteStore(Database.open(path, hasExisted), clock, log);
  } catch (cause) {
    if (codeOf(cause) !== 'STORE_UNUSABLE' || !hasExisted) throw cause;
    // The store itself is sound, and must not be given up.
    if (/disk is full|disk I\/O error|ENOSPC|EACCES|EROFS/.test(messageOf(cause))) throw cause;
    throw new MusterError('STORE_UNUSABLE', `${messageOf(cause)}. ${adviceOnLostStore(config)}`, { cause });
  }
}

/** The reason not to create a new store in an empty PostgreSQL database, if there is one. */
export function objectionToEmptyStore(config: MasterConfig): string | undefined {
  const { store: path } = masterPaths(config);
  if (existsSync(path)) return `Run 'muster move-store' to bring ${path} there.`;
  return existsSync(markerOf(config))
    ? `This master has had one. Restore it from a backup or, to start without its keys and jobs, remove ${markerOf(config)}.`
    : undefined;
}

async function openPostgres(url: string, config: MasterConfig, clock: Clock, log: Logger): Promise<Store> {
  const ifEmpty = objectionToEmptyStore(config);
  const { PostgresStore } = await import('./postgres/store.ts');
  return PostgresStore.open({ url, silenceMs: config.failover_timeout * 1000, clock, log, ifEmpty });
}

/** The store holds the accepted keys, so a master that has lost it must say so and not begin again in silence. */
export async function openStore(config: MasterConfig, clock: Clock, log: Logger): Promise<Store> {
  const marker = markerOf(config);
  const hasExisted = existsSync(marker);
  makePrivateFolder(dirname(marker));
  const store = config.store
    ? await openPostgres(config.store, config, clock, log)
    : openSqlite(config, clock, log, hasExisted);
  try {
    if (!hasExisted) createFileDurably(marker, '');
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** Moves a stopped master's SQLite store into its PostgreSQL database. The file is kept under another name. */
export async function moveStore(
  config: MasterConfig,
): Promise<{ place: string; counts: Map<string, number>; keptAs: string }> {
  const { store: path } = masterPaths(config);
  if (!config.store)
    throw new MusterError('INVALID_CONFIG', "First set store: postgres://... in the master's configuration");
  const { copyToPostgres } = await import('./postgres/transfer.ts');
  const database = Database.open(path, true);
  const copied = await copyToPostgres(database, config.store, config.failover_timeout * 1000).finally(() =>
    database.close(),
  );
  // Otherwise a master that was started on it again would send its open jobs a second time.
  const keptAs = `${path}.moved-${new Date().toISOString().replace(/\D/g, '')}`;
  await rename(path, keptAs);
  await syncPath(dirname(path));
  return { ...copied, keptAs };
}
