import { change, failed, unchanged } from '@muster/states';
import { type Dict, dict, t } from '@muster/values';
import { ExecutionError } from '../../errors.ts';
import { valued, when } from '../../host/words.ts';
import { flag } from '../../parameters.ts';
import { accessParameters, Git, userParameters } from '../../tools/git/program.ts';
import {
  commitOf,
  currentBranch,
  emptyFolder,
  findRevision,
  isOccupied,
  isRepository,
  readRemote,
} from '../../tools/git/repository.ts';
import { defineState, type State } from '../define.ts';
import { planClone, refName, stepwise, target, withoutGit } from './cloning.ts';

export function gitCheckoutStates(): State[] {
  const common = { name: t.text.about("The repository's address."), target, ...userParameters, ...accessParameters };
  return [
    defineState({
      name: 'git.cloned',
      summary: 'Make sure that a clone exists. It is not updated.',
      params: { ...common, branch: refName.optional() },
      async plan(args, context) {
        const obstacle = await withoutGit(args.user);
        if (obstacle) return obstacle;
        const git = new Git(context, args.target, { ...args, saltenv: context.saltenv });
        const { branch } = args;
        if (!isRepository(args.target, false)) return planClone(git, args, valued('--branch', branch));
        const old = (await currentBranch(git)) ?? 'HEAD';
        if (
          !branch ||
          old === branch ||
          (old === 'HEAD' && (await commitOf(git, branch)) === (await commitOf(git, 'HEAD')))
        )
          return unchanged(`${args.target} exists`);
        const changes = { branch: { old, new: branch } };
        return change({ comment: `Would check out ${branch}`, changes }, async () => {
          await git.run('checkout', '--quiet', branch, '--');
          return { comment: `Checked out ${branch}`, changes };
        });
      },
    }),
    defineState({
      name: 'git.detached',
      summary: 'Make sure that a clone has a revision checked out, on no branch.',
      params: {
        ...common,
        rev: refName,
        remote: refName.default('origin'),
        force_clone: flag.default(false),
        force_checkout: flag.default(false),
        hard_reset: flag.default(false),
        fetch_remote: flag.default(true),
        submodules: flag.default(false),
      },
      async plan(args, context) {
        const obstacle = await withoutGit(args.user);
        if (obstacle) return obstacle;
        const git = new Git(context, args.target, { ...args, saltenv: context.saltenv });
        const exists = isRepository(args.target, false);
        const head = exists ? await commitOf(git, 'HEAD') : undefined;
        if (head?.startsWith(args.rev)) return unchanged(`${args.target} is at ${args.rev}`);
        const commit = findRevision(await readRemote(git, args.name), args.rev)?.commit ?? args.rev;
        if (head === commit) return unchanged(`${args.target} is at ${args.rev}`);
        const checkOut = async (changes: Dict): Promise<void> => {
          if (exists && args.fetch_remote)
            await git.reach(args.name, ['fetch', '--quiet', '--tags', '--force', args.remote]);
          const found = await commitOf(git, commit);
          if (!found) throw new ExecutionError(`the repository has no commit ${commit}`);
          await git.run(
            'checkout',
            '--quiet',
            '--detach',
            ...when(args.force_checkout || args.hard_reset, '--force'),
            found,
          );
          changes.set('HEAD', dict({ old: head ?? null, new: found }));
          if (args.submodules) await git.reach(args.name, ['submodule', 'update', '--init', '--recursive']);
        };
        if (!exists) return planClone(git, args, ['--origin', args.remote], checkOut);
        return stepwise(
          `Would check out ${args.rev}`,
          dict({ HEAD: { old: head ?? null, new: commit } }),
          `Checked out ${args.rev}`,
          checkOut,
        );
      },
    }),
    defineState({
      name: 'git.present',
      summary: 'Make sure that a repository exists.',
      params: {
        name: target,
        force: flag.default(false).about('Empties a folder that is no repository.'),
        bare: flag.default(true),
        template: t.text.optional(),
        separate_git_dir: t.text.optional(),
        shared: t.text.optional(),
        ...userParameters,
      },
      async plan(args, context) {
        const { name, bare, shared } = args;
        if (isRepository(name, bare)) return unchanged(`${name} is a repository`);
        const isForced = isOccupied(name);
        if (isForced && !args.force)
          return failed(`${name} is not empty and is no git repository. force would delete what is in it.`);
        const changes = { new: name, 'forced init': isForced || undefined };
        const options = [
          ...when(bare, '--bare'),
          ...valued('--template', args.template),
          ...valued('--separate-git-dir', args.separate_git_dir),
          ...when(shared !== undefined, `--shared=${shared?.toLowerCase()}`),
        ];
        return (
          (await withoutGit(args.user)) ??
          change({ comment: `Would create ${name}`, changes }, async () => {
            if (isForced) emptyFolder(name);
            await new Git(context, '/', args).run('init', '--quiet', ...options, name);
            return { comment: `Created ${name}`, changes };
          })
        );
      },
    }),
  ];
}
