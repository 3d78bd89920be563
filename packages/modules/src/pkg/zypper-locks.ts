import type { Observer } from '@muster/runtime';

/** A paragraph of zypper's file of locks. */
export interface Lock extends Readonly<Record<string, string | undefined>> {
  /** A name or a glob. */
  readonly solvable_name: string;
  readonly type?: string;
  /** Such as `== 1.0` or `> 2`. */
  readonly version?: string;
  readonly repo?: string;
}

export function readLocks({ host }: Observer): Lock[] {
  return host
    .readSystemFile('/etc/zypp/locks')
    .split(/\n\s*\n/)
    .map((text) =>
      Object.fromEntries([...text.matchAll(/^(\w+):[ \t]*(.*\S)/gm)].map(([, key, value]) => [key, value])),
    )
    .filter((lock) => lock.solvable_name);
}

/** The locks that hold a package. One on a range of versions or on a repository only keeps those away. */
export function readHolds(runtime: Observer): { name: string; version: string | undefined }[] {
  return readLocks(runtime)
    .filter(({ type = 'package', version = '=', repo }) => type === 'package' && version.startsWith('=') && !repo)
    .map(({ solvable_name: name, version }) => ({ name, version: version?.replace(/^=+\s*/, '') }));
}
