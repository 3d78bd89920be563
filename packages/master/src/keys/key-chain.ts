import { join } from 'node:path';
import { type MasterConfig, masterPaths } from '@muster/config';
import {
  generateIdentity,
  type Identity,
  identityOf,
  keyFromPem,
  readFileIfPresent,
  readIdentity,
  readOrCreateIdentity,
  writeFileDurably,
} from '@muster/protocol';
import { MusterError, parseJson, t } from '@muster/values';

export const KEYS_FILE = 'master.keys';
const VERSION = 1;

const privateKey = t.string.refined('an X25519 private key', (pem) => keyFromPem('PRIVATE', pem));
const keysFile = t.record({
  version: t.int.refined(`at most ${VERSION}`, (version) => (version <= VERSION ? version : undefined)),
  current: privateKey,
  former: t.list(privateKey),
});

export interface KeyChain {
  readonly current: Identity;
  /** Newest first. Minions that know only one of these are led from it to the current one. */
  readonly former: readonly Identity[];
}

export function parseKeyChain(text: string, source: string): KeyChain {
  try {
    const { current, former } = keysFile.read(parseJson(text));
    return { current: identityOf(current), former: former.map(identityOf) };
  } catch {
    // The parser's own message could quote a key.
    throw new MusterError('INVALID_KEY', `${source} is damaged, or from a later release of Muster`);
  }
}

export function readKeysFile(path: string): KeyChain | undefined {
  const text = readFileIfPresent(path);
  return text === undefined ? undefined : parseKeyChain(text, path);
}

/** The file exists once the key has been rotated or restored, and then goes before `master.pem`. */
export function readKeyChain(config: MasterConfig): KeyChain {
  const { keyDir } = masterPaths(config);
  return (
    readKeysFile(join(keyDir, KEYS_FILE)) ?? {
      current: readOrCreateIdentity({ pkiDir: config.pki_dir, keyDir, name: 'master' }),
      former: [],
    }
  );
}

/** As `readKeyChain`, but it makes no key. */
export function existingKeyChain(config: MasterConfig): KeyChain | undefined {
  const { keyDir } = masterPaths(config);
  const rotated = readKeysFile(join(keyDir, KEYS_FILE));
  if (rotated) return rotated;
  const current = readIdentity({ pkiDir: config.pki_dir, keyDir, name: 'master' });
  return current && { current, former: [] };
}

export function formatKeyChain({ current, former }: KeyChain): string {
  const contents = {
    version: VERSION,
    current: current.privatePem,
    former: former.map(({ privatePem }) => privatePem),
  };
  return `${JSON.stringify(contents, null, 2)}\n`;
}

export function writeKeyChain(folder: string, chain: KeyChain): Promise<void> {
  return writeFileDurably(join(folder, KEYS_FILE), Buffer.from(formatKeyChain(chain)));
}

export function newIdentity(): Identity {
  return identityOf(privateKey.read(generateIdentity().privatePem));
}
