import { ExecutionError, valued, when } from '@muster/host';
import { count, defineState, flag, type Plan, planChange, type State, type Step, spelledTruth } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, type Plain, t } from '@muster/values';
import { fetchedCommit, fetchInto, matchesRefspec } from '../fetch.ts';
import { type Git, GitReader } from '../program.ts';
import {
  commitOf,
  currentBranch,
  findRevision,
  hasLocalEdits,
  hasRepository,
  isAncestor,
  localRefs,
  type Remote,
  type Revision,
  readRemote,
  tagsOf,
} from '../repository.ts';
import { inspectSubmodules } from '../submodules.ts';
import { cloneParameters, planClone, refName, withoutGit } from './cloning.ts';
import { planMirror } from './mirror.ts';
import { commandStep, gitStep, redirection, submoduleStep } from './steps.ts';

const params = {
  ...cloneParameters,
  rev: refName.default('HEAD').about('A branch, tag or commit of the repository.'),
  branch: refName.optional().about('The local branch to put it on.'),
  remote: refName.default('origin'),
  depth: count.optional(),
  submodules: flag.default(false),
  update_head: flag.default(true).about('With False, an existing checkout is only fetched into.'),
  fetch_tags: flag.default(true),
  sync_tags: flag.default(true).about('Deletes local tags that the repository lacks.'),
  refspec_branch: refName.default('*').about('The branches to fetch.'),
  refspec_tag: refName.default('*').about('The tags to fetch.'),
  bare: flag.default(false),
  mirror: flag.default(false),
  force_clone: flag.default(false).about('Empties a target that is no repository.'),
  force_checkout: flag.default(false).about('Discards local edits in order to change branch.'),
  force_fetch: flag.default(false).about('Follows moved tags at once, and rewritten branches in a bare clone.'),
  force_reset: t
    .custom<boolean | 'remote-changes'>('True, False or remote-changes', (value) =>
      value === 'remote-changes' ? value : spelledTruth(value),
    )
    .default(false)
    .about('Discards local edits and commits. With remote-changes, only when there is a new revision.'),
};

type Args = InferFields<typeof params>;

/** The local branch follows the remote one, or nothing if the revision is no branch. HEAD leaves it as it is. */
async function track(git: Git, { remote, rev }: Args, { branch }: Revision): Promise<void> {
  const local = await currentBranch(git);
  if (!local || rev === 'HEAD') return;
  if (branch) {
    await git.run('config', `branch.${local}.remote`, remote);
    await git.run('config', `branch.${local}.merge`, `refs/heads/${branch}`);
  } else if (await git.ask('config', '--get', `branch.${local}.merge`)) await git.run('branch', '--unset-upstream');
}

async function checkOutFirst(git: Git, args: Args, remote: Remote, revision: Revision): Promise<void> {
  if (revision.ref || (revision.tag && !args.fetch_tags))
    await fetchInto(git, { ...args, fetch_tags: false }, remote, revision);
  const commit = await fetchedCommit(git, args, revision);
  await (args.branch
    ? git.run('checkout', '--quiet', '-B', args.branch, commit)
    : git.run('reset', '--quiet', '--hard', commit));
  await track(git, args, revision);
}

function planFirstClone(git: GitReader, args: Args, remote: Remote, revision: Revision | undefined): Plan {
  const isBare = args.bare || args.mirror;
  const named = revision?.branch ?? revision?.tag;
  const options = [
    ...(isBare ? [args.mirror ? '--mirror' : '--bare'] : ['--origin', args.remote]),
    ...valued('--depth', args.depth || undefined),
    ...(args.depth ? valued('--branch', named) : []),
    ...when(!args.fetch_tags, '--no-tags'),
  ];
  if (!revision) return planClone(git, args, options);
  // The preview of a new clone names no commit.
  const steps: Step[] = [
    gitStep(git, {}, async (writer) => {
      if (!isBare) await checkOutFirst(writer, args, remote, revision);
      return { changes: { revision: { old: null, new: (await commitOf(writer, 'HEAD')) ?? null } } };
    }),
  ];
  if (args.submodules && !isBare) steps.push(submoduleStep(git, args.name, { stale: [] }, false));
  return planClone(git, args, options, steps);
}

async function tagChanges(
  git: GitReader,
  args: Args,
  { refs }: Remote,
): Promise<{ added: string[]; deleted: string[] }> {
  const [local, remote] = [tagsOf(await localRefs(git)), tagsOf(refs)];
  // A shallow clone has no use for the history that older tags would bring.
  const wanted =
    args.fetch_tags && !args.depth ? [...remote].filter(([name]) => matchesRefspec(args.refspec_tag, name)) : [];
  return {
    added: wanted
      .filter(([name, hash]) => (args.force_fetch ? local.get(name) !== hash : !local.has(name)))
      .map(([name]) => name),
    deleted: args.sync_tags ? [...local.keys()].filter((name) => !remote.has(name)) : [],
  };
}

async function planUpdate(git: GitReader, args: Args, remote: Remote, revision: Revision): Promise<Plan> {
  const submodules = args.submodules && args.update_head ? await inspectSubmodules(git) : undefined;
  const isDirty = submodules?.hasEdits || (await hasLocalEdits(git));
  const [head, onBranch, known] = [
    await commitOf(git, 'HEAD'),
    await currentBranch(git),
    await commitOf(git, revision.commit),
  ];
  const steps = await redirection(git, args);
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

  if (tags.deleted.length > 0)
    steps.push(commandStep(git, { deleted_tags: tags.deleted }, 'tag', '--delete', '--', ...tags.deleted));
  if (moves || !known || switchesTo || tags.added.length > 0) {
    const fetching = { ...args, fetch_tags: args.fetch_tags && !args.depth };
    const changes = tags.added.length > 0 ? { new_tags: tags.added } : {};
    steps.push(gitStep(git, changes, (writer) => fetchInto(writer, fetching, remote, revision)));
  }
  if (moves || switchesTo || discards) {
    // Whether a commit is ahead cannot be told until it has been fetched.
    const changesFor = (commit: string, isForward: boolean): Plain => ({
      'forced update': !isForward || (discards && !moves) || undefined,
      revision: head === commit ? undefined : { old: head ?? null, new: commit },
      'local branch': switchesTo && !moves ? { old: onBranch ?? null, new: switchesTo } : undefined,
    });
    const moving = gitStep(git, changesFor(known ?? revision.commit, !rewinds), async (writer) => {
      const commit = await fetchedCommit(writer, args, revision);
      const isForward = await isAncestor(writer, base, commit);
      if (!isForward && !args.force_reset) throw new ExecutionError(refuseRewind());
      if (switchesTo) await writer.run('checkout', '--quiet', ...when(discards, '--force'), '-B', switchesTo, commit);
      else if (isForward && !args.force_reset) await writer.run('merge', '--quiet', '--ff-only', commit);
      else await writer.run('reset', '--quiet', '--hard', commit);
      return { changes: changesFor(commit, isForward) };
    });
    steps.push(
      moving,
      gitStep(git, {}, (writer) => track(writer, args, revision)),
    );
  }
  if (steps.length === 0 && !submodules?.stale.length)
    return unchanged(`${git.cwd} is up to date${isDirty ? ', and has local edits' : ''}`);
  if (submodules) steps.push(submoduleStep(git, args.name, submodules, discards));
  return planChange({ would: `Would update ${git.cwd}`, done: `Updated ${git.cwd}` }, ...steps);
}

export function gitLatest(): State {
  return defineState({
    name: 'git.latest',
    summary: 'Make sure that a clone exists and has a revision checked out.',
    params,
    async plan(args, context) {
      const obstacle = await withoutGit(context, args.user);
      if (obstacle) return obstacle;
      const git = new GitReader(context, args.target, { ...args, saltenv: context.saltenv });
      const isBare = args.bare || args.mirror;
      if (isBare && args.rev !== 'HEAD') return failed('A bare clone has nothing checked out, so it takes no rev');
      const exists = await hasRepository(git, isBare);
      const remote = await readRemote(git, args.name);
      const revision = findRevision(remote, args.rev);
      if (!revision && !isBare && remote.refs.size > 0)
        return failed("The repository's default branch does not exist. Give rev.");
      if (!exists) return planFirstClone(git, args, remote, revision);
      if (isBare) return planMirror(git, args, remote);
      if (revision) return planUpdate(git, args, remote, revision);
      return (await commitOf(git, 'HEAD'))
        ? failed(`The repository has no commits, but ${args.target} has`)
        : unchanged('The repository has no commits');
    },
  });
}
