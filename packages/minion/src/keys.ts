import { dirname, join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import {
  createFileDurably,
  fingerprint,
  type Identity,
  keyFromPem,
  keyToPem,
  makePrivateFolder,
  readFileIfPresent,
  readOrCreateIdentity,
} from '@muster/protocol';
import { MusterError } from '@muster/values';

const PIN_FILE = 'minion_master.pub';

/** The folders that are ours alone, and that the minion's `user` must own. */
export function minionOwnedPaths(config: MinionConfig): string[] {
  const { keyDir, cacheDir, socket } = minionPaths(config);
  return [keyDir, cacheDir, dirname(socket)];
}

export function minionIdentity(config: MinionConfig): Identity {
  return readOrCreateIdentity({ pkiDir: config.pki_dir, keyDir: minionPaths(config).keyDir, name: 'minion' });
}

/** A pre-seeded pin lies where Salt's would. Salt's own RSA key in that place is passed over. */
function readPin(config: MinionConfig): { path: string; pem: string | undefined } {
  const seededPath = join(config.pki_dir, PIN_FILE);
  const seeded = keyFromPem('PUBLIC', readFileIfPresent(seededPath) ?? '');
  if (seeded) return { path: seededPath, pem: keyToPem('PUBLIC', seeded) };
  const path = join(minionPaths(config).keyDir, PIN_FILE);
  const text = readFileIfPresent(path);
  const key = keyFromPem('PUBLIC', text ?? '');
  // A damaged pin matches no master, rather than every one.
  return { path, pem: key ? keyToPem('PUBLIC', key) : text };
}

/** Throws unless this is the master that `master_finger` names, and the one that the minion met first. */
export function verifyMasterKey(config: MinionConfig, key: Buffer): void {
  const pem = keyToPem('PUBLIC', key);
  const finger = fingerprint(pem, config.hash_type);
  const mismatch = (expected: string): MusterError =>
    new MusterError('MASTER_KEY_MISMATCH', `The master's key has the fingerprint ${finger}, which is not ${expected}`);
  if (config.master_finger && config.master_finger.trim().toLowerCase() !== finger) {
    throw mismatch(`master_finger (${config.master_finger})`);
  }
  const pin = readPin(config);
  if (pin.pem === undefined) {
    makePrivateFolder(dirname(pin.path));
    if (!createFileDurably(pin.path, pem)) verifyMasterKey(config, key);
  } else if (pin.pem !== pem) {
    throw mismatch(`that of the key in ${pin.path}. Remove that file if the master's key was meant to change.`);
  }
}

export function fingerprintOf(config: MinionConfig, whose: 'minion' | 'master', hash: string): string | undefined {
  const pem = whose === 'minion' ? minionIdentity(config).publicPem : readPin(config).pem;
  return pem && fingerprint(pem, hash);
}
