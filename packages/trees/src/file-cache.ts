import { createHash, randomBytes } from 'node:crypto';
import { lstatSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createFolders } from '@muster/config';
import { hashFile } from '@muster/host';
import {
  decode,
  encode,
  environmentName,
  type FileName,
  MAX_FILES_PER_STAT,
  makePrivateFolder,
  removeFile,
  removeTree,
} from '@muster/protocol';
import { t } from '@muster/values';

const INDEX_VERSION = 1;
const index = t.record({ version: t.int, files: t.list(t.record({ saltenv: environmentName, path: t.string })) });

/** Copies of served files, under `files/ENVIRONMENT/PATH`. A copy is trusted only if it has the server's hash. */
export class FileCache {
  constructor(private readonly folder: string) {}

  pathOf({ saltenv, path }: FileName): string {
    return join(this.folder, 'files', encodeURIComponent(saltenv), path);
  }

  async holds(name: FileName, hash: string): Promise<boolean> {
    return (await hashFile(this.pathOf(name), 'sha256').catch(() => undefined)) === hash;
  }

  /** Keeps the chunks only if they have the hash, and says whether they did. */
  async store(name: FileName, hash: string, chunks: AsyncIterable<Uint8Array>): Promise<boolean> {
    const path = this.pathOf(name);
    this.#makeRoomFor(path);
    const temporary = join(dirname(path), `.partial-${randomBytes(8).toString('hex')}`);
    const file = await open(temporary, 'wx', 0o600);
    try {
      const digest = createHash('sha256');
      for await (const chunk of chunks) {
        digest.update(chunk);
        await file.writeFile(chunk);
      }
      if (digest.digest('hex') !== hash) return false;
      renameSync(temporary, path);
      return true;
    } finally {
      await file.close();
      rmSync(temporary, { force: true });
    }
  }

  remove(name: FileName): void {
    removeTree(this.pathOf(name));
  }

  /** The names that recent jobs asked about, the absent ones too. It is only a hint, so any fault means none. */
  recentNames(): FileName[] {
    try {
      const { version, files } = index.read(decode(readFileSync(join(this.folder, 'files.index'))));
      return version === INDEX_VERSION ? files : [];
    } catch {
      return [];
    }
  }

  rememberNames(files: readonly FileName[]): void {
    const path = join(this.folder, 'files.index');
    try {
      makePrivateFolder(this.folder);
      const bytes = encode({
        version: INDEX_VERSION,
        files: files.slice(0, MAX_FILES_PER_STAT).map((name) => ({ ...name })),
      });
      writeFileSync(`${path}.${process.pid}`, bytes, { mode: 0o600 });
      renameSync(`${path}.${process.pid}`, path);
    } catch {
      // The next job then only takes more round trips.
    }
  }

  /** On the server a file may have become a folder, or the reverse. */
  #makeRoomFor(path: string): void {
    makePrivateFolder(this.folder);
    let folder = this.folder;
    for (const part of dirname(path)
      .slice(folder.length + 1)
      .split('/')) {
      folder = join(folder, part);
      if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) removeFile(folder);
    }
    createFolders(folder, 0o700);
    if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) removeTree(path);
  }
}
