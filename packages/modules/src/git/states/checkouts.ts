import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { valued } from '@muster/host';
import { defineCustomState as defineState, flag, type State } from '@muster/runtime';
import { change, failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { Git, userParameters } from '../program.ts';
import { commitOf, currentBranch, emptyFolder, hasRepository, initOptions, isOccupied } from '../repository.ts';
import { cloneParameters, planClone, refName, target, withoutGit } from './cloning.ts';
import { gitDetached } from './detached.ts';

export function gitCheckoutStates(): State[] {
  return [
    defineState({
      name: 'git.cloned',
      summary: 'Make sure that a clone exists. It is not updated.',
      params: { ...cloneParameters, branch: refName.optional() },
      async plan(args, context) {
        const obstacle = await withoutGit(args.user);
        if (obstacle) return obstacle;
        const git = new Git(context, args.target, { ...args, saltenv: context.saltenv });
        const { branch } = args;
        if (!(await hasRepository(git))) return planClone(git, args, valued('--branch', branch));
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
    gitDetached(),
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
        const obstacle = await withoutGit(args.user);
        if (obstacle) return obstacle;
        const { name, bare } = args;
        const git = new Git(context, '/', args);
        if (existsSync(join(name, bare ? 'HEAD' : '.git'))) {
          // This fails for a damaged repository, but not for one that belongs to another user.
          await git.run('rev-parse', '--resolve-git-dir', bare ? name : join(name, '.git'));
          return unchanged(`${name} is a repository`);
        }
        const isForced = isOccupied(name);
        if (isForced && !args.force)
          return failed(`${name} is not empty and is no git repository. force would delete what is in it.`);
        const changes = { new: name, 'forced init': isForced || undefined };
        return change({ comment: `Would create ${name}`, changes }, async () => {
          if (isForced) emptyFolder(name);
          await git.run('init', '--quiet', ...initOptions(args), name);
          return { comment: `Created ${name}`, changes };
        });
      },
    }),
  ];
}
