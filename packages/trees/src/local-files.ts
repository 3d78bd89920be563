import type { Logger } from '@muster/config';
import type { Caller, fileMethods } from '@muster/protocol';
import { FileCache } from './file-cache.ts';
import { FileClient } from './file-client.ts';
import { fileServer } from './file-server.ts';
import { type LinkPolicy, Roots, type ServingOptions } from './roots.ts';
import type { FileSource } from './source.ts';

export function localFiles(
  folders: ReadonlyMap<string, readonly string[]>,
  options: ServingOptions,
  cacheDir: string,
  log: Logger,
  links?: LinkPolicy,
): FileClient {
  return filesOf(new Roots(folders, options, log, links), cacheDir);
}

/** The same server and client as with a master, in one process. */
export function filesOf(source: FileSource, cacheDir: string): FileClient {
  const handlers = fileServer(source);
  const server: Caller<typeof fileMethods> = { call: async (name, params) => handlers[name](params, undefined) };
  return new FileClient(server, new FileCache(cacheDir), source);
}
