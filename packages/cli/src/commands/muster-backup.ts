import { resolve } from 'node:path';
import { connect } from '@muster/client';
import { restore } from '@muster/master';
import { MusterError, str } from '@muster/values';
import { loadWholeMasterConfig } from '../daemon/vault-references.ts';
import { EXIT, UsageError } from '../exit.ts';
import { CONFIG_OPTIONS } from '../options/common.ts';
import { parseCommandLine } from '../options/parse.ts';
import { say } from '../terminal.ts';

function readCommandLine(
  verb: string,
  summary: string,
  argv: readonly string[],
): { configDir: string | undefined; folder: string } {
  const name = `muster ${verb}`;
  const examples = [`${name} /var/backups/muster-monday`];
  const { options, words } = parseCommandLine(
    { name, summary, usage: '[options] FOLDER', options: CONFIG_OPTIONS, examples },
    argv,
  );
  const [folder] = words;
  if (!folder || words.length > 1) throw new UsageError('give one folder');
  return { configDir: options.configDir, folder: resolve(folder) };
}

export async function musterBackup(argv: readonly string[]): Promise<number> {
  const { configDir, folder } = readCommandLine(
    'backup',
    "Copy a running master's store and keys to a new folder.",
    argv,
  );
  const client = await connect({ configDir });
  const { result } = await client.runner({ fun: 'master.backup', arg: [folder] }).finally(() => client.close());
  if (!result?.success) throw new MusterError('BACKUP_FAILED', str(result?.return ?? null));
  say(`The backup is in ${folder}. It holds the master's private key.`);
  return EXIT.ok;
}

export async function musterRestore(argv: readonly string[]): Promise<number> {
  const { configDir, folder } = readCommandLine(
    'restore',
    "Put a backup in place of a stopped master's store and keys.",
    argv,
  );
  const config = await loadWholeMasterConfig(configDir);
  for (const path of await restore(config, folder)) say(`Kept what was there as ${path}`);
  say(
    config.store
      ? "Restored to a file. Empty the database, then run 'muster move-store'."
      : 'Restored. Start the master.',
  );
  return EXIT.ok;
}
