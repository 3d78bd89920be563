import { join } from 'node:path';
import type { Dict, InferFields } from '@muster/values';
import { configError } from './file.ts';
import { MASTER_OPTIONS } from './master-options.ts';
import { describe, type Loaded, placeOptions, readOptions } from './resolve.ts';
import type { Fetched } from './sdb/drivers.ts';
import { resolveReferences, withUnresolved } from './sdb/settings.ts';
import { mainFilePath, readSettings, type Settings } from './settings.ts';

export type MasterConfig = Readonly<InferFields<typeof MASTER_OPTIONS>> & Loaded;

export interface MasterPaths {
  readonly keyDir: string;
  /** The RSA key that Salt's minions know this master by. */
  readonly saltKey: string;
  readonly store: string;
  readonly controlSocket: string;
  /** Open to every user of the machine. */
  readonly userSocket: string;
  readonly eventSocket: string;
}

export function loadMasterConfig(configDir?: string, overrides?: Dict, fetched?: Fetched): MasterConfig {
  const file = mainFilePath('master', configDir);
  return configOf(file, readSettings('master', file, overrides), fetched);
}

/** For a command that only talks to the master. It passes over included files that its user may not read. */
export function loadClientConfig(configDir?: string): MasterConfig {
  const file = mainFilePath('master', configDir);
  return configOf(file, readSettings('master', file, undefined, { skipsPrivate: true }));
}

/** Whether anyone but the master's owner may use its commands. */
export function admitsUsers({ publisher_acl, external_auth }: MasterConfig): boolean {
  return publisher_acl.size + external_auth.size > 0;
}

function configOf(file: string, settings: Settings, fetched?: Fetched): MasterConfig {
  const unresolved = resolveReferences('master', settings, file, fetched);
  const options = placeOptions(readOptions(MASTER_OPTIONS, settings));
  if (settings.isSet('cachedir') && !settings.isSet('data_dir')) options.data_dir = join(options.cachedir, 'muster');
  if (options.keep_jobs !== undefined && !settings.isSet('keep_jobs_seconds')) {
    options.keep_jobs_seconds = options.keep_jobs * 3600;
  }
  if (options.publish_port === options.ret_port) {
    const key = settings.isSet('ret_port') ? 'ret_port' : 'publish_port';
    throw configError(
      settings.locate([key], `publish_port and ret_port must differ, but both are ${options.ret_port}`),
    );
  }
  const loaded = describe('master', file, settings, options, new Map());
  // Those who read `opts` expect Salt's form.
  loaded.opts.set(
    'reactor',
    options.reactor.map(({ tag, files }) => new Map([[tag, files]])),
  );
  return withUnresolved({ ...options, ...loaded, unresolved });
}

/** Everything is under a name of our own, so that Salt can go on using the same folders. */
export function masterPaths(config: Pick<MasterConfig, 'pki_dir' | 'data_dir' | 'sock_dir'>): MasterPaths {
  return {
    keyDir: join(config.pki_dir, 'muster'),
    saltKey: join(config.pki_dir, 'muster/salt_master.pem'),
    store: join(config.data_dir, 'store.sqlite'),
    controlSocket: join(config.sock_dir, 'muster/master.sock'),
    userSocket: join(config.sock_dir, 'muster-users/master.sock'),
    eventSocket: join(config.sock_dir, 'muster/events.ipc'),
  };
}

/** The address that the master binds. With `ipv6`, the default is every address of both kinds. */
export function listeningHost({ ipv6, interface: address }: Pick<MasterConfig, 'ipv6' | 'interface'>): string {
  return ipv6 && address === '0.0.0.0' ? '::' : address.replace(/^\[|\]$/g, '');
}
