import { createHash, randomBytes } from 'node:crypto';
import { createWriteStream, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createFolders, type MinionConfig, minionPaths } from '@muster/config';
import { makePrivateFolder, removeFile } from '@muster/protocol';
import { ExecutionError } from '../errors.ts';
import { hashFile } from '../files/hash-file.ts';
import { decodeDownload } from './content-encoding.ts';
import { withoutCredentials } from './proxy.ts';
import { type HttpRequest, type HttpRuntime, httpRequest, unreachable } from './request.ts';

interface DownloadRuntime extends HttpRuntime {
  readonly config: MinionConfig;
}

export interface DownloadOptions extends Pick<HttpRequest, 'proxy' | 'verifySsl'> {
  /** A copy that has this hash is used again. A download that lacks it is an error, and is not kept. */
  readonly hash?: { readonly algorithm: string; readonly digest: string } | undefined;
}

/** It keeps the file's own name, since tools go by the extension. */
export function downloadPath({ config }: DownloadRuntime, url: URL): string {
  const folder = createHash('sha256').update(withoutCredentials(url)).digest('hex').slice(0, 32);
  return join(minionPaths(config).cacheDir, 'downloads', folder, basename(url.pathname).slice(-200) || 'index');
}

export function discardDownload(runtime: DownloadRuntime, url: URL): void {
  removeFile(downloadPath(runtime, url));
}

/** Streams a URL into the cache and gives its path there. Nothing if the server has no such file. */
export async function download(
  runtime: DownloadRuntime,
  url: URL,
  options: DownloadOptions = {},
): Promise<string | undefined> {
  const { hash } = options;
  const path = downloadPath(runtime, url);
  const wanted = hash?.digest.toLowerCase();
  if (hash && (await hashFile(path, hash.algorithm).catch(() => undefined)) === wanted) return path;

  const response = await httpRequest(runtime, url, options);
  if (response.statusCode !== 200) {
    response.destroy();
    if (response.statusCode === 404) return undefined;
    throw unreachable(runtime, url, options, `the answer was ${response.statusCode} ${response.statusMessage}`);
  }
  makePrivateFolder(minionPaths(runtime.config).cacheDir);
  createFolders(dirname(path), 0o700);
  const temporary = join(dirname(path), `.partial-${randomBytes(8).toString('hex')}`);
  try {
    const isWanted = hash && (async () => (await hashFile(temporary, hash.algorithm)) === wanted);
    await pipeline(response, createWriteStream(temporary, { mode: 0o600 }))
      .then(() => decodeDownload(temporary, url, response.headers, isWanted))
      .catch((cause) => {
        throw unreachable(runtime, url, options, cause);
      });
    const found = hash && (await hashFile(temporary, hash.algorithm));
    if (found !== wanted) {
      throw new ExecutionError(
        `${withoutCredentials(url)} has the ${hash?.algorithm} hash ${found}, but ${wanted} was expected`,
      );
    }
    renameSync(temporary, path);
    return path;
  } finally {
    rmSync(temporary, { force: true });
  }
}
