import { createHash } from 'node:crypto';
import { appendFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createFolders, type MasterConfig } from '@muster/config';
import { hashFile } from '@muster/host';
import { callOf, FILE_CHUNK_BYTES, type ParamsOf, type treeMethods } from '@muster/protocol';
import { treePath } from '@muster/trees';
import { MusterError, messageOf } from '@muster/values';
import type { Audit } from '../audit/audit.ts';
import { Turns } from '../store/turns.ts';

type Chunk = ParamsOf<(typeof treeMethods)['files.push']>;

/**
 * What minions send with `cp.push`, under `cachedir/minions/ID/files`. A file appears there only when it is whole,
 * unless it comes `in_place`: Salt's minions do not say where a file ends.
 */
export class PushedFiles {
  readonly #turns = new Turns();

  constructor(
    private readonly config: Pick<MasterConfig, 'cachedir' | 'file_recv' | 'file_recv_max_size'>,
    private readonly audit: Pick<Audit, 'record'>,
  ) {}

  async receive(id: string, chunk: Chunk): Promise<null> {
    let name: string;
    try {
      name = this.#check(chunk);
    } catch (error) {
      const [calls, reason] = [[callOf('cp.push', [chunk.path])], messageOf(error)];
      this.audit.record({
        kind: 'refusal',
        user: `minion:${id}`,
        origin: `minion ${id}`,
        action: 'push',
        calls,
        reason,
        minions: [id],
      });
      throw error;
    }
    await this.#turns.take(id, () => this.#append(join(this.config.cachedir, 'minions', id), name, chunk));
    return null;
  }

  /** Gives the file's name within the minion's folder. */
  #check(chunk: Chunk): string {
    const { file_recv, file_recv_max_size } = this.config;
    const { offset, data } = chunk;
    const size = chunk.in_place ? Math.max(chunk.size, offset + data.length) : chunk.size;
    const name = treePath(chunk.path);
    if (!file_recv) throw new MusterError('NOT_SUPPORTED', 'The master takes no files: its file_recv is off');
    if (name === undefined || name === '.' || name.endsWith('/'))
      throw new MusterError('INVALID_VALUE', "The path must name a file within the minion's own folder");
    if (size > file_recv_max_size * 2 ** 20)
      throw new MusterError(
        'LIMIT_EXCEEDED',
        `The file is over the master's file_recv_max_size, ${file_recv_max_size} MiB`,
      );
    if (offset < 0 || data.length > FILE_CHUNK_BYTES || offset + data.length > size)
      throw new MusterError('INVALID_VALUE', 'The chunk is too large, or lies outside the file');
    return name;
  }

  async #append(folder: string, name: string, { size, offset, data, hash, in_place }: Chunk): Promise<void> {
    const path = join(folder, 'files', name);
    const partial = in_place ? path : join(folder, 'partial', createHash('sha256').update(name).digest('hex'));
    createFolders(dirname(partial), 0o700);
    if (offset === 0) await rm(partial, { force: true });
    else if ((await stat(partial).catch(() => undefined))?.size !== offset)
      throw new MusterError('INVALID_VALUE', 'A chunk came out of order. Is the same file being pushed twice?');
    await appendFile(partial, data, { mode: 0o600 });
    if (in_place || offset + data.length < size) return;
    try {
      if (hash !== undefined && (await hashFile(partial, 'sha256')) !== hash)
        throw new MusterError('INVALID_VALUE', 'The file did not arrive as it was sent. Is it being pushed twice?');
      createFolders(dirname(path), 0o700);
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
  }
}
