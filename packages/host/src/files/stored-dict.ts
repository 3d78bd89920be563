import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import { decode, encode } from '@muster/protocol';
import { type Dict, dict, messageOf, t } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { withLock } from './lock.ts';
import { replaceFile } from './replace-file.ts';

const VERSION = 1;

/** A dictionary in a private file of the minion's cache, which jobs may edit side by side. */
export class StoredDict {
  readonly #path: string;

  constructor(config: MinionConfig, name: string) {
    this.#path = join(minionPaths(config).cacheDir, name);
  }

  read(): Dict {
    if (!existsSync(this.#path)) return dict();
    try {
      const version = t.int.refined(String(VERSION), (number) => (number === VERSION ? number : undefined));
      return t.record({ version, values: t.dict }).read(decode(readFileSync(this.#path))).values;
    } catch (error) {
      throw new ExecutionError(`${this.#path} cannot be read: ${messageOf(error)}`);
    }
  }

  edit<T>(change: (values: Dict) => T): Promise<T> {
    return this.#locked(async () => {
      const values = this.read();
      const result = change(values);
      await this.#write(values);
      return result;
    });
  }

  /** Also mends a file that cannot be read. */
  replace(values: Dict): Promise<void> {
    return this.#locked(() => this.#write(values));
  }

  #locked<T>(work: () => Promise<T>): Promise<T> {
    return withLock(`${this.#path}.lock`, work);
  }

  #write(values: Dict): Promise<void> {
    return replaceFile(this.#path, encode({ version: VERSION, values }), { mode: 0o600 });
  }
}
