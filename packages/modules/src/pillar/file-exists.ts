import { resolve } from 'node:path';
import { isFile } from '@muster/host';
import { blankable, defineFunction, type ExecutionFunction } from '@muster/runtime';
import { t } from '@muster/values';

export function fileExistsFunction(): ExecutionFunction {
  return defineFunction({
    name: 'pillar.file_exists',
    summary: "Say whether this machine's pillar_roots have a file. In a pillar file, they are the master's.",
    example: 'hosts/web1.sls',
    params: { path: t.text, saltenv: blankable(t.text).about('Looks in this environment alone.') },
    run({ path, saltenv }, { config }) {
      const roots = config.pillar_roots;
      const folders = saltenv === undefined ? [...roots.values()].flat() : (roots.get(saltenv) ?? []);
      return folders.some((folder) => isFile(resolve(folder, path)));
    },
  });
}
