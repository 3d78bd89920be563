import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { type Dict, deepCopy, dict, equals, type InferFields, repr, str, t } from '@muster/values';
import { configError, readConfigFile, readText } from './file.ts';
import { createFolders } from './folders.ts';
import { hostIdentity } from './host-name.ts';
import { kind } from './kinds.ts';
import { MINION_OPTIONS } from './minion-options.ts';
import { MOVE_NUMBER, masterChoiceIn, moveRecordPath, optionsInForce, readMoveRecord } from './move-record.ts';
import { describe, type Loaded, placeOptions, readOptions } from './resolve.ts';
import type { Fetched } from './sdb/drivers.ts';
import { resolveReferences, withUnresolved } from './sdb/settings.ts';
import { mainFilePath, readSettings, Settings } from './settings.ts';

type MinionOptions = InferFields<typeof MINION_OPTIONS>;

export interface MinionConfig extends Readonly<MinionOptions>, Loaded {
  readonly id: string;
  /** The id was taken from the host name just now, and is written down nowhere. */
  readonly id_is_new: boolean;
  /** 0 for the master of a minion that has never moved, and higher for each that it has moved to. */
  readonly move_number: number;
}

export interface MinionPaths {
  readonly keyDir: string;
  readonly cacheDir: string;
  /** This and the rest belong to one master, so a minion that moves has new ones. */
  readonly pinDir: string;
  readonly journalDir: string;
  readonly modulesDir: string;
  readonly socket: string;
}

/** Everything is under a name of our own, so that Salt can go on using the same folders. */
export function minionPaths(
  config: Pick<MinionOptions, 'pki_dir' | 'cachedir' | 'sock_dir'> & { readonly move_number?: number },
): MinionPaths {
  const suffix = config.move_number ? `-${config.move_number}` : '';
  return {
    keyDir: join(config.pki_dir, 'muster'),
    cacheDir: join(config.cachedir, 'muster'),
    pinDir: join(config.pki_dir, 'muster', suffix && `master${suffix}`),
    journalDir: join(config.cachedir, `muster/journal${suffix}`),
    modulesDir: join(config.cachedir, `muster/extmods${suffix}`),
    socket: join(config.sock_dir, `muster/minion${suffix}.sock`),
  };
}

function ownIdFile(options: MinionOptions): string {
  return join(minionPaths(options).keyDir, 'minion_id');
}

function rememberedId(options: MinionOptions, configDir: string): string | undefined {
  if (!options.minion_id_caching) return undefined;
  const files = [join(configDir, 'minion_id'), join(options.root_dir, 'etc/salt/minion_id'), ownIdFile(options)];
  // The key folder is closed to an ordinary user, who may still run `salt-call --local`.
  for (const file of files.filter((path) => existsSync(path))) {
    const id = readText(file)?.split('\n')[0]?.trim();
    if (!id || id === 'localhost') continue;
    if (kind.minionId.traits.convert(id) !== undefined) return id;
    throw configError(`${file}, line 1: the id must be ${kind.minionId.traits.expects}, not ${repr(id)}`);
  }
  return undefined;
}

function idFromHost({ minion_id_lowercase: lowercase, minion_id_remove_domain: domain }: MinionOptions): string {
  const name = lowercase ? hostIdentity().toLowerCase() : hostIdentity();
  if (domain === true) return /^[\d.]+$/.test(name) ? name : name.replace(/\..*/, '');
  const hasDomain = domain !== false && name.toLowerCase().endsWith(`.${domain.toLowerCase()}`);
  return hasDomain ? name.slice(0, -domain.length - 1) : name;
}

function withDomain(id: string, domain: string | undefined): string {
  // A final dot marks a name as complete.
  return domain === undefined || id.endsWith(domain) || id.endsWith('.') ? id : `${id}.${domain}`;
}

function currentUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a number that has no account.
    return '';
  }
}

/** Options without a typed member that templates read from `opts`, with Salt's defaults. */
function expectedOpts(): Dict {
  return dict({
    user: currentUser(),
    saltenv: null,
    pillarenv: null,
    transport: 'zeromq',
    master_finger: '',
    source_address: '',
    source_interface_name: '',
    log_level_logfile: null,
  });
}

/** Puts the master that the minion has moved to into `settings`. `configured` is what the files say of it. */
function applyMove(settings: Settings, configured: Dict, keyDir: string, overrides: Dict | undefined): string[] {
  settings.values.delete(MOVE_NUMBER);
  const path = moveRecordPath(keyDir);
  // The key folder is closed to an ordinary user, who may still run `salt-call --local`.
  const record = existsSync(path) ? readMoveRecord(keyDir) : undefined;
  if (!record) return [];
  settings.values.set(MOVE_NUMBER, record.number);
  const warnings: string[] = [];
  for (const [key, value] of optionsInForce(record, configured)) {
    if (overrides?.has(key)) continue;
    const written = settings.values.get(key) ?? null;
    if (written !== null && !equals(written, value))
      warnings.push(settings.locate([key], `${str(key)} is ${str(value)} since minion.move, as ${path} says`));
    settings.values.set(key, value);
  }
  return warnings;
}

export function loadMinionConfig(configDir?: string, overrides?: Dict, fetched?: Fetched): MinionConfig {
  const file = mainFilePath('minion', configDir);
  const settings = readSettings('minion', file, overrides);
  const configured = deepCopy(
    masterChoiceIn(overrides?.has('master') ? readSettings('minion', file).values : settings.values),
  );
  const unresolved = resolveReferences('minion', settings, file, fetched);
  const unmoved = placeOptions(readOptions(MINION_OPTIONS, settings));
  const warnings = applyMove(settings, configured, minionPaths(unmoved).keyDir, overrides);
  const move_number = settings.read(MOVE_NUMBER, t.int.default(0));
  const placed = settings.isSet(MOVE_NUMBER) ? placeOptions(readOptions(MINION_OPTIONS, settings)) : unmoved;
  const known = placed.id ?? rememberedId(placed, dirname(file));
  const options = { ...placed, id: withDomain(known ?? idFromHost(placed), placed.append_domain) };
  const loaded = describe('minion', file, settings, options, expectedOpts());
  // Templates see one master as text, and several as a list, as they were written.
  loaded.opts.set('master', settings.values.get('master') || 'salt');
  loaded.warnings.push(...warnings);
  return withUnresolved({ ...options, ...loaded, id_is_new: known === undefined, move_number, unresolved });
}

/** Rebuilds a configuration from its `opts`, without touching the disk. */
export function minionConfigFromOpts(opts: Dict): MinionConfig {
  const settings = new Settings(opts);
  const file = settings.read('conf_file', t.string.default('/etc/salt/minion'));
  return {
    ...readOptions(MINION_OPTIONS, settings),
    id: settings.read('id', kind.minionId),
    id_is_new: false,
    move_number: settings.read(MOVE_NUMBER, t.int.default(0)),
    config_dir: dirname(file),
    conf_file: file,
    opts,
    warnings: [],
    refusals: [],
    unresolved: [],
  };
}

/** Writes down an id that came from the host name, so that the minion keeps it if the host is renamed. */
export function rememberMinionId(config: MinionConfig): void {
  if (!config.id_is_new || !config.minion_id_caching || config.id === 'localhost') return;
  const file = ownIdFile(config);
  const temporary = `${file}.${process.pid}`;
  // The folders above ours are shared, perhaps with a master that does not run as root.
  createFolders(config.pki_dir);
  createFolders(dirname(file), 0o700);
  writeFileSync(temporary, `${config.id}\n`, { mode: 0o600, flush: true });
  renameSync(temporary, file);
}

export function isMasterless(config: MinionConfig): boolean {
  return config.master_type === 'disable' || (config.file_client === 'local' && !config.use_master_when_local);
}

/** Whether states and pillar come from this machine's own roots. */
export function hasLocalTrees(config: MinionConfig): boolean {
  return config.master_type === 'disable' || config.file_client === 'local';
}

/** The configuration with some options replaced, in `opts` too. */
export function withOptions(config: MinionConfig, options: Dict): MinionConfig {
  return minionConfigFromOpts(new Map([...config.opts, ...options]));
}

/** The grains in `<config_dir>/grains`, or none if there is no such file. */
export function readGrainsFile(config: Pick<MinionConfig, 'config_dir'>): Dict {
  return readConfigFile(join(config.config_dir, 'grains'))?.values ?? new Map();
}
