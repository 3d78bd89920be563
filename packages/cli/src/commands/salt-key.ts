import { join } from 'node:path';
import { connect } from '@muster/client';
import { becomeUser, loadClientConfig, type MasterConfig, masterPaths } from '@muster/config';
import { masterIdentity, masterOwnedPaths, openKeys } from '@muster/master';
import {
  detailsByGroup,
  fingerprint,
  idsByGroup,
  KEY_ACTIONS,
  KEY_STATES,
  matchesAny,
  readFileIfPresent,
} from '@muster/protocol';
import { codeOf, type Dict, dict } from '@muster/values';
import { checkSupported } from '../daemon/refusals.ts';
import { loadWholeMasterConfig } from '../daemon/vault-references.ts';
import { EXIT, UsageError } from '../exit.ts';
import { changeKeys, type KeyStore } from '../keys/change.ts';
import { generateKeyFiles } from '../keys/generate.ts';
import { isAboutInvitations, manageInvitations } from '../keys/invite.ts';
import { parseCommandLine } from '../options/parse.ts';
import { longName } from '../options/spelling.ts';
import { openPrinter } from '../output/printer.ts';
import { KEY_ACTION_OPTIONS, SALT_KEY, type SaltKeyOptions } from './salt-key-options.ts';

/** What Salt's minions have as `master_finger`. */
const SALT_KEY_FILE = 'salt_master.pub';

/** A running master makes the change itself, so that it takes effect at once. */
async function openStore(config: MasterConfig, user: string | undefined): Promise<KeyStore & { close(): unknown }> {
  try {
    return await connect({ config });
  } catch (error) {
    if (codeOf(error) !== 'MASTER_UNAVAILABLE') throw error;
  }
  // The store is opened only with every file of the configuration read.
  const whole = await loadWholeMasterConfig(config.config_dir);
  checkSupported(whole);
  becomeUser(user ?? config.user, masterOwnedPaths(config));
  return openKeys(whole);
}

function localFingerprints(config: MasterConfig, patterns: string, hash: string): Dict {
  const files = { 'master.pem': 'privatePem', 'master.pub': 'publicPem' } as const;
  const wanted = Object.entries(files).filter(([name]) => matchesAny(patterns, name));
  const fingerprints = new Map(wanted.map(([name, part]) => [name, fingerprint(masterIdentity(config)[part], hash)]));
  const saltKey =
    matchesAny(patterns, SALT_KEY_FILE) && readFileIfPresent(join(masterPaths(config).keyDir, SALT_KEY_FILE));
  return saltKey ? fingerprints.set(SALT_KEY_FILE, fingerprint(saltKey, hash)) : fingerprints;
}

async function describeKeys(store: KeyStore, config: MasterConfig, options: SaltKeyOptions): Promise<Dict> {
  const entries = await store.listKeys();
  const toPrint = options.printAll ? '*' : options.print;
  const toFinger = options.fingerAll ? '*' : options.finger;
  const patterns = toPrint ?? toFinger;
  if (patterns === undefined) return idsByGroup(entries, options.list ?? KEY_STATES);
  const matching = entries.filter(({ id }) => matchesAny(patterns, id));
  if (toPrint !== undefined) return detailsByGroup(matching, (pem) => pem);

  const hash = options.hashType ?? config.hash_type;
  const groups = detailsByGroup(matching, (pem) => fingerprint(pem, hash));
  const local = localFingerprints(config, patterns, hash);
  return local.size > 0 ? groups.set('local', local) : groups;
}

function checkOneAction(options: SaltKeyOptions, words: readonly string[]): void {
  const actions = Object.entries(KEY_ACTION_OPTIONS).filter(
    ([key]) => options[key as keyof SaltKeyOptions] !== undefined,
  );
  if (actions.length > 1) {
    throw new UsageError(`${actions.map(([, spec]) => longName(spec)).join(' and ')} cannot be used together`);
  }
  // `-D web1` would delete every key, and `-d web1 web2` only the first. `-F master` is in every guide.
  if (words.length > 0 && !options.fingerAll && !options.printAll && !options.listAll) {
    throw new UsageError(`unexpected argument '${words[0]}': quote globs, and put commas between several ids`);
  }
}

export async function saltKey(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(SALT_KEY, argv);
  checkOneAction(options, words);
  if (options.genKeys !== undefined) {
    // Keys are also made where there is no master, or by a user who may not read its configuration.
    const publicPem = generateKeyFiles(options.genKeysDir ?? '.', options.genKeys);
    const report = dict({ return: fingerprint(publicPem, options.hashType ?? 'sha256') });
    if (!options.quiet) openPrinter(options, new Map()).print(report);
    return EXIT.ok;
  }

  const config = loadClientConfig(options.configDir);
  const printer = openPrinter(options, config.opts);
  if (isAboutInvitations(options)) return manageInvitations(config, printer, options);
  const store = await openStore(config, options.user);
  try {
    for (const action of KEY_ACTIONS) {
      const patterns = options[`${action}All`] ? '*' : options[action];
      if (patterns !== undefined) return await changeKeys(store, printer, action, patterns, options);
    }
    printer.print(await describeKeys(store, config, options), { out: 'key' });
    return EXIT.ok;
  } finally {
    await store.close();
  }
}
