import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { valued } from '@muster/host';
import { defineState, flag, planChange, type State, type Step } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { t } from '@muster/values';
import { GitReader, userParameters } from '../program.ts';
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
        const obstacle = await withoutGit(context, args.user);
        if (obstacle) return obstacle;
        const git = new GitReader(context, args.target, { ...args, saltenv: context.saltenv });
        const { branch } = args;
        if (!(await hasRepository(git))) return planClone(git, args, valued('--branch', branch));
        const old = (await currentBranch(git)) ?? 'HEAD';
        if (
          !branch ||
          old === branch ||
          (old === 'HEAD' && (await commitOf(git, branch)) === (await commitOf(git, 'HEAD')))
        )
          return unchanged(`${args.target} exists`);
        return planChange(
          { would: `Would check out ${branch}`, done: `Checked out ${branch}` },
          {
            changes: { branch: { old, new: branch } },
            async apply(acting) {
              await git.writer(acting).run('checkout', '--quiet', branch, '--');
            },
          },
        );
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
        const obstacle = await withoutGit(context, args.user);
        if (obstacle) return obstacle;
        const { name, bare } = args;
        const git = new GitReader(context, '/', args);
        if (existsSync(join(name, bare ? 'HEAD' : '.git'))) {
          // This fails for a damaged repository, but not for one that belongs to another user.
          await git.read('rev-parse', '--resolve-git-dir', bare ? name : join(name, '.git'));
          return unchanged(`${name} is a repository`);
        }
        const isForced = isOccupied(name);
        if (isForced && !args.force)
          return failed(`${name} is not empty and is no git repository. force would delete what is in it.`);
        const emptying: Step = { changes: { 'forced init': true }, apply: ({ host }) => emptyFolder(host, name) };
        return planChange({ would: `Would create ${name}`, done: `Created ${name}` }, ...(isForced ? [emptying] : []), {
          changes: { new: name },
          async apply(acting) {
            await git.writer(acting).run('init', '--quiet', ...initOptions(args), name);
          },
        });
      },
    }),
  ];
}
