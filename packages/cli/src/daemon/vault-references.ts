import { type Fetched, loadMasterConfig, type MasterConfig, type MinionConfig } from '@muster/config';
import { vaultValue } from '@muster/modules';
import { messageOf, type Value } from '@muster/values';

/** A configuration loads without waiting for the network. If it has references to Vault, this reads them and loads it again. */
export async function withVaultValues<Config extends MasterConfig | MinionConfig>(
  load: (fetched?: Fetched) => Config,
): Promise<Config> {
  const config = load();
  const wanted = config.unresolved.flatMap(({ inVault }) => inVault ?? []);
  if (wanted.length === 0) return config;
  const fetched = new Map<string, Value | undefined | Error>();
  for (const key of new Set(wanted)) {
    try {
      fetched.set(key, await vaultValue(config, key));
    } catch (error) {
      fetched.set(key, new Error(messageOf(error)));
    }
  }
  return load(fetched);
}

/** For a command that opens the master's store itself. */
export function loadWholeMasterConfig(configDir: string | undefined): Promise<MasterConfig> {
  return withVaultValues((fetched) => loadMasterConfig(configDir, undefined, fetched));
}
