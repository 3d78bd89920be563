import type { Domain } from '@muster/runtime';
import { vaultFunctions } from './functions.ts';
import { vaultPillar } from './pillar.ts';
import { vaultDriver } from './sdb-driver.ts';

export { vaultValue } from './sdb-driver.ts';

/** Secrets from Vault's key-value store. */
export const vaultDomain: Domain = {
  functions: vaultFunctions,
  externalPillars: () => [vaultPillar],
  sdbDrivers: () => [vaultDriver],
};
