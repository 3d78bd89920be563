import { isDict, isTruthy, type Value } from '@muster/values';
import type { Role, Settings } from './settings.ts';

/** A Salt option that narrows what is allowed. Ignoring it would allow more than its author meant to. */
interface Restriction {
  readonly key: string;
  /** Both, if absent. */
  readonly role?: Role;
  /** Completes "it would ...". */
  readonly purpose: string;
  /** By default, any value that is not false or empty. */
  readonly restricts?: (value: Value) => boolean;
}

const hasEntries = (value: Value): boolean => (isDict(value) ? [...value.values()].some(isTruthy) : isTruthy(value));

export const RESTRICTIONS: readonly Restriction[] = [
  { key: 'publisher_acl_blacklist', role: 'master', purpose: 'bar users or functions', restricts: hasEntries },
  { key: 'client_acl_blacklist', role: 'master', purpose: 'bar users or functions', restricts: hasEntries },
  { key: 'disable_runners', role: 'master', purpose: 'bar runners' },
  { key: 'mine_get', role: 'master', purpose: 'limit who reads the mine' },
  { key: 'disable_modules', role: 'minion', purpose: 'bar functions' },
  { key: 'whitelist_modules', role: 'minion', purpose: 'bar functions' },
  { key: 'disable_states', role: 'minion', purpose: 'bar states' },
  { key: 'whitelist_state_modules', role: 'minion', purpose: 'bar states' },
  { key: 'cmd_blacklist_glob', role: 'minion', purpose: 'bar commands' },
  { key: 'cmd_whitelist_glob', role: 'minion', purpose: 'bar commands' },
  { key: 'minion_blackout', role: 'minion', purpose: 'refuse jobs' },
  { key: 'sudo_user', role: 'minion', purpose: 'run jobs as another user' },
  { key: 'grains_blacklist', role: 'minion', purpose: 'keep grains from the master' },
  { key: 'verify_master_pubkey_sign', role: 'minion', purpose: 'trust only signed master keys (see master_finger)' },
  { key: 'fips_mode', purpose: 'allow only FIPS ciphers' },
  { key: 'ssl', purpose: 'require TLS' },
  { key: 'transport', purpose: 'rule out ZeroMQ', restricts: (value) => isTruthy(value) && value !== 'zeromq' },
];

/** A message for each key that asks for a restriction which cannot be enforced. */
export function refusalsOf(role: Role, settings: Settings): Map<string, string> {
  const refusals = new Map<string, string>();
  for (const { key, role: only = role, purpose, restricts = isTruthy } of RESTRICTIONS) {
    const value = settings.values.get(key);
    if (only !== role || value === undefined || !restricts(value)) continue;
    const message = `${key} is not supported. It would ${purpose}, so it cannot be ignored: remove it to run without it`;
    refusals.set(key, settings.locate([key], message));
  }
  return refusals;
}
