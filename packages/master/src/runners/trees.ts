import { environmentName, type FileListing } from '@muster/protocol';
import { type Dict, dict, isDict, MusterError, str, t } from '@muster/values';
import type { Fleet } from '../fleet.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { GitRemotes } from '../trees/git-remotes.ts';
import { isChosen, type StateTree } from '../trees/state-tree.ts';
import { type Runner, runnerDefiner } from './context.ts';

export interface TreeParts {
  readonly stateTree: Pick<StateTree, 'current'>;
  readonly git: Pick<GitRemotes, 'gitfs' | 'pillar'>;
  readonly fleet: Pick<Fleet, 'ids' | 'grainsOf'>;
  readonly pillars: Pick<Pillars, 'compile' | 'top'>;
}

const defineRunner = runnerDefiner<TreeParts>();

/** A list, or names with commas between them. */
const names = t
  .custom('a name or a list of names', (value) =>
    [value]
      .flat()
      .flatMap((each) => str(each).split(','))
      .map((name) => name.trim()),
  )
  .default([]);
const backend = names.about('Only these backends, or with a leading `-` all but these.');

function lister(name: string, summary: string, part: keyof FileListing): Runner<TreeParts> {
  return defineRunner({
    name,
    summary,
    params: { saltenv: environmentName.defaultIfEmpty('base'), backend },
    run: async (args, { stateTree }) => (await (await stateTree.current(args.backend)).list(args.saltenv))[part],
  });
}

export const treeRunners: Runner<TreeParts>[] = [
  lister('fileserver.file_list', 'List the files that are served.', 'files'),
  lister('fileserver.dir_list', 'List the folders that are served.', 'dirs'),
  lister('fileserver.empty_dir_list', 'List the empty folders that are served.', 'emptyDirs'),
  lister('fileserver.symlink_list', 'Give the links in the roots, with their targets.', 'symlinks'),
  defineRunner({
    name: 'fileserver.envs',
    summary: 'List the environments that are served.',
    params: { backend },
    run: async (args, { stateTree }) => (await stateTree.current(args.backend)).environments(),
  }),
  // Runbooks call these three before an update. Each says truly that there was nothing for it to do.
  defineRunner({
    name: 'fileserver.clear_file_list_cache',
    summary: 'Give an empty dictionary. Listings are never out of date, so there is none to clear.',
    params: { saltenv: names, backend },
    run: () => dict(),
  }),
  defineRunner({
    name: 'fileserver.clear_cache',
    summary: 'Say that no cache was cleared. The copy of a git remote stays, to be served while the remote is down.',
    params: { backend },
    run: () => 'No cache was cleared',
  }),
  defineRunner({
    name: 'fileserver.clear_lock',
    summary: 'Say that no locks were removed. None outlives the fetch that took it.',
    params: { backend, remote: t.text.optional() },
    run: () => 'No locks were removed',
  }),
  defineRunner({
    name: 'cache.clear_git_lock',
    summary: 'Say that no locks were removed. None outlives the fetch that took it.',
    example: 'gitfs',
    params: { role: t.oneOf(['gitfs', 'git_pillar']), remote: t.text.optional() },
    options: { type: names },
    run: () => 'No locks were removed',
  }),
  defineRunner({
    name: 'fileserver.update',
    summary: 'Fetch the gitfs remotes now. Return True, or else what is wrong with each that failed.',
    params: { backend },
    options: { remotes: names.about('Only the remotes with these names or addresses.') },
    keywords: true,
    async run(args, { git, setRetcode }) {
      const chosen = (isChosen('gitfs', args.backend) ? git.gitfs : []).filter(
        ({ remote, follower }) =>
          args.remotes.length === 0 ||
          args.remotes.some((name) => name === remote.name || name === follower.mirror.address),
      );
      if (args.remotes.length > 0 && chosen.length === 0)
        throw new MusterError('INVALID_VALUE', 'No gitfs remote matches');
      const failures: Dict = new Map();
      const updates = chosen.map(({ follower }) => ({ address: follower.mirror.address, outcome: follower.update() }));
      for (const { address, outcome } of updates) {
        const { error } = await outcome;
        if (error !== undefined) failures.set(address, error);
      }
      if (failures.size === 0) return true;
      setRetcode(1);
      return failures;
    },
  }),
  defineRunner({
    name: 'git_pillar.update',
    summary: 'Fetch the git pillar remotes now. Give for each True if it changed, None if not, or what is wrong.',
    params: { branch: t.text.optional(), repo: t.text.optional().about('A name or an address.') },
    async run({ branch, repo }, { git, setRetcode }) {
      const chosen = git.pillar.filter(
        ({ remote, follower }) =>
          (branch === undefined || branch === remote.branch) &&
          (repo === undefined || repo === remote.name || repo === follower.mirror.address),
      );
      if (chosen.length === 0) throw new MusterError('INVALID_VALUE', 'No git remote of ext_pillar matches');
      const answers = chosen.map(async ({ remote, follower }) => {
        const { changed, error } = await follower.update();
        if (error !== undefined) setRetcode(1);
        return [`${remote.branch} ${follower.mirror.address}`, error ?? (changed || null)] as const;
      });
      return new Map(await Promise.all(answers));
    },
  }),
  defineRunner({
    name: 'pillar.show_top',
    summary: "Give the pillar's top file as it is rendered for one minion, or else its errors.",
    example: 'web1',
    params: {
      minion: t.text.optional().about('By default the first.'),
      saltenv: environmentName.defaultIfEmpty('base'),
    },
    async run({ minion, saltenv }, { fleet, pillars, setRetcode }) {
      const id = minion ?? fleet.ids()[0] ?? '*';
      const top = await pillars.top(id, fleet.grainsOf(id) ?? dict(), saltenv);
      if (!isDict(top)) setRetcode(1);
      return top;
    },
  }),
  defineRunner({
    name: 'pillar.show_pillar',
    hasSecretReturn: true,
    summary: "Compile one minion's pillar now. Other keywords are laid over its grains.",
    example: 'web1',
    params: { minion: t.text.default('*') },
    options: { saltenv: environmentName.optional(), pillarenv: environmentName.optional() },
    keywords: true,
    readOnly: true,
    async run({ minion, saltenv, pillarenv, keywords }, { fleet, pillars, secrets }) {
      const grains = new Map([...(fleet.grainsOf(minion) ?? dict({ fqdn: minion })), ...keywords]);
      const compiled = await pillars.compile(minion, grains, { saltenv, pillarenv });
      secrets.add(compiled.secrets);
      return compiled.pillar;
    },
  }),
];
