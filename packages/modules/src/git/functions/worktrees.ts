import { existsSync, realpathSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { complaintOf, ExecutionError, valued, when } from '@muster/host';
import { type ExecutionFunction, flag } from '@muster/runtime';
import { type Dict, dict, t } from '@muster/values';
import type { Git } from '../program.ts';
import { account, allOutput, cwd, given, inRepository, linesOf, local, passed, reporting, rev } from './common.ts';

/** Whether the folder is in a work tree that `git worktree add` made. */
async function isLinkedWorktree(git: Git): Promise<boolean> {
  if (!existsSync(git.cwd)) return false;
  const result = await git.tryRead(['rev-parse', '--git-dir', '--git-common-dir']);
  if (result.stderr.includes('not a git repository')) return false;
  if (result.retcode !== 0) throw new ExecutionError(`git rev-parse failed: ${complaintOf(result)}`);
  const [own, common] = linesOf(result.stdout).map((path) => resolve(realpathSync(git.cwd), path));
  return own !== common;
}

async function worktreesOf(git: Git, isWanted: (isStale: boolean) => boolean): Promise<Dict> {
  const found = dict();
  for (const record of (await git.run('worktree', 'list', '--porcelain')).split('\n\n')) {
    const [path, HEAD, branch = null] = [/^worktree (.*)/m, /^HEAD (.*)/m, /^branch refs\/heads\/(.*)/m].map(
      (field) => field.exec(record)?.[1],
    );
    if (!path || !HEAD || !isWanted(!existsSync(path))) continue;
    const tags = branch ? [] : linesOf(await git.run('tag', '--points-at', HEAD));
    found.set(
      path,
      dict({
        stale: !existsSync(path),
        HEAD,
        detached: !branch,
        branch,
        tags: tags.length > 0 ? tags : undefined,
      }),
    );
  }
  return found;
}

export function gitWorktreeFunctions(): ExecutionFunction[] {
  const { output_encoding } = reporting;
  return [
    inRepository({
      name: 'git.is_worktree',
      summary: 'Tell whether a folder is in a linked work tree.',
      params: { ...account, output_encoding },
      run: isLinkedWorktree,
    }),
    inRepository({
      name: 'git.list_worktrees',
      summary: 'List the work trees.',
      params: { stale: flag.default(false).about('Lists those whose folder is gone.'), ...account, output_encoding },
      options: { all: flag.default(false).about('Lists both kinds.') },
      run: (git, { stale, all }) => worktreesOf(git, (isStale) => all || isStale === stale),
    }),
    inRepository({
      name: 'git.worktree_add',
      summary: 'Add a linked work tree.',
      example: '/srv/app-next',
      params: {
        worktree_path: cwd.about('Its folder.'),
        ref: rev.optional(),
        reset_branch: flag.default(false),
        force: flag.default(false),
        detach: flag.default(false),
        ...passed,
        ...local,
      },
      options: { branch: rev.optional().about("Its new branch. By default that has the folder's name.") },
      async run(git, { worktree_path: path, ref, reset_branch, force, detach, opts, branch }) {
        if (branch && detach) throw new ExecutionError('branch and detach exclude each other');
        const head = detach ? ['--detach'] : [reset_branch ? '-B' : '-b', branch || basename(path)];
        const words = [...head, ...when(force, '--force'), ...opts, '--', path, ...given(ref)];
        return allOutput(await git.succeed(['worktree', 'add', ...words]));
      },
    }),
    inRepository({
      name: 'git.worktree_prune',
      summary: 'Forget the work trees whose folder is gone.',
      params: {
        dry_run: flag.default(false),
        verbose: flag.default(true),
        expire: t.text.optional(),
        ...passed,
        ...local,
      },
      async run(git, { dry_run, verbose, expire, opts }) {
        const words = [
          ...when(dry_run, '--dry-run'),
          ...when(verbose, '--verbose'),
          ...valued('--expire', expire || undefined),
        ];
        return allOutput(await git.succeed(['worktree', 'prune', ...words, ...opts]));
      },
    }),
    inRepository({
      name: 'git.worktree_rm',
      summary: 'Delete the folder of a linked work tree.',
      params: { user: account.user, output_encoding },
      async run(git) {
        if (!(await isLinkedWorktree(git)) || (await git.run('rev-parse', '--show-cdup')) !== '')
          throw new ExecutionError(`${git.cwd} is not the top of a linked work tree`);
        git.host.removeTree(realpathSync(git.cwd));
        return true;
      },
    }),
  ];
}
