// The sources of `ext_pillar` and the drivers of sdb profiles that a configuration names. As with other plug-ins, a name
// that is not Salt's own may be a custom module's, which can only be synced once the daemon runs.
import { join } from 'node:path';
import { type Dict, isDict, messageOf, SchemaError, str, type Value } from '@muster/values';
import { extPillarEntries } from '../git-options.ts';
import { type DataKind, pluginFiles, pluginFilesIn } from '../plugins.ts';
import { vaultSettings } from '../vault-settings.ts';
import type { Refusal } from './refused.ts';

/** What Salt 3006 or 3008 has. */
const SALTS_OWN = {
  pillar: `azureblob cmd_json cmd_yaml cmd_yamlex cobbler confidant consul csvpillar digicert django_orm ec2_pillar etcd
    extra_minion_data_in_pillar file_tree foreman git gpg hg hiera http_json http_yaml libvirt makostack mongo mysql nacl
    netbox neutron nodegroups pepa pillar_ldap postgres puppet reclass redis rethinkdb s3 saltclass sqlcipher sqlite3
    stack svn varstack vault venafi virtkey vmware`,
  sdb: 'cache confidant consul couchdb env etcd keyring memcached redis rest sqlite3 tism vault yaml',
};

export interface DataUse {
  readonly kind: DataKind;
  readonly name: string;
  /** The entry's argument, or the profile. */
  readonly argument: Value;
  readonly path: readonly Value[];
  readonly isSalts: boolean;
}

function useOf(kind: DataKind, name: string, argument: Value, path: Value[]): DataUse {
  return { kind, name, argument, path, isSalts: SALTS_OWN[kind].split(/\s+/).includes(name) };
}

/** The entries of `ext_pillar` that no other setting leaves out, each with its position. */
export function pillarUses(opts: Dict): DataUse[] {
  const excluded = ['exclude_ext_pillar', 'disable_pillars'].flatMap((key) => opts.get(key) ?? []);
  return [opts.get('ext_pillar') ?? []]
    .flat()
    .flatMap((entry, index) =>
      extPillarEntries(entry).map(([name, argument]) => useOf('pillar', name, argument, ['ext_pillar', index])),
    )
    .filter(({ name }) => !excluded.includes(name));
}

/** Every dictionary with a `driver`, in the options or in a pillar. */
export function sdbUses(holder: Dict): DataUse[] {
  return [...holder].flatMap(([key, profile]) => {
    const driver = isDict(profile) ? profile.get('driver') : undefined;
    return typeof driver === 'string' ? [useOf('sdb', driver, profile, [key, 'driver'])] : [];
  });
}

export function pillarRefusals(opts: Dict, supported: readonly string[]): Refusal[] {
  return pillarUses(opts).flatMap(({ name, path, isSalts }) => {
    if (supported.includes(name) || !isSalts || opts.get('salt_python')) return [];
    const synced = join(str(opts.get('cachedir') ?? ''), 'muster/extmods/pillar');
    if ([...pluginFiles(opts, 'pillar'), ...pluginFilesIn(synced)].some((file) => file.name.startsWith(name)))
      return [];
    const message = `the ext_pillar ${name} is not supported, only ${supported.join(', ')} and custom ones. Borrow Salt's with salt_python`;
    return [{ path, message }];
  });
}

/** Unless something reads from Vault, `vault` may be a key of one's own. A minion's profile fails only when it is used. */
export function vaultRefusals(opts: Dict, readsTrees: boolean): Refusal[] {
  const uses = readsTrees ? [...pillarUses(opts), ...(opts.has('vault') ? sdbUses(opts) : [])] : [];
  if (!uses.some(({ name }) => name === 'vault')) return [];
  try {
    vaultSettings(opts);
    return [];
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    return [{ path: opts.has('vault') ? error.path : ['ext_pillar'], message: messageOf(error) }];
  }
}

/** Salt reads each pillar with a token of that minion's, also where the configuration says nothing of policies. */
export function vaultWarnings(opts: Dict): Refusal[] {
  const vault = opts.get('vault');
  const isUsed = [...pillarUses(opts), ...sdbUses(opts)].some(({ name }) => name === 'vault');
  if (!isUsed || !isDict(vault) || vault.has('config_location') || vaultRefusals(opts, true).length > 0) return [];
  const message =
    "vault has no policies, so every minion's pillar is read with the master's own rights. List them, or set config_location: local";
  return vaultSettings(opts).minionTokens ? [] : [{ path: ['vault'], message }];
}
