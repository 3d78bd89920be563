import { type MasterConfig, masterPaths } from '@muster/config';
import type { KeyEntry } from '@muster/protocol';
import { systemClock } from '../clock.ts';
import { type ImportedMine, importMines } from '../mine-import.ts';
import { Conversions } from './conversions.ts';
import { offlineActor, openKeyRing } from './open.ts';

export interface Imported {
  readonly publicPem: string;
  readonly added: readonly KeyEntry[];
  /** Ids that have a key here already, or have converted. */
  readonly kept: readonly string[];
  readonly unusable: readonly string[];
  readonly mine: ImportedMine;
}

/** Takes over a Salt master's key, and its minions' keys and mine. `becomeOwner` is called once Salt's files have been read. */
export async function importFromSalt(
  config: MasterConfig,
  folders: { pki: string; cache: string },
  becomeOwner: () => void,
): Promise<Imported> {
  const { readSaltMine, readSaltPki, saveSaltKey } = await import('@muster/salt-link');
  const { key, minions, unusable } = readSaltPki(folders.pki);
  const mines = minions.flatMap(({ id, state }) => (state === 'accepted' && readSaltMine(folders.cache, id)) || []);
  const by = { ...offlineActor(), origin: 'import' };
  becomeOwner();
  const { store, bus, ring } = await openKeyRing(config);
  try {
    const conversions = new Conversions(store, ring, bus, systemClock);
    const isRetired = await Promise.all(minions.map(({ id, pem }) => conversions.isRetired(id, pem)));
    const isAdded = await Promise.all(minions.map((entry, index) => !isRetired[index] && ring.add(entry, by)));
    const added = minions.filter((_, index) => isAdded[index]);
    const accepted = mines.filter(({ id }) => ring.isAccepted(id));
    return {
      mine: await importMines(store, bus, accepted, new Set(added.map(({ id }) => id))),
      publicPem: saveSaltKey(masterPaths(config).saltKey, key),
      added,
      kept: minions.filter((_, index) => !isAdded[index]).map(({ id }) => id),
      unusable,
    };
  } finally {
    await store.close();
  }
}
