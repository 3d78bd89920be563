import {
  backendName,
  type GitfsRemote,
  gitfsRemotes,
  type Logger,
  type MasterConfig,
  type MinionConfig,
} from '@muster/config';
import { gitfsSource } from './git/gitfs.ts';
import { type Copy, copiesFor } from './git/refresh.ts';
import { stateLinks } from './links.ts';
import { Roots } from './roots.ts';
import { deferred, type FileSource, layered } from './source.ts';

export interface GitfsCopy extends Copy {
  readonly remote: GitfsRemote;
}

/** The sources of `fileserver_backend` in its order, by name. A remote without a copy has no files. */
export function backendsOf(
  config: MasterConfig | MinionConfig,
  copies: readonly GitfsCopy[],
  log: Logger,
): Map<string, FileSource> {
  const backends = new Map<string, FileSource>();
  for (const name of config.fileserver_backend.map(backendName)) {
    if (name === 'roots') backends.set(name, new Roots(config.file_roots, config, log, stateLinks(config)));
    if (name !== 'gitfs') continue;
    const sources = copies.flatMap(({ remote, mirror, refs }) =>
      refs ? [gitfsSource(remote, mirror, refs, config, log)] : [],
    );
    backends.set(name, layered(sources));
  }
  return backends;
}

/** This machine's own state tree, for one job. Nothing is fetched for a job that reads no file. */
export function ownStateTree(config: MinionConfig, log: Logger): FileSource {
  return deferred(async () => {
    const copyOf = copiesFor(config, log);
    const copies = await Promise.all(
      gitfsRemotes(config).map(async (remote) => ({ remote, ...(await copyOf(remote)) })),
    );
    return layered([...backendsOf(config, copies, log).values()]);
  });
}
