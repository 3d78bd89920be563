import { copyFileSync, linkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type MinionConfig, minionPaths } from '@muster/config';
import { makePrivateFolder, removeTree } from '@muster/protocol';

/** Copies from the file cache that no other job can replace. Only the holder of the state lock may have any. */
export class HeldCopies {
  readonly #folder: string;
  #count = 0;

  constructor(config: MinionConfig) {
    this.#folder = join(minionPaths(config).cacheDir, 'held-files');
  }

  /** The copy keeps its name, since some tools go by its ending. */
  hold(cached: string): string {
    // A run that was killed has left its own behind.
    if (this.#count === 0) this.release();
    const folder = join(this.#folder, String(this.#count++));
    makePrivateFolder(folder);
    const path = join(folder, basename(cached));
    try {
      // The cache never writes to a file, but puts a new one in its place.
      linkSync(cached, path);
    } catch {
      copyFileSync(cached, path);
    }
    return path;
  }

  release(): void {
    removeTree(this.#folder);
  }
}
