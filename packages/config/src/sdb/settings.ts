import { dirname } from 'node:path';
import { codeOf, messageOf, str, type Value } from '@muster/values';
import { configError } from '../file.ts';
import { VERDICTS } from '../salt-keys/sort.ts';
import { SDB_PATHS, VAULT_PATHS } from '../secret-options.ts';
import type { Role, Settings } from '../settings.ts';
import type { Fetched } from './drivers.ts';
import { Sdb } from './sdb.ts';

export interface Unresolved {
  readonly key: string;
  readonly message: string;
  /** Only an environment variable is missing, which the daemon's own environment may have. */
  readonly lacksVariable: boolean;
  /** The key in Vault, if only a command that waits for Vault can resolve it. */
  readonly inVault?: string | undefined;
}

/** Other options are worked out from these, and every command finds its daemon by them. */
const FUNDAMENTAL = ['root_dir', 'pki_dir', 'cachedir', 'sock_dir', 'id'];

/**
 * Replaces the references in `settings`. An option with one that cannot be resolved is removed, and its error is
 * returned and not thrown: `salt` has to work in a shell that lacks the variables of the master's service.
 */
export function resolveReferences(role: Role, settings: Settings, file: string, fetched?: Fetched): Unresolved[] {
  const { values } = settings;
  const sdb = new Sdb({ opts: new Map(values), config_dir: dirname(file) }, { fetched });
  const paths: Value[] = [];
  const vaultPaths: Value[] = [];
  const failures: Unresolved[] = [];
  for (const [key, value] of values) {
    const before = paths.length;
    const resolved = sdb.resolved(value, (lookUp, within, reference) => {
      const path = [key, ...within];
      let inVault: string | undefined;
      paths.push(path);
      try {
        const { driver, key: keyInStore } = sdb.targetOf(reference);
        if (driver === 'vault') vaultPaths.push(path);
        if (driver === 'vault' && !fetched) inVault = keyInStore;
        // A custom driver has to be synced first. A key of one's own can wait for that, since `config.get` resolves it.
        if (driver !== 'vault' && !sdb.isBuiltIn(reference) && !VERDICTS[role]().has(str(key))) return reference;
        return lookUp();
      } catch (error) {
        const message = settings.locate(path, `${path.map(str).join('.')}: ${messageOf(error)}`);
        if (FUNDAMENTAL.includes(str(key))) throw configError(message, error);
        failures.push({ key: str(key), message, lacksVariable: codeOf(error) === 'SDB_VARIABLE_UNSET', inVault });
        return null;
      }
    });
    if (failures.at(-1)?.key === str(key)) values.delete(key);
    else if (paths.length > before) values.set(key, resolved);
  }
  if (paths.length > 0) values.set(SDB_PATHS, paths);
  if (vaultPaths.length > 0) values.set(VAULT_PATHS, vaultPaths);
  return failures;
}

/** Makes it an error to read an option whose reference failed, so that its default never stands in for it. */
export function withUnresolved<Config extends { unresolved: readonly Unresolved[] }>(config: Config): Config {
  for (const { key, message } of config.unresolved) {
    if (!Object.hasOwn(config, key)) continue;
    Object.defineProperty(config, key, {
      get() {
        throw configError(message);
      },
    });
  }
  return config;
}
