import { publicAddress, when } from '@muster/host';
import { type Plan, planChange } from '@muster/runtime';
import { unchanged } from '@muster/states';
import { matchesRefspec, refsInTheWay } from '../fetch.ts';
import type { GitReader } from '../program.ts';
import { commitOf, localRefs, type Remote } from '../repository.ts';
import { gitStep } from './steps.ts';

interface Mirroring {
  readonly name: string;
  readonly mirror: boolean;
  readonly force_fetch: boolean;
  readonly fetch_tags: boolean;
  readonly refspec_branch: string;
  readonly refspec_tag: string;
}

/** Updates a clone without a work tree. A mirror is an exact copy; a bare clone keeps what was pushed to it. */
export async function planMirror(reader: GitReader, args: Mirroring, { refs }: Remote): Promise<Plan> {
  const local = await localRefs(reader);
  const patterns = args.mirror
    ? ['refs/*']
    : [`refs/heads/${args.refspec_branch}`, ...when(args.fetch_tags, `refs/tags/${args.refspec_tag}`)];
  const wanted = [...refs.keys()].filter(
    (name) => !name.endsWith('^{}') && patterns.some((pattern) => matchesRefspec(pattern, name)),
  );
  const stale = [
    ...wanted.filter((name) => local.get(name) !== refs.get(name)),
    ...(args.mirror ? [...local.keys()].filter((name) => !refs.has(name)) : []),
  ];
  if (stale.length === 0) return unchanged(`${reader.cwd} is up to date`);
  const old = (await commitOf(reader, 'HEAD')) ?? null;
  const fetching = gitStep(reader, { revision: { old, new: refs.get('HEAD') ?? null } }, async (git) => {
    const isForced = args.mirror || args.force_fetch;
    const commits = new Set(refs.values());
    for (const ref of refsInTheWay(local.keys(), wanted))
      if (isForced || commits.has(local.get(ref) ?? '')) await git.run('update-ref', '-d', ref);
    const refspecs = patterns.map((refs) => `${isForced || refs.startsWith('refs/tags/') ? '+' : ''}${refs}:${refs}`);
    const options = ['--no-tags', args.mirror ? '--prune' : '--no-prune'];
    await git.reach(args.name, ['fetch', ...options, publicAddress(args.name), ...refspecs]);
    // The clone's HEAD may name another branch than the repository's.
    return { changes: { revision: { old, new: (await commitOf(git, 'HEAD')) ?? null } } };
  });
  return planChange({ would: `Would fetch ${stale.length} refs`, done: `Fetched ${stale.length} refs` }, fetching);
}
