import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  createFileDurably,
  isMinionId,
  KEY_GROUPS,
  type KeyEntry,
  makePrivateFolder,
  readFileIfPresent,
  replaceFileDurably,
} from '@muster/protocol';
import { MusterError, messageOf } from '@muster/values';
import { MasterKey, readMinionKey } from './rsa.ts';

function readRsaKey(path: string): KeyObject | undefined {
  const pem = readFileIfPresent(path);
  if (pem === undefined) return undefined;
  if (pem.includes('ENCRYPTED')) {
    throw new MusterError(
      'INVALID_KEY',
      `${path} has a passphrase. Import a copy without one, as 'openssl rsa' makes.`,
    );
  }
  try {
    const key = createPrivateKey(pem);
    return key.asymmetricKeyType === 'rsa' ? key : undefined;
  } catch (error) {
    throw new MusterError('INVALID_KEY', `${path} is not a private key: ${messageOf(error)}`);
  }
}

const pemOf = (key: KeyObject): string => String(key.export({ type: 'pkcs1', format: 'pem' }));

/** Gives the public key. One that is there already and differs is kept beside it. */
export function saveSaltKey(path: string, key: KeyObject): string {
  const { publicPem } = new MasterKey(key);
  const former = readRsaKey(path);
  makePrivateFolder(dirname(path));
  if (former && !former.equals(key)) createFileDurably(`${path}.before-${Date.now()}`, pemOf(former));
  replaceFileDurably(path, pemOf(key));
  replaceFileDurably(path.replace(/pem$/, 'pub'), publicPem);
  return publicPem;
}

export function readOrCreateSaltKey(path: string, pkiDir: string): MasterKey {
  const own = readRsaKey(path);
  if (own) return new MasterKey(own);
  if (readRsaKey(join(pkiDir, 'master.pem'))) {
    throw new MusterError(
      'NOT_IMPORTED',
      `Salt's minions know the key in ${pkiDir}, and would refuse a new one. Run 'muster import'.`,
    );
  }
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  saveSaltKey(path, privateKey);
  return new MasterKey(privateKey);
}

/** Only reads. `unusable` lists the files that hold no minion's RSA key. */
export function readSaltPki(folder: string): { key: KeyObject; minions: KeyEntry[]; unusable: string[] } {
  const key = readRsaKey(join(folder, 'master.pem'));
  if (!key) throw new MusterError('NOT_SALT_PKI', `${folder} has no master.pem with the RSA key of a Salt master`);
  const minions: KeyEntry[] = [];
  const unusable: string[] = [];
  // In Salt's order of precedence, for an id that is in several folders.
  for (const state of ['rejected', 'accepted', 'pending'] as const) {
    const group = join(folder, KEY_GROUPS[state]);
    for (const file of existsSync(group) ? readdirSync(group, { withFileTypes: true }) : []) {
      const path = join(group, file.name);
      const pem =
        !file.isDirectory() && isMinionId(file.name) && existsSync(path)
          ? readMinionKey(readFileSync(path, 'utf8'))
          : undefined;
      if (pem) minions.push({ id: file.name, state, pem });
      else unusable.push(path);
    }
  }
  return { key, minions, unusable };
}
