import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type MasterConfig, masterPaths } from '@muster/config';
import {
  generateIdentity,
  type Identity,
  identityOf,
  keyFromPem,
  MAX_FORMER_KEYS,
  readFileIfPresent,
  readOrCreateIdentity,
  writeFileDurably,
} from '@muster/protocol';
import { MusterError, parseJson, t } from '@muster/values';
import type { Store } from '../store/store.ts';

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

export function readKeysFile(path: string): KeyChain | undefined {
  const text = readFileIfPresent(path);
  if (text === undefined) return undefined;
  try {
    const { current, former } = keysFile.read(parseJson(text));
    return { current: identityOf(current), former: former.map(identityOf) };
  } catch {
    // The parser's own message could quote a key.
    throw new MusterError('INVALID_KEY', `${path} is damaged, or from a later release of Muster`);
  }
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

export function writeKeyChain(folder: string, { current, former }: KeyChain): Promise<void> {
  const contents = {
    version: VERSION,
    current: current.privatePem,
    former: former.map(({ privatePem }) => privatePem),
  };
  return writeFileDurably(join(folder, KEYS_FILE), Buffer.from(`${JSON.stringify(contents, null, 2)}\n`));
}

/** The master's own keys, and which minions have met the current one. */
export class MasterKeys {
  #chain: KeyChain;
  #change: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly config: MasterConfig,
    private readonly store: Store,
  ) {
    this.#chain = readKeyChain(config);
  }

  get chain(): KeyChain {
    return this.#chain;
  }

  noteSignIn(id: string, { current, former }: KeyChain): void {
    if (former.length > 0)
      this.store.record([{ op: 'mark', name: `master_key ${id}`, value: current.publicKey.toString('hex') }]);
  }

  async unaware(ids: readonly string[]): Promise<string[]> {
    const { current, former } = this.#chain;
    if (former.length === 0) return [];
    const met = await Promise.all(ids.map((id) => this.store.mark(`master_key ${id}`)));
    return ids.filter((_, index) => met[index] !== current.publicKey.toString('hex'));
  }

  rotate(): Promise<void> {
    return this.#replace(({ current, former }) => {
      if (former.length >= MAX_FORMER_KEYS)
        throw new MusterError('LIMIT_EXCEEDED', `${MAX_FORMER_KEYS} former keys are kept already: retire them first`);
      return { current: identityOf(privateKey.read(generateIdentity().privatePem)), former: [current, ...former] };
    });
  }

  retire(): Promise<void> {
    return this.#replace(({ current }) => ({ current, former: [] }));
  }

  #replace(next: (chain: KeyChain) => KeyChain): Promise<void> {
    const { keyDir } = masterPaths(this.config);
    const change = this.#change.then(async () => {
      const chain = next(this.#chain);
      await writeKeyChain(keyDir, chain);
      this.#chain = chain;
      rmSync(join(keyDir, 'master.pem'), { force: true });
      await writeFileDurably(join(keyDir, 'master.pub'), Buffer.from(chain.current.publicPem));
    });
    this.#change = change.catch(() => {});
    return change;
  }
}
