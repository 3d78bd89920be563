import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { becomeUser } from '@muster/config';
import { importFromSalt, masterOwnedPaths } from '@muster/master';
import { fingerprint } from '@muster/protocol';
import { checkSupported } from '../daemon/refusals.ts';
import { loadWholeMasterConfig } from '../daemon/vault-references.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { option, read } from '../options/table.ts';
import { say, warn } from '../terminal.ts';

const IMPORT = {
  name: 'muster import',
  summary:
    "Take over a Salt master's key and its minions' keys, from pki_dir or the given copy of it, and its mine. Muster's master must be stopped.",
  usage: '[options] [FOLDER]',
  options: {
    ...CONFIG_OPTIONS,
    cache: option('--cache FOLDER', read.text, "a copy of Salt's cachedir, which holds the mine (default: cachedir)"),
  },
  examples: ['muster import', 'muster import /root/old-master/pki/master --cache /root/old-master/cache/master'],
};

export async function musterImport(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(IMPORT, argv);
  if (words.length > 1) throw new UsageError('give at most one folder');
  const config = await loadWholeMasterConfig(options.configDir);
  checkSupported(config);
  const becomeOwner = (): void => becomeUser(config.user, masterOwnedPaths(config));
  const folders = { pki: resolve(words[0] ?? config.pki_dir), cache: resolve(options.cache ?? config.cachedir) };
  if (options.cache !== undefined && !existsSync(folders.cache)) throw new UsageError(`there is no ${folders.cache}`);
  const { publicPem, added, kept, unusable, mine } = await importFromSalt(config, folders, becomeOwner);
  for (const problem of mine.problems) warn(`Passed over part of the mine: ${problem}`);
  for (const path of unusable) warn(`Passed over ${path}: it is not a minion's RSA key of 2,048 bits or more`);
  const counts = ['accepted', 'pending', 'rejected'].map(
    (state) => `${added.filter((key) => key.state === state).length} ${state}`,
  );
  say(`Imported the master's key, ${fingerprint(publicPem, config.hash_type)}`);
  say(
    `Imported the minions' keys: ${counts.join(', ')}.${kept.length > 0 ? ` Left ${kept.length} that Muster knows already.` : ''}`,
  );
  const unchanged = mine.unchanged > 0 ? ` Left those of ${mine.unchanged} that were imported before.` : '';
  say(`Imported the mine from ${folders.cache}: ${mine.entries} entries of ${mine.minions} minions.${unchanged}`);
  if (words.length > 0 && options.cache === undefined && mine.minions + mine.unchanged === 0)
    warn("Found no mine there. If Salt's master had one, run this again with --cache and a copy of its cachedir");
  say(
    config.salt_minions ? 'Start the master.' : "Set salt_minions: True in the master's configuration, and start it.",
  );
  return EXIT.ok;
}
