import { dirname, join } from 'node:path';
import { admitsUsers, type Logger, type MasterConfig, masterPaths, silentLogger } from '@muster/config';
import { currentUser, type Identity, type KeyAction, type KeyEntry } from '@muster/protocol';
import type { Dict } from '@muster/values';
import type { Actor } from '../audit/entries.ts';
import { systemClock } from '../clock.ts';
import { EventBus } from '../events/bus.ts';
import { LongPoll } from '../store/long-poll.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';
import { readKeyChain } from './key-chain.ts';
import { KeyRing } from './key-ring.ts';
import { SeededKeys } from './seeded-keys.ts';
import { decideOnKey } from './signing-policy.ts';

export function masterIdentity(config: MasterConfig): Identity {
  return readKeyChain(config).current;
}

/** The folders that the master's `user` must own. */
export function masterOwnedPaths(config: MasterConfig): string[] {
  const { keyDir, store, controlSocket, userSocket } = masterPaths(config);
  return [
    keyDir,
    dirname(store),
    dirname(controlSocket),
    join(config.cachedir, 'muster'),
    ...(admitsUsers(config) ? [dirname(userSocket)] : []),
    // Salt's library looks for its sockets and files there.
    ...(config.salt_clients ? [config.sock_dir, config.cachedir, join(config.pki_dir, 'minions')] : []),
  ];
}

export async function loadKeyRing(config: MasterConfig, store: Store, bus: EventBus, log: Logger): Promise<KeyRing> {
  const seeded = new SeededKeys(config.pki_dir);
  const decide = (id: string, grains?: Dict) => decideOnKey(id, grains, config, log);
  return new KeyRing({ store, bus, seeded, decide, maxPending: config.max_pending_keys }, await store.keys());
}

export interface OfflineKeys {
  listKeys(): Promise<KeyEntry[]>;
  changeKeys(action: KeyAction, keys: readonly KeyEntry[]): Promise<KeyEntry[]>;
  close(): Promise<void>;
}

export const offlineActor = (): Actor => ({ user: currentUser(), origin: 'offline' });

/** For a master that is not running. */
export async function openKeyRing(config: MasterConfig): Promise<{ store: Store; bus: EventBus; ring: KeyRing }> {
  const store = await openStore(config, systemClock, silentLogger);
  const bus = new EventBus(store, new LongPoll(store), systemClock, config.max_event_size);
  return { store, bus, ring: await loadKeyRing(config, store, bus, silentLogger) };
}

export async function openKeys(config: MasterConfig): Promise<OfflineKeys> {
  const { store, ring } = await openKeyRing(config);
  return {
    listKeys: () => ring.list(),
    changeKeys: (action, keys) => ring.change(action, keys, offlineActor()),
    close: () => store.close(),
  };
}
