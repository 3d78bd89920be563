// Two source files are replaced in the programs that run from parts.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import { type BuildOptions, build, type Plugin } from 'esbuild';

export type Options = BuildOptions & { write: false };

function standIn(path: string, contents: string): Plugin {
  return {
    name: 'stand-in',
    setup: (bundler) =>
      bundler.onLoad({ filter: /\/(name-index|separate-library)\.ts$/ }, (file) =>
        file.path === path ? { contents } : undefined,
      ),
  };
}

/** Has the index of names ready, where the source would load every domain to make it. */
export async function readyIndex(root: string, options: Options): Promise<Plugin> {
  const path = join(root, 'packages/modules/src/name-index.ts');
  const { outputFiles } = await build({ ...options, entryPoints: [path] });
  const module = { exports: {} as { nameIndex(): unknown } };
  compileFunction(outputFiles[0]?.text ?? '', ['module', 'require'])(module, createRequire(path));
  return standIn(path, `export const nameIndex = () => (${JSON.stringify(module.exports.nameIndex())});`);
}

/** Makes parts of the libraries that other programs read from files of their own, which an upgrade could replace. */
export function includedLibraries(root: string, libraries: Readonly<Record<string, string>>): Plugin {
  const entries = Object.entries(libraries);
  const imports = entries.map(([, path], index) => `import * as library${index} from ${JSON.stringify(path)};`);
  const getters = entries.map(([name], index) => `${JSON.stringify(name)}: () => library${index}`);
  const contents = `${imports.join('')} export const separateLibrary = (name) => ({ ${getters} })[name];`;
  return standIn(join(root, 'packages/values/src/separate-library.ts'), contents);
}
