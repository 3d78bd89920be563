import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isMinionId, keyFromPem, keyToPem } from '@muster/protocol';

/**
 * Public keys that an operator has put in `pki_dir/minions/ID`, as with Salt, to have them accepted. Salt's own RSA
 * keys in that folder are passed over.
 */
export class SeededKeys {
  readonly #folder: string;

  constructor(pkiDir: string) {
    this.#folder = join(pkiDir, 'minions');
  }

  ids(): string[] {
    try {
      return readdirSync(this.#folder).filter(isMinionId);
    } catch {
      return [];
    }
  }

  pemOf(id: string): string | undefined {
    try {
      const key = keyFromPem('PUBLIC', readFileSync(join(this.#folder, id), 'utf8'));
      return key && keyToPem('PUBLIC', key);
    } catch {
      return undefined;
    }
  }

  /** A file that stayed would bring a deleted key back. */
  remove(id: string): void {
    if (this.pemOf(id) !== undefined) rmSync(join(this.#folder, id));
  }
}
