// Of what a master's `extension_modules` can hold, Muster loads only the modules that a setting such as `master_tops` names.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, isDict, str } from '@muster/values';
import { isSyncedFolder } from '../plugins.ts';
import { type Refusal, refusalMessage } from './refused.ts';

/** Salt loads these unasked. A module of another kind acts only if a setting names it. */
const LOADED_UNASKED = 'grains log_handlers matchers modules output renderers runners serializers states utils wheel';

/** The file or the package of a source of `master_tops`, if it is there. */
export function topsModulePath(extensionModules: string, name: string): string | undefined {
  return [`${name}.py`, name].map((file) => join(extensionModules, 'tops', file)).find((path) => existsSync(path));
}

export function extensionRefusals(opts: Dict): Refusal[] {
  const [folder, tops] = [str(opts.get('extension_modules') ?? ''), opts.get('master_tops')];
  const hasModules = (kind: string): boolean =>
    existsSync(join(folder, kind)) && readdirSync(join(folder, kind)).length > 0;
  const kinds = isSyncedFolder(folder) ? [] : LOADED_UNASKED.split(' ').filter(hasModules);
  const missing = [...(isDict(tops) ? tops.keys() : [])].filter(
    (name) => name !== 'ext_nodes' && !topsModulePath(folder, str(name)),
  );
  return [
    ...kinds.map((kind) => ({
      path: ['extension_modules'],
      message: refusalMessage(
        join(folder, kind),
        `load modules (put them in the state tree's _${kind}, and sync them)`,
      ),
    })),
    ...missing.map((name) => ({
      path: ['master_tops', name],
      message: `the master_tops source ${str(name)} is not supported, only ext_nodes and modules in ${join(folder, 'tops')}`,
    })),
  ];
}
