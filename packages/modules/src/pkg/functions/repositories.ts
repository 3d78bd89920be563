import { ExecutionError, withoutCredentials } from '@muster/host';
import { defineFunction, type ExecutionFunction, unsupported } from '@muster/runtime';
import { t } from '@muster/values';
import { packageManager, repositories } from '../choose.ts';
import { refreshOrFail } from '../operations.ts';
import { removalSettings, repositorySettings } from '../repositories.ts';

export function repositoryFunctions(): ExecutionFunction[] {
  const repo = t.text.about('apt: a line of a sources list. dnf and zypper: the id of the repository.');
  const settings = repositorySettings();
  return [
    defineFunction({
      name: 'pkg.list_repos',
      summary: 'Describe every configured repository.',
      params: { basedir: unsupported() },
      options: { root: unsupported() },
      run: (_, context) => repositories(context).list(),
    }),
    defineFunction({
      name: 'pkg.get_repo',
      summary: 'Describe a repository. The result is empty if it is not configured.',
      params: { repo, basedir: unsupported() },
      options: { root: unsupported() },
      run: ({ repo }, context) => repositories(context).find(repo) ?? {},
    }),
    defineFunction({
      name: 'pkg.mod_repo',
      summary: 'Add or change a repository, as pkgrepo.managed does.',
      params: { repo, saltenv: t.text.optional() },
      options: settings,
      keywords: true,
      async run(args, context) {
        const manager = packageManager(context, { proxy: args.proxy, timeout: Number(args.timeout) });
        await (await repositories(context).planSetting(args.repo, args))?.apply(context);
        if (manager.kind === 'apt' && (args.refresh ?? args.refresh_db ?? true)) await refreshOrFail(context, manager);
        return { [withoutCredentials(args.repo)]: repositories(context).find(args.repo) ?? {} };
      },
    }),
    defineFunction({
      name: 'pkg.del_repo',
      summary: 'Remove a repository.',
      params: { repo },
      options: removalSettings(),
      async run(args, context) {
        const edit = repositories(context).planRemoval(args.repo, args);
        if (!edit) throw new ExecutionError(`the repository ${withoutCredentials(args.repo)} is not configured`);
        await edit.apply(context);
        return `The repository ${withoutCredentials(args.repo)} was removed`;
      },
    }),
  ];
}
