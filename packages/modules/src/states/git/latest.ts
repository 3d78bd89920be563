import { failed, type Plan, unchanged } from '@muster/states';
import { type Dict, dict, type InferFields, t } from '@muster/values';
import { ExecutionError } from '../../errors.ts';
import { valued, when } from '../../host/words.ts';
import { count, flag, spelledTruth } from '../../parameters.ts';
import { accessParameters, Git, userParameters } from '../../tools/git/program.ts';
import {
  commitOf,
  currentBranch,
  findRevision,
  hasLocalEdits,
  isRepository,
  type Remote,
  type Revision,
  readRemote,
  refsOf,
  tagsOf,
} from '../../tools/git/repository.ts';
import { publicAddress } from '../../tools/git/transport.ts';
import { defineState, type State } from '../define.ts';
import { planClone, refName, stepwise, target, withoutGit } from './cloning.ts';

const params = {
  name: t.text.about("The repository's address."),
  target,
  rev: refName.default('HEAD').about('A branch, tag or commit of the repository.'),
  branch: refName.optional().about('The local branch to put it on.'),
  ...userParameters,
  ...accessParameters,
  remote: refName.default('origin'),
  depth: count.optional(),
  submodules: flag.default(false),
  update_head: flag.default(true).about('With False, an existing checkout is only fetched into.'),
  fetch_tags: flag.default(true),
  sync_tags: flag.default(true).about('Deletes local tags that the repository lacks.'),
  bare: flag.default(false),
  mirror: flag.default(false),
  force_clone: flag.default(false).about('Empties a target that is no repository.'),
  force_checkout: flag.default(false).about('Discards local edits in order to change branch.'),
  force_fetch: flag.default(false).about('Follows tags that have moved.'),
  force_reset: t
    .custom<boolean | 'remote-changes'>('True, False or remote-changes', (value) =>
      value === 'remote-changes' ? value : spelledTruth(value),
    )
    .default(false)
    .about('Discards local edits and commits. With remote-changes, only when there is a new revision.'),
};

type Args = InferFields<typeof params>;

async function fetchInto(git: Git, args: Args, revision: Revision | undefined): Promise<void> {
  const tags = args.fetch_tags
    ? ['refs/tags/*:refs/tags/*']
    : revision?.tag
      ? [`refs/tags/${revision.tag}:refs/tags/${revision.tag}`]
      : [];
  const refspecs = [`+refs/heads/*:refs/remotes/${args.remote}/*`, ...tags, ...(revision?.ref ? [revision.ref] : [])];
  // With a depth, a new tip would be cut off from the old one, and look like rewritten history.
  await git.reach(args.name, [
    'fetch',
    '--quiet',
    '--no-tags',
    ...when(args.force_fetch, '--force'),
    args.remote,
    ...refspecs,
  ]);
}

async function fetchedCommit(git: Git, args: Args, { commit }: Revision): Promise<string> {
  if (!(await commitOf(git, commit)) && commit.length >= 40)
    await git.reach(args.name, ['fetch', '--quiet', args.remote, commit]);
  const found = await commitOf(git, commit);
  if (!found) throw new ExecutionError(`the repository has no commit ${commit}`);
  return found;
}

/** The local branch follows the remote one, or nothing if the revision is no branch. */
async function track(git: Git, { remote }: Args, { branch }: Revision): Promise<void> {
  const local = await currentBranch(git);
  if (!local) return;
  if (!branch) await git.ask('branch', '--unset-upstream');
  else {
    await git.run('config', `branch.${local}.remote`, remote);
    await git.run('config', `branch.${local}.merge`, `refs/heads/${branch}`);
  }
}

async function updateSubmodules(git: Git, args: Args): Promise<void> {
  if (args.submodules) await git.reach(args.name, ['submodule', 'update', '--init', '--recursive']);
}

function planFirstClone(git: Git, args: Args, revision: Revision | undefined): Plan {
  const isBare = args.bare || args.mirror;
  const named = revision?.branch ?? revision?.tag;
  const options = [
    ...(isBare ? [args.mirror ? '--mirror' : '--bare'] : ['--origin', args.remote]),
    ...valued('--depth', args.depth || undefined),
    ...(args.depth ? valued('--branch', named) : []),
    ...when(!args.fetch_tags, '--no-tags'),
  ];
  return planClone(git, args, options, async (changes) => {
    if (!revision) return;
    if (!isBare) {
      if (revision.ref || (revision.tag && !args.fetch_tags)) await fetchInto(git, args, revision);
      const commit = await fetchedCommit(git, args, revision);
      await (args.branch
        ? git.run('checkout', '--quiet', '-B', args.branch, commit)
        : git.run('reset', '--quiet', '--hard', commit));
      await track(git, args, revision);
      await updateSubmodules(git, args);
    }
    changes.set('revision', dict({ old: null, new: (await commitOf(git, 'HEAD')) ?? null }));
  });
}

async function planMirror(git: Git, args: Args, { refs }: Remote): Promise<Plan> {
  const local = refsOf((await git.ask('show-ref')) ?? '');
  const kept = args.mirror ? /^refs\/.*[^}]$/ : /^refs\/(heads|tags)\/.*[^}]$/;
  const stale = [...refs].filter(([name, hash]) => kept.test(name) && local.get(name) !== hash).map(([name]) => name);
  if (stale.length === 0) return unchanged(`${git.cwd} is up to date`);
  const expected = dict({ revision: { old: (await commitOf(git, 'HEAD')) ?? null, new: refs.get('HEAD') ?? null } });
  return stepwise(`Would fetch ${stale.length} refs`, expected, `Fetched ${stale.length} refs`, async (changes) => {
    const refspecs = args.mirror ? ['+refs/*:refs/*'] : ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
    await git.reach(args.name, ['fetch', '--quiet', '--prune', publicAddress(args.name), ...refspecs]);
    changes.set('revision', expected.get('revision') ?? null);
  });
}

async function tagChanges(git: Git, args: Args, { refs }: Remote): Promise<{ added: string[]; deleted: string[] }> {
  const [local, remote] = [tagsOf(refsOf((await git.ask('show-ref', '--tags')) ?? '')), tagsOf(refs)];
  // A shallow clone has no use for the history that older tags would bring.
  const wanted = args.fetch_tags && !args.depth ? [...remote] : [];
  return {
    added: wanted
      .filter(([name, hash]) => (args.force_fetch ? local.get(name) !== hash : !local.has(name)))
      .map(([name]) => name),
    deleted: args.sync_tags ? [...local.keys()].filter((name) => !remote.has(name)) : [],
  };
}

async function isAncestor(git: Git, older: string | undefined, newer: string): Promise<boolean> {
  return older === undefined || (await git.ask('merge-base', '--is-ancestor', older, newer)) !== undefined;
}

async function planUpdate(git: Git, args: Args, remote: Remote, revision: Revision): Promise<Plan> {
  const address = publicAddress(args.name);
  const isDirty = await hasLocalEdits(git);
  const [head, onBranch, known] = [
    await commitOf(git, 'HEAD'),
    await currentBranch(git),
    await commitOf(git, revision.commit),
  ];
  const stored = await git.ask('config', '--get', `remote.${args.remote}.url`);
  const isRedirected = stored === undefined || publicAddress(stored) !== address;
  const switchesTo = args.update_head && args.branch !== onBranch ? args.branch : undefined;
  const base = switchesTo ? await commitOf(git, `refs/heads/${switchesTo}`) : head;
  const moves = args.update_head && (known === undefined || head !== known);
  const discards =
    isDirty &&
    args.update_head &&
    (args.force_reset === true ||
      (args.force_reset !== false && moves) ||
      (args.force_checkout && switchesTo !== undefined));
  const tags = await tagChanges(git, args, remote);

  const refuseRewind = (): string =>
    `${args.rev} is not ahead of what ${git.cwd} has checked out. force_reset would discard the difference.`;
  if (isDirty && !discards && (moves || switchesTo))
    return failed(`${git.cwd} has local edits. force_reset would discard them.`);
  const rewinds = args.update_head && known !== undefined && !(await isAncestor(git, base, known));
  if (rewinds && !args.force_reset) return failed(refuseRewind());

  const expected = dict({
    new: isRedirected ? `${address} => ${args.remote}` : undefined,
    new_tags: tags.added.length > 0 ? tags.added : undefined,
    deleted_tags: tags.deleted.length > 0 ? tags.deleted : undefined,
    'forced update': rewinds || (discards && !moves) || undefined,
    revision: moves ? { old: head ?? null, new: known ?? revision.commit } : undefined,
    'local branch': switchesTo && !moves ? { old: onBranch ?? null, new: switchesTo } : undefined,
  });
  if (expected.size === 0 && known)
    return unchanged(`${git.cwd} is up to date${isDirty ? ', and has local edits' : ''}`);
  return stepwise(`Would update ${git.cwd}`, expected, `Updated ${git.cwd}`, async (changes: Dict) => {
    const did = (...keys: string[]): void => {
      for (const [key, value] of expected) if (keys.includes(String(key))) changes.set(key, value);
    };
    if (isRedirected) await git.run('remote', stored === undefined ? 'add' : 'set-url', args.remote, address);
    did('new');
    if (tags.deleted.length > 0) await git.run('tag', '--delete', '--', ...tags.deleted);
    did('deleted_tags');
    if (moves || !known || switchesTo || tags.added.length > 0)
      await fetchInto(git, { ...args, fetch_tags: tags.added.length > 0 }, revision);
    did('new_tags');
    if (!moves && !switchesTo && !discards) return;

    const commit = await fetchedCommit(git, args, revision);
    const isForward = await isAncestor(git, base, commit);
    if (!isForward && !args.force_reset) throw new ExecutionError(refuseRewind());
    if (switchesTo) await git.run('checkout', '--quiet', ...when(discards, '--force'), '-B', switchesTo, commit);
    else if (isForward && !args.force_reset) await git.run('merge', '--quiet', '--ff-only', commit);
    else await git.run('reset', '--quiet', '--hard', commit);
    did('forced update', 'local branch');
    if (!isForward) changes.set('forced update', true);
    if (head !== commit) changes.set('revision', dict({ old: head ?? null, new: commit }));
    await track(git, args, revision);
    await updateSubmodules(git, args);
  });
}

export function gitLatest(): State {
  return defineState({
    name: 'git.latest',
    summary: 'Make sure that a clone exists and has a revision checked out.',
    params,
    async plan(args, context) {
      const obstacle = await withoutGit(args.user);
      if (obstacle) return obstacle;
      const git = new Git(context, args.target, { ...args, saltenv: context.saltenv });
      const isBare = args.bare || args.mirror;
      const exists = isRepository(args.target, isBare);
      const remote = await readRemote(git, args.name);
      const revision = findRevision(remote, args.rev);
      if (!exists) return planFirstClone(git, args, revision);
      if (isBare) return planMirror(git, args, remote);
      return revision ? planUpdate(git, args, remote, revision) : unchanged('The repository has no commits');
    },
  });
}
