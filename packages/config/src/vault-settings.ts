// The setting `vault` has two spellings: that of Salt 3006, and that of the extension saltext-vault, which moved `url`,
// `verify` and `namespace` under `server`, and the policies and the role under `policies` and `issue`.
import { type Dict, isDict, isList, SchemaError, str, t, traverse, type Value } from '@muster/values';
import { kind } from './kinds.ts';

export interface VaultSettings {
  readonly url: string;
  readonly namespace: string | undefined;
  /** Whether to check the certificate, or the file or the PEM text to check it against. */
  readonly verify: boolean | string;
  readonly timeoutSeconds: number;
  readonly login:
    | { readonly token: string }
    | { readonly mount: string; readonly role_id: string; readonly secret_id: string | undefined };
  /** What a minion's pillar is read with, if not with the master's own token. */
  readonly minionTokens: { readonly policies: string[]; readonly role: string | undefined } | undefined;
}

/** The keys that each section may have. Those after the bar concern only tokens that are handed to minions, or caches. */
const KEYS: Readonly<Record<string, string>> = {
  '': `url verify namespace role_name policies auth server issue client config_location driver patch
    | cache issue_params keys metadata policies_cache_time policies_refresh_pillar`,
  auth: `method token role_id secret_id approle_mount
    | allow_minion_override approle_name token_backend token_lifecycle ttl uses`,
  server: 'url verify namespace | url_alts',
  policies: 'assign | cache_time refresh_pillar',
  issue: 'type token | allow_minion_override_params approle block_minion_requests wrap',
};

function refuseUnknownKeys(vault: Dict): void {
  for (const [section, known] of Object.entries(KEYS)) {
    const given = section ? vault.get(section) : vault;
    const unknown = isDict(given)
      ? [...given.keys()].find((key) => !known.split(/[\s|]+/).includes(str(key)))
      : undefined;
    if (unknown !== undefined) throw new SchemaError('is not supported', [section, str(unknown)].filter(Boolean));
  }
}

/** The usual message would show the value. */
const credential = t.custom('text', (value) => {
  if (typeof value === 'string' && /^[!-~]+$/.test(value.trim())) return value.trim();
  throw new SchemaError('must be one word of text. A wrapped one is not supported');
});

const url = t.text.refined('a URL that begins with https:// or http://', (text) =>
  /^https?:\/\/[^?#]+$/.test(text) && URL.canParse(text) ? text.replace(/\/+$/, '') : undefined,
);

const verify = t.custom('True, False, a file or a certificate', (value) =>
  value === 'default' ? true : typeof value === 'boolean' ? value : kind.text.traits.convert(value),
);

function readSettings(vault: Dict): VaultSettings {
  refuseUnknownKeys(vault);
  /** The first of these places that has a value. */
  const at = <T>(schema: { readAt(key: string, value: Value | undefined): T }, ...places: string[]): T => {
    const place = places.find((each) => (traverse(vault, each) ?? null) !== null) ?? places[0] ?? '';
    return schema.readAt(place.replaceAll(':', '.'), traverse(vault, place) ?? undefined);
  };
  const method = at(t.oneOf(['token', 'approle']).default('token'), 'auth:method');
  at(t.oneOf(['token']).optional(), 'issue:type');
  const policies = at(t.list(kind.text).optional(), isList(vault.get('policies')) ? 'policies' : 'policies:assign');
  const role = at(kind.text.optional(), 'role_name', 'issue:token:role_name');
  const isLocal = at(t.oneOf(['local', 'master']).optional(), 'config_location') === 'local';
  // Salt 3006 and the extension each have their own.
  const usual = ['saltstack/minions', vault.has('role_name') ? 'saltstack/minion/{minion}' : 'saltstack/{minion}'];
  return {
    url: at(url, 'url', 'server:url'),
    namespace: at(kind.text.optional(), 'namespace', 'server:namespace'),
    verify: at(verify.default(true), 'verify', 'server:verify'),
    timeoutSeconds: at(kind.interval.default(30), 'client:read_timeout'),
    login:
      method === 'token'
        ? { token: at(credential, 'auth:token') }
        : {
            mount: at(kind.text.default('approle'), 'auth:approle_mount'),
            role_id: at(credential, 'auth:role_id'),
            secret_id: at(credential.optional(), 'auth:secret_id'),
          },
    minionTokens: isLocal || (!policies && !role) ? undefined : { policies: policies ?? usual, role },
  };
}

/** Throws a `SchemaError` that names the key. */
export function vaultSettings(opts: Dict): VaultSettings {
  const vault = opts.get('vault');
  if (
    opts.get('__role') !== 'master' &&
    !(isDict(vault) && vault.has('auth') && vault.get('config_location') !== 'master')
  )
    throw new SchemaError(
      "needs url and auth in this minion's own configuration, since a master hands out no tokens. Or put the secret in the pillar",
      ['vault'],
    );
  return t.custom('a dictionary', (value) => (isDict(value) ? readSettings(value) : undefined)).readAt('vault', vault);
}
