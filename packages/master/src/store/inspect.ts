import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { type MasterConfig, masterPaths } from '@muster/config';
import { findUser } from '@muster/host';
import { MusterError } from '@muster/values';
import { existingKeyChain, newIdentity } from '../keys/key-chain.ts';
import { SHARED_KEYS_MARK } from '../keys/master-keys.ts';
import { openChain } from '../keys/sealed-chain.ts';
import { adviceOnLostStore, markerOf, objectionToEmptyStore } from './open.ts';
import { SQLITE_STORE_VERSION } from './sqlite/database.ts';

const SQLITE_HEADER = { magic: 'SQLite format 3\0', bytes: 100, pageSizeAt: 16, pagesAt: 28, versionAt: 60 };

export interface StoreInspection {
  /** Without any login. */
  readonly place: string;
  /** The master will begin it at its first start. */
  readonly isEmpty: boolean;
}

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** Reads only the header: SQLite itself would take locks, and replay the log of a master that has crashed. */
function damageOf(path: string): string | undefined {
  const { magic, bytes, pageSizeAt, pagesAt, versionAt } = SQLITE_HEADER;
  const header = Buffer.alloc(bytes);
  const descriptor = openSync(path, 'r');
  try {
    readSync(descriptor, header);
  } finally {
    closeSync(descriptor);
  }
  if (header.toString('latin1', 0, magic.length) !== magic) return 'is not a SQLite database';
  const version = header.readUInt32BE(versionAt);
  if (version > SQLITE_STORE_VERSION) return `has version ${version}, from a later release of Muster`;
  const isShort = sizeOf(path) < header.readUInt16BE(pageSizeAt) * header.readUInt32BE(pagesAt);
  // The log may hold the pages that the file lacks.
  return isShort && sizeOf(`${path}-wal`) === 0 ? 'has been cut short' : undefined;
}

function inspectSqlite(config: MasterConfig): StoreInspection {
  const { store: place } = masterPaths(config);
  const isEmpty = sizeOf(place) === 0;
  const damage = isEmpty ? existsSync(markerOf(config)) && 'is missing or empty' : damageOf(place);
  if (damage) throw new MusterError('STORE_UNUSABLE', `${place} ${damage}. ${adviceOnLostStore(config)}`);
  return { place, isEmpty };
}

async function inspectPostgres(url: string, config: MasterConfig, timeoutMs: number): Promise<StoreInspection> {
  const [{ Server }, { versionOf }, { readLink }] = await Promise.all([
    import('./postgres/server.ts'),
    import('./postgres/schema.ts'),
    import('./postgres/link/link.ts'),
  ]);
  // The master will have the name and the files of its own user, whoever asks now.
  const owner = config.user === undefined ? undefined : await findUser(config.user);
  const server = new Server(readLink(url, owner?.uid === process.getuid?.() ? undefined : owner), timeoutMs);
  let giveUp: NodeJS.Timeout | undefined;
  try {
    const query = await server.connect();
    giveUp = setTimeout(() => server.end(new Error('it does not answer')), timeoutMs);
    const place = `PostgreSQL at ${server.place}`;
    const described = `${place}, ${server.usesTls ? 'with' : 'without'} TLS`;
    if ((await versionOf(query, server.place)) === 0) {
      const objection = objectionToEmptyStore(config);
      if (objection) throw new MusterError('STORE_UNUSABLE', `${place} has no store. ${objection}`);
      return { place: described, isEmpty: true };
    }
    const [shared] = await query<{ value: string }>(
      'SELECT value FROM meta WHERE name = $1',
      `mark:${SHARED_KEYS_MARK}`,
    );
    // A master without a key would make one, and then be refused.
    const chain = existingKeyChain(config) ?? { current: newIdentity(), former: [] };
    if (shared) openChain(shared.value, chain, masterPaths(config).keyDir);
    return { place: described, isEmpty: false };
  } finally {
    clearTimeout(giveUp);
    server.end(new Error('the inspection is over'));
  }
}

/** Rejects with what would keep a master from using its store. Changes nothing, and takes no lock. */
export async function inspectStore(config: MasterConfig, timeoutMs: number): Promise<StoreInspection> {
  return config.store ? inspectPostgres(config.store, config, timeoutMs) : inspectSqlite(config);
}
