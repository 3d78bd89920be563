import { environmentName, type FileListing } from '@muster/protocol';
import { dict, t } from '@muster/values';
import { defineRunner, type Runner, targetParams } from './context.ts';

const backend = t.any.optional().about('Has no effect: there is one backend.');

function lister(name: string, summary: string, part: keyof FileListing): Runner {
  return defineRunner({
    name,
    summary,
    params: { saltenv: environmentName.default('base'), backend },
    run: async ({ saltenv }, { roots }) => (await roots.list(saltenv))[part],
  });
}

export const treeRunners: Runner[] = [
  lister('fileserver.file_list', 'List the files that are served.', 'files'),
  lister('fileserver.dir_list', 'List the folders that are served.', 'dirs'),
  lister('fileserver.empty_dir_list', 'List the empty folders that are served.', 'emptyDirs'),
  lister('fileserver.symlink_list', 'Give the links in the roots, with their targets.', 'symlinks'),
  defineRunner({
    name: 'fileserver.envs',
    summary: 'List the environments that are served.',
    params: { backend },
    run: (_args, { roots }) => roots.environments(),
  }),
  defineRunner({
    name: 'fileserver.update',
    summary: 'Return True. The roots are read afresh for every request, so there is nothing to update.',
    params: { backend },
    keywords: true,
    run: () => true,
  }),
  defineRunner({
    name: 'cache.pillar',
    summary: 'Give the pillar that was last compiled for each minion, with decrypted values hidden.',
    example: "'web*'",
    params: targetParams,
    run: async (target, { fleet, pillars }) =>
      new Map((await fleet.resolve(target)).minions.map((id) => [id, pillars.cached(id)])),
  }),
  defineRunner({
    name: 'pillar.show_pillar',
    summary: "Compile one minion's pillar now. Other keywords are laid over its grains.",
    example: 'web1',
    params: { minion: t.text.default('*') },
    options: { saltenv: environmentName.optional(), pillarenv: environmentName.optional() },
    keywords: true,
    async run({ minion, saltenv, pillarenv, keywords }, { fleet, pillars, secrets }) {
      const grains = new Map([...(fleet.grainsOf(minion) ?? dict({ fqdn: minion })), ...keywords]);
      const compiled = await pillars.compile(minion, grains, { saltenv, pillarenv });
      secrets.add(compiled.secrets);
      return compiled.pillar;
    },
  }),
];
