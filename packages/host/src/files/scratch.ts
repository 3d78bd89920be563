import { chmodSync, chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createFolders } from '@muster/config';
import { findUser } from '../accounts/lookup.ts';
import { ExecutionError } from '../errors.ts';

/** Writes a file that only the scratch folder's user can use, and gives its path. */
export type ScratchWriter = (relativePath: string, contents: string | Uint8Array) => string;

/** Lends files to a tool that runs as `user`. The folders stay ours, so that user cannot put a link in a file's place. */
export async function withScratch<T>(user: string | undefined, work: (write: ScratchWriter) => Promise<T>): Promise<T> {
  const account = user ? await findUser(user) : undefined;
  if (user && !account) throw new ExecutionError(`there is no user '${user}'`);
  const root = mkdtempSync(join(tmpdir(), 'muster-'));
  try {
    return await work((relativePath, contents) => {
      const path = join(root, join('/', relativePath));
      createFolders(dirname(path));
      for (let folder = dirname(path); folder.startsWith(root); folder = dirname(folder)) chmodSync(folder, 0o711);
      writeFileSync(path, contents, { mode: 0o600 });
      if (account && account.uid !== process.geteuid?.()) chownSync(path, account.uid, account.gid);
      return path;
    });
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
