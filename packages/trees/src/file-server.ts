import { open } from 'node:fs/promises';
import { hashFile } from '@muster/host';
import { FILE_CHUNK_BYTES, type FileFacts, type FileName, type fileMethods, type Handlers } from '@muster/protocol';
import { MusterError } from '@muster/values';
import type { FileSource, Located } from './source.ts';

const MAX_REMEMBERED_HASHES = 100_000;
const STATS_AT_ONCE = 16;
/** A file this fresh can be written again within the resolution of its timestamps, so its hash is not remembered. */
const SETTLED_MS = 2000;

/** Answers for the files of a source, or of the one that each job's view has. A file is hashed again only when it has changed. */
export function fileServer(
  source: FileSource | ((view: string | undefined) => Promise<FileSource>),
): Handlers<typeof fileMethods> {
  const seenBy = typeof source === 'function' ? source : async () => source;
  const hashes = new Map<string, { version: string; hash: Promise<string> }>();

  function hashOf({ real, stats }: Located): Promise<string> {
    const version = `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    const known = hashes.get(real);
    if (known?.version === version) return known.hash;
    const hash = hashFile(real, 'sha256');
    if (hashes.size >= MAX_REMEMBERED_HASHES) hashes.clear();
    if (Date.now() - stats.ctimeMs > SETTLED_MS) hashes.set(real, { version, hash });
    hash.catch(() => hashes.delete(real));
    return hash;
  }

  async function factsOf(roots: FileSource, { path, saltenv }: FileName): Promise<FileFacts | undefined> {
    const found = await roots.find(path, saltenv);
    return found && { hash: await hashOf(found), size: found.stats.size, mode: found.stats.mode & 0o7777 };
  }

  return {
    'files.envs': async ({ view }) => (await seenBy(view)).environments(),
    'files.list': async ({ saltenv, prefix, view }) => (await seenBy(view)).list(saltenv, prefix),
    async 'files.stat'({ files, view }) {
      const roots = await seenBy(view);
      const facts: (FileFacts | undefined)[] = [];
      for (let start = 0; start < files.length; start += STATS_AT_ONCE) {
        facts.push(
          ...(await Promise.all(files.slice(start, start + STATS_AT_ONCE).map((name) => factsOf(roots, name)))),
        );
      }
      return facts;
    },
    async 'files.read'({ path, saltenv, offset, view }) {
      if (offset < 0) throw new MusterError('INVALID_VALUE', 'The offset is negative');
      const found = await (await seenBy(view)).find(path, saltenv);
      if (!found) return undefined;
      const file = await open(found.real);
      try {
        const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(FILE_CHUNK_BYTES, found.stats.size - offset)));
        const { bytesRead } = await file.read(buffer, 0, buffer.length, offset);
        return buffer.subarray(0, bytesRead);
      } finally {
        await file.close();
      }
    },
  };
}
