import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createFolders, type MinionConfig } from '@muster/config';
import { replaceFile } from '@muster/host';

/** That of Salt's own packages, whose commands are shell scripts. */
const BUNDLED = '/opt/saltstack/salt/bin/python3';

/** The interpreter of the first `salt-minion` on the PATH that is Salt's, or else that of Salt's packages. */
export function findSaltPython(): string | undefined {
  const commands = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'salt-minion'));
  const named = commands
    .filter(existsSync)
    .map((command) => /^#! *(\/\S*python[\d.]*)\s/.exec(readFileSync(command, 'utf8'))?.[1]);
  return [...named, BUNDLED].find((path) => path !== undefined && existsSync(path));
}

/** `python3.10` is gone once Salt's packages move to a later Python, and the `python3` beside it is not. */
export function lastingName(python: string): string {
  const plain = python.replace(/(?<=\/python3)\.\d+$/, '');
  return existsSync(plain) && existsSync(python) && realpathSync(plain) === realpathSync(python) ? plain : python;
}

/** Gives the file. Formulas that clean `minion.d` spare names with an underscore, as they must Salt's `_schedule.conf`. */
export async function saveSaltPython({ conf_file }: MinionConfig, python: string): Promise<string> {
  const file = join(dirname(conf_file), 'minion.d', '_muster.conf');
  createFolders(dirname(file), 0o755);
  const text = `# Muster borrows what it lacks from the Salt that this minion ran.\nsalt_python: ${JSON.stringify(python)}\n`;
  await replaceFile(file, text, { mode: 0o644 });
  return file;
}
