import { join } from 'node:path';
import { type GitRemote, minionPaths, type PillarRemote, pillarRemotes, withOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import type { PillarRequest } from '@muster/protocol';
import type { ExternalPillar, MinionRuntime } from '@muster/runtime';
import {
  CommitFiles,
  type Copy,
  copiesFor,
  type FileSource,
  filesOf,
  layered,
  resolveRef,
  SERVE_ALL,
} from '@muster/trees';
import { dict } from '@muster/values';

const ANY_ENVIRONMENT = '__env__';

/** A tree whose top file is to be compiled. */
interface PillarTree {
  readonly address: string;
  readonly environment: string;
  readonly files: FileSource;
}

function targetOf(remote: PillarRemote, { pillarenv, saltenv }: PillarRequest): { ref: string; environment: string } {
  const asked = pillarenv ?? saltenv ?? 'base';
  const follows = remote.branch === ANY_ENVIRONMENT;
  if (follows && remote.all_saltenvs) return { ref: remote.all_saltenvs, environment: asked };
  const ref = !follows ? remote.branch : asked === 'base' ? remote.base : asked;
  const environment = remote.env || (ref === remote.base ? 'base' : ref);
  return { ref, environment: environment === ANY_ENVIRONMENT ? asked : environment };
}

/** The trees of one `git` entry, in order. A mounted remote only lends its files to the others. */
async function gitPillarTrees(
  { config, log }: MinionRuntime,
  remotes: readonly PillarRemote[],
  request: PillarRequest,
  copyOf: (remote: GitRemote) => Promise<Copy>,
): Promise<PillarTree[]> {
  const wanted = remotes
    .map((remote) => ({ remote, ...targetOf(remote, request) }))
    .filter(({ environment }) => request.pillarenv === undefined || environment === request.pillarenv);
  const trees = await Promise.all(
    wanted.map(async ({ remote, ref, environment }) => {
      const { mirror, refs } = await copyOf(remote);
      const { address } = mirror;
      if (!refs) throw new ExecutionError(`${address} has never been fetched`);
      const resolve = (name: string) => resolveRef(mirror, refs, name, ['branch', 'tag', 'sha']);
      const commit = (await resolve(ref)) ?? (await resolve(remote.fallback));
      if (!commit) throw new ExecutionError(`${address} has no branch or tag ${ref}`);
      const { root, mountpoint } = remote;
      const files = new CommitFiles({ mirror, commit, saltenv: environment, root, mountpoint }, SERVE_ALL, log);
      if (!(await files.hasRoot())) throw new ExecutionError(`${ref} of ${address} has no folder ${root}`);
      return { address, environment, files, mountpoint };
    }),
  );
  return trees
    .filter(({ mountpoint }) => mountpoint === '')
    .map((tree) => {
      const others = config.git_pillar_includes ? trees.filter((other) => other !== tree) : [];
      const siblings = others.filter(({ environment }) => environment === tree.environment);
      return { ...tree, files: layered([tree, ...siblings].map(({ files }) => files)) };
    });
}

export const gitPillar: ExternalPillar = {
  name: 'git',
  open({ runtime, request, merge, compileTree }) {
    const copyOf = copiesFor(runtime.config, runtime.log);
    return async (argument) => {
      const trees = await gitPillarTrees(runtime, pillarRemotes(runtime.config, argument), request, copyOf);
      let pillar = dict();
      for (const { address, environment, files } of trees) {
        const config = withOptions(runtime.config, dict({ pillar_roots: new Map([[environment, []]]) }));
        const services = { ...runtime.services, files: filesOf(files, join(minionPaths(config).cacheDir, 'pillar')) };
        const environments = { saltenv: environment, pillarenv: request.pillarenv };
        const origin = `The ext_pillar git, in ${address}: `;
        pillar = merge(pillar, await compileTree({ ...runtime, config, services }, environments, origin));
      }
      return pillar;
    };
  },
};
