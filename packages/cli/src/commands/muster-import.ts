import { resolve } from 'node:path';
import { becomeUser, loadMasterConfig } from '@muster/config';
import { importSaltKeys, masterOwnedPaths } from '@muster/master';
import { fingerprint } from '@muster/protocol';
import { checkSupported } from '../daemon/refusals.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { say, warn } from '../terminal.ts';

const IMPORT = {
  name: 'muster import',
  summary:
    "Take over a Salt master's key and its minions' keys, from pki_dir or the given copy of it. Muster's master must be stopped.",
  usage: '[options] [FOLDER]',
  options: CONFIG_OPTIONS,
  examples: ['muster import', 'muster import /root/old-master/pki/master'],
};

export async function musterImport(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(IMPORT, argv);
  if (words.length > 1) throw new UsageError('give at most one folder');
  const config = loadMasterConfig(options.configDir);
  checkSupported(config);
  const becomeOwner = (): void => becomeUser(config.user, masterOwnedPaths(config));
  const { publicPem, added, kept, unusable } = await importSaltKeys(
    config,
    resolve(words[0] ?? config.pki_dir),
    becomeOwner,
  );
  for (const path of unusable) warn(`Passed over ${path}: it is not a minion's RSA key of 2,048 bits or more`);
  const counts = ['accepted', 'pending', 'rejected'].map(
    (state) => `${added.filter((key) => key.state === state).length} ${state}`,
  );
  say(`Imported the master's key, ${fingerprint(publicPem, config.hash_type)}`);
  say(
    `Imported the minions' keys: ${counts.join(', ')}.${kept.length > 0 ? ` Left ${kept.length} that Muster knows already.` : ''}`,
  );
  say(
    config.salt_minions ? 'Start the master.' : "Set salt_minions: True in the master's configuration, and start it.",
  );
  return EXIT.ok;
}
