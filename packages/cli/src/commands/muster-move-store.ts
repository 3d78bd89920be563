import { becomeUser } from '@muster/config';
import { masterOwnedPaths, moveStore } from '@muster/master';
import { loadWholeMasterConfig } from '../daemon/vault-references.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { say } from '../terminal.ts';

const MOVE_STORE = {
  name: 'muster move-store',
  summary: "Move a stopped master's SQLite store into the empty PostgreSQL database that its option store names.",
  usage: '[options]',
  options: CONFIG_OPTIONS,
  examples: ['muster move-store', 'muster move-store -c /opt/fleet/etc'],
};

export async function musterMoveStore(argv: readonly string[]): Promise<number> {
  const { options, words } = parseCommandLine(MOVE_STORE, argv);
  if (words.length > 0) throw new UsageError("it takes no arguments: the database is the master's option store");
  const config = await loadWholeMasterConfig(options.configDir);
  becomeUser(config.user, masterOwnedPaths(config));
  const { place, counts, keptAs } = await moveStore(config);
  const moved = ['keys', 'jobs', 'events'].map((table) => `${table}: ${counts.get(table)}`);
  say(`Moved the store to ${place} (${moved.join(', ')}).`);
  say(`The file is kept as ${keptAs}. Start the master.`);
  return EXIT.ok;
}
