import { dirname } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import { fingerprint, type Identity, type KeyLocation, readIdentity, readOrCreateIdentity } from '@muster/protocol';
import { knownMasterKey } from './master-key.ts';

/** The folders that are ours alone, and that the minion's `user` must own. */
export function minionOwnedPaths(config: MinionConfig): string[] {
  const { keyDir, cacheDir, socket } = minionPaths(config);
  return [keyDir, cacheDir, dirname(socket)];
}

function locationOf(config: MinionConfig): KeyLocation {
  return { pkiDir: config.pki_dir, keyDir: minionPaths(config).keyDir, name: 'minion' };
}

export function minionIdentity(config: MinionConfig): Identity {
  return readOrCreateIdentity(locationOf(config));
}

export function existingMinionIdentity(config: MinionConfig): Identity | undefined {
  return readIdentity(locationOf(config));
}

export function fingerprintOf(config: MinionConfig, whose: 'minion' | 'master', hash: string): string | undefined {
  const pem = whose === 'minion' ? minionIdentity(config).publicPem : knownMasterKey(config);
  return pem && fingerprint(pem, hash);
}
