import { createRequire } from 'node:module';
import { once } from './once.ts';

/**
 * A large library that few jobs need, loaded on first use. A build, which has no module URL, keeps it in a file of its
 * own beside the bundles, so that they do not even read it. `scripts/build.ts` lists these libraries.
 */
export function separateLibrary<Exports>(name: string, importerUrl: string | undefined): () => Exports {
  return once(() => (importerUrl ? createRequire(importerUrl)(name) : createRequire(__filename)(`./${name}.cjs`)));
}
