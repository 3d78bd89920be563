import { type MasterConfig, masterPaths } from '@muster/config';
import type { KeyEntry } from '@muster/protocol';
import { systemClock } from '../clock.ts';
import { Conversions } from './conversions.ts';
import { openKeyRing } from './open.ts';

export interface Imported {
  readonly publicPem: string;
  readonly added: readonly KeyEntry[];
  /** Ids that have a key here already, or have converted. */
  readonly kept: readonly string[];
  readonly unusable: readonly string[];
}

/** Takes over a Salt master's key and those of its minions. `becomeOwner` is called once Salt's files have been read. */
export async function importSaltKeys(config: MasterConfig, folder: string, becomeOwner: () => void): Promise<Imported> {
  const { readSaltPki, saveSaltKey } = await import('@muster/salt-link');
  const { key, minions, unusable } = readSaltPki(folder);
  becomeOwner();
  const { store, bus, ring } = await openKeyRing(config);
  try {
    const conversions = new Conversions(store, ring, bus, systemClock);
    const isRetired = await Promise.all(minions.map(({ id, pem }) => conversions.isRetired(id, pem)));
    const isAdded = await Promise.all(minions.map((entry, index) => !isRetired[index] && ring.add(entry)));
    return {
      publicPem: saveSaltKey(masterPaths(config).saltKey, key),
      added: minions.filter((_, index) => isAdded[index]),
      kept: minions.filter((_, index) => !isAdded[index]).map(({ id }) => id),
      unusable,
    };
  } finally {
    await store.close();
  }
}
