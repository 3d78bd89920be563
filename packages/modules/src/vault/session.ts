import { secretTextsIn, vaultSettings } from '@muster/config';
import { ExecutionError } from '@muster/host';
import { COMPILES_PILLAR, type MinionRuntime, type Secrets } from '@muster/runtime';
import { type Dict, dict, type Value } from '@muster/values';
import { leaseIn, VaultConnection, type VaultRuntime } from './connection.ts';
import { type Ask, KeyValues } from './key-values.ts';
import { expanded } from './patterns.ts';

/** By the one object that every view of a job's or a pillar's runtime shares, and then by the policies. */
const stores = /* @__PURE__ */ new WeakMap<Secrets, Map<string, KeyValues>>();

function askingFor({ config }: MinionRuntime, connection: VaultConnection, policies: string[]): Ask {
  const role = connection.settings.minionTokens?.role;
  let token: string | undefined;
  return async (steps, body) => {
    const wanted = {
      policies,
      ttl: `${Math.ceil(config.pillar_timeout)}s`,
      renewable: false,
      meta: { 'saltstack-minion': config.id },
    };
    token ??= leaseIn(
      await connection.askAsSelf(['auth', 'token', 'create', ...(role ? [role] : [])], wanted),
      `make a token for ${config.id}`,
    ).token;
    return connection.ask(token, steps, body);
  };
}

function policiesOf({ config, grains }: MinionRuntime, patterns: readonly string[], pillar: Dict): string[] {
  const policies = patterns.flatMap((pattern) => expanded(pattern, dict({ minion: config.id, grains, pillar })));
  // A token that asks for none gets all those of its parent.
  if (policies.every((name) => name.trim() === '')) throw new ExecutionError('vault.policies gives this minion none');
  // Vault would read such a name as another minion's.
  if (policies.some((name) => name !== name.trim() || name.includes(',')))
    throw new ExecutionError("a policy's name has a comma, or a space at its end");
  return policies;
}

/**
 * The store as this runtime may use it. While the master compiles a pillar, that is with a token that has only the
 * minion's policies, if the configuration names any. No token leaves the process.
 */
export function keyValuesOf(runtime: MinionRuntime, pillar = runtime.pillar): KeyValues {
  const { config, services } = runtime;
  const settings = vaultSettings(config.opts);
  const isForMinion = config.opts.get('__role') === 'master' && config.opts.has(COMPILES_PILLAR);
  const policies = isForMinion && settings.minionTokens && policiesOf(runtime, settings.minionTokens.policies, pillar);
  const known = stores.get(services.secrets) ?? new Map<string, KeyValues>();
  stores.set(services.secrets, known);
  const connection = new VaultConnection(runtime, settings);
  const store =
    known.get(String(policies)) ??
    new KeyValues(
      policies ? askingFor(runtime, connection, policies) : (...request) => connection.askAsSelf(...request),
    );
  known.set(String(policies), store);
  return store;
}

/** For a daemon that has yet to start. */
export function ownKeyValues(config: VaultRuntime['config']): KeyValues {
  const connection = new VaultConnection({ config, services: { secrets: { add() {} } } }, vaultSettings(config.opts));
  return new KeyValues((...request) => connection.askAsSelf(...request));
}

/** Has the value masked from here on, as a decrypted one is. */
export function noted<T extends Value>({ services }: MinionRuntime, value: T): T {
  services.secrets.add(secretTextsIn(value));
  return value;
}
