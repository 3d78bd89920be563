import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Logger, type MasterConfig, masterPaths } from '@muster/config';
import { createFileDurably, makePrivateFolder } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import type { Clock } from '../clock.ts';
import { Database } from './sqlite-database.ts';
import { SqliteStore } from './sqlite-store.ts';
import type { Store } from './store.ts';

/** The store holds the accepted keys, so a master that has lost it must say so and not begin again in silence. */
export function openStore(config: MasterConfig, clock: Clock, log: Logger): Store {
  const { keyDir, store: path } = masterPaths(config);
  const marker = join(keyDir, 'store.created');
  const hasExisted = existsSync(marker);
  try {
    makePrivateFolder(keyDir);
    makePrivateFolder(dirname(path));
    const database = Database.open(path, hasExisted);
    if (!hasExisted) createFileDurably(marker, `${path}\n`);
    return new SqliteStore(database, clock, log);
  } catch (cause) {
    if (codeOf(cause) !== 'STORE_UNUSABLE' || !hasExisted) throw cause;
    // The store itself is sound, and must not be given up.
    if (/disk is full|disk I\/O error|ENOSPC|EACCES|EROFS/.test(messageOf(cause))) throw cause;
    const advice = `Restore it from a backup or, to start without its keys and jobs, move it away and remove ${marker}.`;
    throw new MusterError('STORE_UNUSABLE', `${messageOf(cause)}. ${advice}`, { cause });
  }
}
