import { ExecutionError, when } from '@muster/host';
import type { Git } from './program.ts';
import { commitOf, localRefs, type Remote, type Revision } from './repository.ts';

export interface Fetching {
  /** The repository's address. */
  readonly name: string;
  readonly remote: string;
  readonly fetch_tags?: boolean;
  readonly refspec_branch?: string;
  readonly refspec_tag?: string;
}

/** A refspec's pattern has at most one asterisk. */
export function matchesRefspec(pattern: string, name: string): boolean {
  const [start = '', end] = pattern.split('*');
  return end === undefined ? name === start : name.startsWith(start) && name.slice(start.length).endsWith(end);
}

function foldersOf(ref: string): string[] {
  return [...ref.matchAll(/\//g)].map(({ index }) => ref.slice(0, index));
}

/** The local refs that keep git from making the wanted ones: a ref `fix` and a ref `fix/login` cannot both exist. */
export function refsInTheWay(local: Iterable<string>, wanted: readonly string[]): string[] {
  const [names, folders] = [new Set(wanted), new Set(wanted.flatMap(foldersOf))];
  return [...local].filter((ref) => folders.has(ref) || foldersOf(ref).some((folder) => names.has(folder)));
}

/** Brings the remote's branches, its tags if they are wanted, and the revision. Moved ones follow. */
export async function fetchInto(git: Git, args: Fetching, { refs }: Remote, revision: Revision): Promise<void> {
  const { refspec_branch: branches = '*', refspec_tag: tags = '*' } = args;
  const tracking = `refs/remotes/${args.remote}/`;
  const names = [...refs.keys()];
  const wanted = names
    .filter((name) => name.startsWith('refs/heads/'))
    .map((name) => name.replace('refs/heads/', tracking));
  for (const ref of refsInTheWay((await localRefs(git)).keys(), wanted))
    await git.run('update-ref', '--no-deref', '-d', ref);
  const hasTags = args.fetch_tags && names.some((name) => matchesRefspec(`refs/tags/${tags}`, name));
  const refspecs = [
    `+refs/heads/${branches}:${tracking}${branches}`,
    ...when(hasTags, `+refs/tags/${tags}:refs/tags/${tags}`),
    ...when(revision.tag !== undefined, `+refs/tags/${revision.tag}:refs/tags/${revision.tag}`),
    ...(revision.ref ? [revision.ref] : []),
  ];
  // With a depth, a new tip would be cut off from the old one, and look like rewritten history. With fetch.prune in
  // git's configuration, tags would go that sync_tags keeps.
  const options = ['--quiet', '--no-tags', '--no-prune', '--no-recurse-submodules'];
  await git.reach(args.name, ['fetch', ...options, args.remote, ...refspecs]);
}

/** The revision's full hash. A commit that no fetched ref leads to is asked for by itself. */
export async function fetchedCommit(git: Git, args: Fetching, { commit }: Revision): Promise<string> {
  if (!(await commitOf(git, commit)) && commit.length >= 40)
    await git.reach(args.name, ['fetch', '--quiet', args.remote, commit]);
  const found = await commitOf(git, commit);
  if (!found) throw new ExecutionError(`the repository has no commit ${commit}`);
  return found;
}
