import { join } from 'node:path';
import { type MasterConfig, masterPaths } from '@muster/config';
import { MAX_FORMER_KEYS, removeFile, writeFileDurably } from '@muster/protocol';
import { MusterError } from '@muster/values';
import { retryingOnConflict } from '../store/conflicts.ts';
import type { Store } from '../store/store.ts';
import { formatKeyChain, type KeyChain, newIdentity, readKeyChain, writeKeyChain } from './key-chain.ts';
import { openChain, sealChain } from './sealed-chain.ts';

export const SHARED_KEYS_MARK = 'master_keys';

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
      return { current: newIdentity(), former: [current, ...former] };
    });
  }

  retire(): Promise<void> {
    return this.#replace(({ current }) => ({ current, former: [] }));
  }

  /** In a cluster, takes on the keys that the others have. The first master gives the cluster its own. */
  agreeWithCluster(): Promise<void> {
    return this.#replace((chain) => chain);
  }

  #replace(next: (chain: KeyChain) => KeyChain): Promise<void> {
    const change = this.#change.then(async () => {
      const chain = this.store.cluster ? await retryingOnConflict(() => this.#share(next)) : next(this.#chain);
      if (formatKeyChain(chain) !== formatKeyChain(this.#chain)) await this.#save(chain);
    });
    this.#change = change.catch(() => {});
    return change;
  }

  async #share(next: (chain: KeyChain) => KeyChain): Promise<KeyChain> {
    const value = await this.store.mark(SHARED_KEYS_MARK);
    const shared = value === undefined ? undefined : openChain(value, this.#chain, masterPaths(this.config).keyDir);
    // A database that was restored from before a rotation must not undo it.
    const isOutdated = this.#chain.former.some(({ publicPem }) => publicPem === shared?.current.publicPem);
    const chain = next(shared && !isOutdated ? shared : this.#chain);
    if (chain !== shared)
      await this.store.write([{ op: 'mark', name: SHARED_KEYS_MARK, value: sealChain(chain), before: { value } }]);
    return chain;
  }

  async #save(chain: KeyChain): Promise<void> {
    const { keyDir } = masterPaths(this.config);
    await writeKeyChain(keyDir, chain);
    this.#chain = chain;
    removeFile(join(keyDir, 'master.pem'));
    await writeFileDurably(join(keyDir, 'master.pub'), Buffer.from(chain.current.publicPem));
  }
}
