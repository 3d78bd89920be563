import { publicAddress, when } from '@muster/host';
import type { Plan } from '@muster/runtime';
import { defineCustomState as defineState, flag, type State } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type Dict, dict, type InferFields } from '@muster/values';
import { fetchedCommit, fetchInto, redirection } from '../fetch.ts';
import { Git } from '../program.ts';
import {
  commitOf,
  findRevision,
  hasLocalEdits,
  hasRepository,
  type Remote,
  type Revision,
  readRemote,
} from '../repository.ts';
import { inspectSubmodules, updateSubmodules } from '../submodules.ts';
import { cloneParameters, planClone, refName, stepwise, withoutGit } from './cloning.ts';

const params = {
  ...cloneParameters,
  rev: refName,
  remote: refName.default('origin'),
  force_clone: flag.default(false),
  force_checkout: flag.default(false),
  hard_reset: flag.default(false).about('Discards local edits.'),
  fetch_remote: flag.default(true).about('With False, an existing clone must have the revision already.'),
  submodules: flag.default(false),
};

type Args = InferFields<typeof params>;

/** The commit that `rev` names, if that can be told without asking the repository. */
async function localCommit(git: Git, { rev, remote, fetch_remote }: Args): Promise<string | undefined> {
  if (!fetch_remote) return (await commitOf(git, `refs/remotes/${remote}/${rev}`)) ?? commitOf(git, rev);
  // A shorter run of digits is more likely a tag than a hash.
  const commit = /^[0-9a-f]{7,}$/i.test(rev) ? await commitOf(git, rev) : undefined;
  return commit?.startsWith(rev.toLowerCase()) ? commit : undefined;
}

async function planCheckout(git: Git, args: Args, revision: Revision, remote: Remote | undefined): Promise<Plan> {
  const head = await commitOf(git, 'HEAD');
  const moves = head === undefined || head !== (await commitOf(git, revision.commit));
  const redirect = remote && (await redirection(git, args));
  const submodules = args.submodules ? await inspectSubmodules(git) : undefined;
  const resets = args.hard_reset && (submodules?.hasEdits || (await hasLocalEdits(git)));
  const discards = args.hard_reset || (moves && args.force_checkout);
  if (moves && submodules?.hasEdits && !discards)
    return failed(`A submodule of ${git.cwd} has local edits. hard_reset would discard them.`);
  const expected = dict({
    new: redirect && `${publicAddress(args.name)} => ${args.remote}`,
    HEAD: moves ? { old: head ?? null, new: revision.commit } : undefined,
    'forced update': (resets && !moves) || undefined,
    submodules: submodules?.stale.length ? submodules.stale : undefined,
  });
  if (expected.size === 0) return unchanged(`${git.cwd} is at ${args.rev}`);
  return stepwise(`Would check out ${args.rev}`, expected, `Checked out ${args.rev}`, async (changes, did) => {
    await redirect?.();
    did('new');
    if (moves && remote) await fetchInto(git, { ...args, fetch_tags: true }, remote, revision);
    if (moves) await detach(git, args, revision, head, changes);
    else if (resets) await git.run('reset', '--quiet', '--hard');
    did('forced update');
    if (submodules) await updateSubmodules(git, args.name, discards);
    did('submodules');
  });
}

async function detach(git: Git, args: Args, revision: Revision, old: string | undefined, changes: Dict): Promise<void> {
  const commit = await fetchedCommit(git, args, revision);
  await git.run('checkout', '--quiet', '--detach', ...when(args.force_checkout || args.hard_reset, '--force'), commit);
  changes.set('HEAD', dict({ old: old ?? null, new: commit }));
}

export function gitDetached(): State {
  return defineState({
    name: 'git.detached',
    summary: 'Make sure that a clone has a revision checked out, on no branch.',
    params,
    async plan(args, context) {
      const obstacle = await withoutGit(args.user);
      if (obstacle) return obstacle;
      const git = new Git(context, args.target, { ...args, saltenv: context.saltenv });
      const exists = await hasRepository(git);
      const commit = exists ? await localCommit(git, args) : undefined;
      if (commit) return planCheckout(git, args, { commit }, undefined);
      if (exists && !args.fetch_remote) return failed(`${args.target} has no ${args.rev}, and fetch_remote is False`);
      const remote = await readRemote(git, args.name);
      const revision = findRevision(remote, args.rev);
      if (!revision) return failed('The repository has no HEAD');
      if (exists) return planCheckout(git, args, revision, remote);
      return planClone(git, args, ['--origin', args.remote], async (changes) => {
        await detach(git, args, revision, undefined, changes);
        if (args.submodules) await updateSubmodules(git, args.name, false);
      });
    },
  });
}
