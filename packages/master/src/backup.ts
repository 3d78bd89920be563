import { constants, existsSync } from 'node:fs';
import { copyFile, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type MasterConfig, masterPaths } from '@muster/config';
import { makePrivateFolder, syncPath, writeFileDurably } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { KEYS_FILE, type KeyChain, readKeysFile, writeKeyChain } from './keys/key-chain.ts';
import { Database } from './store/sqlite/database.ts';
import { prepareRestored } from './store/sqlite/restore.ts';
import type { Store } from './store/store.ts';

const STORE_FILE = 'store.sqlite';
const SALT_KEY_FILES = ['salt_master.pem', 'salt_master.pub'];

async function copySaltKey(from: string, to: string): Promise<void> {
  for (const name of SALT_KEY_FILES.filter((each) => existsSync(join(from, each)))) {
    await writeFileDurably(join(to, name), await readFile(join(from, name)));
  }
}

/** The keys are written last, so a folder that has them is whole. */
export async function backUp(store: Store, keys: KeyChain, keyDir: string, folder: string): Promise<void> {
  await mkdir(folder, { mode: 0o700 }).catch((error: unknown) => {
    throw new MusterError('BACKUP_FAILED', `A backup needs a new folder: ${messageOf(error)}`);
  });
  try {
    await store.copyTo(join(folder, STORE_FILE));
    await copySaltKey(keyDir, folder);
    await writeKeyChain(folder, keys);
    await syncPath(dirname(folder));
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw new MusterError('BACKUP_FAILED', `The backup failed, and was removed: ${messageOf(error)}`);
  }
}

function checkNoMasterRuns(store: string): void {
  try {
    Database.open(store, true).close();
  } catch (error) {
    // A store that is missing or damaged is the usual reason to restore.
    if (codeOf(error) === 'ALREADY_RUNNING')
      throw new MusterError('ALREADY_RUNNING', 'Stop the master before you restore it');
  }
}

/** Gives the files that it moved out of the way. Nothing is touched until the backup has been found sound. */
export async function restore(config: MasterConfig, folder: string): Promise<string[]> {
  const { store, keyDir } = masterPaths(config);
  const missing = [STORE_FILE, KEYS_FILE].find((name) => !existsSync(join(folder, name)));
  if (missing) throw new MusterError('NOT_A_BACKUP', `${folder} is not a whole backup: it has no ${missing}`);
  readKeysFile(join(folder, KEYS_FILE));
  for (const path of [keyDir, dirname(store)]) makePrivateFolder(path);
  checkNoMasterRuns(store);

  const stamp = new Date().toISOString().replace(/\D/g, '');
  const incoming = `${store}.restoring-${stamp}`;
  try {
    await copyFile(join(folder, STORE_FILE), incoming, constants.COPYFILE_EXCL);
    prepareRestored(incoming);
    await syncPath(incoming);
  } catch (error) {
    await rm(incoming, { force: true });
    throw new MusterError('NOT_A_BACKUP', `The store in ${folder} cannot be restored: ${messageOf(error)}`);
  }
  const aside = (path: string): string => path.replace(/(-wal)?$/, `.before-${stamp}$1`);
  const replaced = [
    store,
    `${store}-wal`,
    ...[KEYS_FILE, 'master.pem', 'master.pub', ...SALT_KEY_FILES.filter((name) => existsSync(join(folder, name)))].map(
      (name) => join(keyDir, name),
    ),
  ].filter(existsSync);
  for (const path of replaced) await rename(path, aside(path));
  await writeFileDurably(join(keyDir, KEYS_FILE), await readFile(join(folder, KEYS_FILE)));
  await copySaltKey(folder, keyDir);
  await rename(incoming, store);
  await syncPath(dirname(store));
  return replaced.map(aside);
}
