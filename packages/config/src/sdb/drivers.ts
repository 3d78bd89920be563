import { type Dict, type ErrorCode, once, str, tableOf, type Value } from '@muster/values';
import { type Keyring, yamlValue } from './yaml-driver.ts';

/** One look into a profile. */
export interface SdbLookup {
  readonly profile: Dict;
  readonly key: string;
  readonly config: { readonly opts: Dict; readonly config_dir: string };
  /** Replaces the references in a value, which a profile may hold too. */
  resolved(value: Value): Value;
  readonly onDecrypted: Keyring['onDecrypted'];
}

/** A row in the table of drivers. It is here, not in a domain, because references are resolved as settings load. */
export interface SdbDriver {
  readonly name: string;
  /** Gives `undefined` only if the profile was read and has no such key. */
  get(lookup: SdbLookup): Value | undefined;
  /** Gives the key a value unless it has one, and returns the one that it has then. Absent if the driver only reads. */
  set?(key: string, value: string): string;
  /** Says that a key is `empty` or `not set`. */
  lacking(key: string, state: string): { readonly code: ErrorCode; readonly reason: string };
}

function environmentValue(name: string): string | undefined {
  return Object.hasOwn(process.env, name) ? process.env[name] : undefined;
}

const envDriver: SdbDriver = {
  name: 'env',
  get: ({ key }) => environmentValue(key),
  set(key, value) {
    process.env[key] = environmentValue(key) ?? value;
    return process.env[key];
  },
  lacking: (key, state) => ({ code: 'SDB_VARIABLE_UNSET', reason: `the environment variable ${key} is ${state}` }),
};

const yamlDriver: SdbDriver = {
  name: 'yaml',
  get({ profile, key, config, resolved, onDecrypted }) {
    const home = (): string => str(resolved(config.opts.get('gpg_keydir') || `${config.config_dir}/gpgkeys`));
    return yamlValue(resolved(profile), key, { home, onDecrypted });
  },
  lacking: (key, state) => ({ code: 'SDB_FAILED', reason: `the key ${key} is ${state} in the profile's files` }),
};

/** By key, what Vault has answered, or why it has not. */
export type Fetched = ReadonlyMap<string, Value | undefined | Error>;

export function fetchedDriver(fetched: Fetched): SdbDriver {
  return {
    name: 'vault',
    get({ key }) {
      const found = fetched.get(key);
      if (found instanceof Error) throw found;
      return found;
    },
    lacking: (key, state) => ({ code: 'SDB_FAILED', reason: `${key} is ${state} in Vault` }),
  };
}

export const sdbDrivers = /* @__PURE__ */ once(() => tableOf([envDriver, yamlDriver]));
