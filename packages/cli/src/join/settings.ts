import { chmodSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createFolders, loadMinionConfig, type MinionConfig, readSettings } from '@muster/config';
import { readFileIfPresent, replaceFileDurably } from '@muster/protocol';
import { type Dict, dumpYaml, equals, MusterError, str } from '@muster/values';

/** The one file of the minion's configuration that `muster join` writes. */
export class JoinSettings {
  readonly path: string;
  readonly #before: string | undefined;

  constructor(
    private readonly configDir: string | undefined,
    folder: string,
  ) {
    this.path = join(folder, 'minion.d', 'muster-join.conf');
    this.#before = readFileIfPresent(this.path);
  }

  /** Gives the configuration that a daemon would now read. Throws if something else overrides one of the values. */
  write(values: Dict): MinionConfig {
    this.#replace(`# Written by muster join.\n${dumpYaml(values, { flow: false })}`);
    const config = loadMinionConfig(this.configDir);
    for (const [key, value] of values) {
      const found = config.opts.get(key) ?? null;
      if (equals(found, value)) continue;
      const place = readSettings('minion', config.conf_file).placeOf([key]) ?? this.path;
      const cause = place.startsWith(this.path) ? 'append_domain or a move of this minion' : place;
      throw new MusterError(
        'INVALID_CONFIG',
        `${str(key)} would be ${str(found)} and not ${str(value)}, because of ${cause}`,
      );
    }
    return config;
  }

  undo(): void {
    if (this.#before === undefined) rmSync(this.path, { force: true });
    else this.#replace(this.#before);
  }

  #replace(text: string): void {
    createFolders(dirname(this.path));
    replaceFileDurably(this.path, text);
    // It holds no secret, and `salt-call --local` reads it as any user.
    chmodSync(this.path, 0o644);
  }
}
