import { Console } from 'node:console';
import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import * as api from '../api.ts';
import { transpile } from './transpile.ts';

const API_NAME = 'muster/module';
const ENDINGS = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs', '.json'];
const SCOPE = ['exports', 'require', 'module', '__filename', '__dirname', 'console'];

function asCommonJs(text: string, path: string): string {
  return path.endsWith('.cjs') ? text : transpile(text, path);
}

function locate(specifier: string, importer: string, root: string): string {
  // `../_utils` of the tree is `../utils` of the copy.
  const path = resolve(dirname(importer), specifier).replace(join(root, '_'), () => `${root}/`);
  const candidates = [
    path,
    path.replace(/js$/, 'ts'),
    ...[path, join(path, 'index')].flatMap((stem) => ENDINGS.map((ending) => stem + ending)),
  ];
  const found = candidates.find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isFile());
  if (!found) throw new Error(`it imports ${specifier}, which has not been synced`);
  return found;
}

/**
 * Runs synced files as CommonJS. Node's own loader would not do: it cannot find `muster/module` from the cache,
 * must not bring a second copy of it, and never forgets a file that a sync has replaced.
 */
export class ScriptLoader {
  readonly #modules = new Map<string, { exports: unknown }>();

  load(path: string, root: string): unknown {
    const known = this.#modules.get(path);
    if (known) return known.exports;
    const text = readFileSync(path, 'utf8');
    const module = { exports: path.endsWith('.json') ? JSON.parse(text) : {} };
    // Before it runs, since files may import each other.
    this.#modules.set(path, module);
    try {
      if (!path.endsWith('.json')) this.#run(asCommonJs(text, path), module, path, root);
    } catch (error) {
      this.#modules.delete(path);
      throw error;
    }
    return module.exports;
  }

  #run(code: string, module: { exports: unknown }, path: string, root: string): void {
    const importer = (specifier: string): unknown => {
      if (specifier === API_NAME) return api;
      if (specifier.startsWith('.')) return this.load(locate(specifier, path, root), root);
      return createRequire(path)(specifier);
    };
    // The standard output of `salt-call` is for the result alone.
    const scope = [module.exports, importer, module, path, dirname(path), new Console(process.stderr)];
    compileFunction(code, SCOPE, { filename: path }).apply(module.exports, scope);
  }
}
