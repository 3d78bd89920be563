import { when } from '@muster/host';
import { defineState, flag, type Plan, planChange, type State, type Step } from '@muster/runtime';
import { failed, type StepResult, unchanged } from '@muster/states';
import type { InferFields } from '@muster/values';
import { fetchedCommit, fetchInto } from '../fetch.ts';
import { type Git, GitReader } from '../program.ts';
import {
  commitOf,
  findRevision,
  hasLocalEdits,
  hasRepository,
  type Remote,
  type Revision,
  readRemote,
} from '../repository.ts';
import { inspectSubmodules } from '../submodules.ts';
import { cloneParameters, planClone, refName, withoutGit } from './cloning.ts';
import { commandStep, gitStep, redirection, submoduleStep } from './steps.ts';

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
async function localCommit(git: GitReader, { rev, remote, fetch_remote }: Args): Promise<string | undefined> {
  if (!fetch_remote) return (await commitOf(git, `refs/remotes/${remote}/${rev}`)) ?? commitOf(git, rev);
  // A shorter run of digits is more likely a tag than a hash.
  const commit = /^[0-9a-f]{7,}$/i.test(rev) ? await commitOf(git, rev) : undefined;
  return commit?.startsWith(rev.toLowerCase()) ? commit : undefined;
}

async function planCheckout(git: GitReader, args: Args, revision: Revision, remote: Remote | undefined): Promise<Plan> {
  const head = await commitOf(git, 'HEAD');
  const moves = head === undefined || head !== (await commitOf(git, revision.commit));
  const steps = remote ? await redirection(git, args) : [];
  const submodules = args.submodules ? await inspectSubmodules(git) : undefined;
  const resets = args.hard_reset && (submodules?.hasEdits || (await hasLocalEdits(git)));
  const discards = args.hard_reset || (moves && args.force_checkout);
  if (moves && submodules?.hasEdits && !discards)
    return failed(`A submodule of ${git.cwd} has local edits. hard_reset would discard them.`);
  if (steps.length === 0 && !moves && !resets && !submodules?.stale.length)
    return unchanged(`${git.cwd} is at ${args.rev}`);
  if (moves) {
    steps.push(
      gitStep(git, { HEAD: { old: head ?? null, new: revision.commit } }, async (writer) => {
        if (remote) await fetchInto(writer, { ...args, fetch_tags: true }, remote, revision);
        return detach(writer, args, revision, head);
      }),
    );
  } else if (resets) steps.push(commandStep(git, { 'forced update': true }, 'reset', '--quiet', '--hard'));
  if (submodules) steps.push(submoduleStep(git, args.name, submodules, discards));
  return planChange({ would: `Would check out ${args.rev}`, done: `Checked out ${args.rev}` }, ...steps);
}

/** Reports the full hash, of which the plan may know only the start. */
async function detach(git: Git, args: Args, revision: Revision, old: string | undefined): Promise<StepResult> {
  const commit = await fetchedCommit(git, args, revision);
  await git.run('checkout', '--quiet', '--detach', ...when(args.force_checkout || args.hard_reset, '--force'), commit);
  return { changes: { HEAD: { old: old ?? null, new: commit } } };
}

export function gitDetached(): State {
  return defineState({
    name: 'git.detached',
    summary: 'Make sure that a clone has a revision checked out, on no branch.',
    params,
    async plan(args, context) {
      const obstacle = await withoutGit(context, args.user);
      if (obstacle) return obstacle;
      const git = new GitReader(context, args.target, { ...args, saltenv: context.saltenv });
      const exists = await hasRepository(git);
      const commit = exists ? await localCommit(git, args) : undefined;
      if (commit) return planCheckout(git, args, { commit }, undefined);
      if (exists && !args.fetch_remote) return failed(`${args.target} has no ${args.rev}, and fetch_remote is False`);
      const remote = await readRemote(git, args.name);
      const revision = findRevision(remote, args.rev);
      if (!revision) return failed('The repository has no HEAD');
      if (exists) return planCheckout(git, args, revision, remote);
      // The preview of a new clone names no commit.
      const steps: Step[] = [gitStep(git, {}, (writer) => detach(writer, args, revision, undefined))];
      if (args.submodules) steps.push(submoduleStep(git, args.name, { stale: [] }, false));
      return planClone(git, args, ['--origin', args.remote], steps);
    },
  });
}
