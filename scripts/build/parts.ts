// Cuts the programs that call functions into parts that load on first use.
//
// esbuild does the cutting. With every source file and every library as an entry point, its code splitting puts each
// in a chunk of its own, and links each imported name straight to the chunk that defines it, past any `index.ts`. Each
// chunk then becomes a function that returns its exports, and in which each use of an imported name first loads the
// chunk that has it. This is sound because no file of ours is imported for its effects or exports a variable that
// changes, which `test/layers.test.ts` checks.
import { createHash } from 'node:crypto';
import { basename, relative, resolve } from 'node:path';
import { build, type Metafile, transform } from 'esbuild';
import { packParts } from '../../packages/cli/src/launch/part-file.ts';
import { PART_SCOPE } from '../../packages/cli/src/launch/parts.ts';
import type { Options } from './stand-ins.ts';

const STATIC_IMPORT = /^import (?:([^;"]+) from )?"([^"]+)";\n/gm;
const IMPORT_OF_CHUNK = /\bimport\("(\.\/[^"]+)"\)/g;
const EXPORTS = /^export \{([^}]*)\};\n/m;
/** The entry of a CommonJS library has only this export. `import()` must give its properties by name as well. */
const COMMONJS_EXPORT = /^export default (.*);\n/m;
const COMMONJS_IMPORT = /^var (\w+) = (__toESM\(require_\w+\(\)(?:, 1)?\));$/gm;

const isLibrary = (path: string): boolean => path.includes('node_modules/');

/** Our files of which some code is used, and the files through which they enter libraries. */
function boundariesOf({ inputs, outputs }: Metafile): string[] {
  const used = Object.values(outputs).flatMap((output) => Object.entries(output.inputs));
  const ours = used.filter(([path, { bytesInOutput }]) => bytesInOutput > 0 && !isLibrary(path)).map(([path]) => path);
  const imported = ours.flatMap((path) => inputs[path]?.imports ?? []).map(({ path }) => path);
  return [...ours, ...imported.filter(isLibrary)];
}

/** The two sides of each `a as b` in a list. A name that stands alone is both. */
function pairsOf(list: string): [string, string][] {
  return (list.match(/[^,\s][^,]*/g) ?? []).map((item) => {
    const [left = '', right = left] = item.trim().split(' as ');
    return [left, right];
  });
}

/** For each local name of an import clause, the path to its value from the exports of what is imported. */
function bindingsOf(clause: string, isChunk: boolean): [string, string][] {
  const named = pairsOf(/\{([^}]*)\}/.exec(clause)?.[1] ?? '');
  const whole = clause.replace(/\{[^}]*\}|\* as /g, '').match(/[\w$]+/g) ?? [];
  // What is not a chunk is CommonJS, whose default export is all of it.
  const pathTo = (name: string): string => (name === 'default' && !isChunk ? '' : `.${name}`);
  return [
    ...named.map(([name, local]): [string, string] => [local, pathTo(name)]),
    ...whole.map((local): [string, string] => [local, '']),
  ];
}

/** Turns a chunk into a part. `numberOf` gives the number of the part that a chunk becomes. */
async function partOf(chunk: string, numberOf: (chunk: string) => number, options: Options): Promise<string> {
  const define: Record<string, string> = {};
  const loads: string[] = [];
  const body = chunk
    .replace(STATIC_IMPORT, (_, clause: string | undefined, from: string) => {
      // A bare import only keeps the order in which chunks would run.
      if (!clause) return '';
      const isChunk = from.startsWith('./');
      for (const [local, path] of bindingsOf(clause, isChunk)) define[local] = `$imported${loads.length}$${path}`;
      loads.push(isChunk ? `$part(${numberOf(from)})` : `require("${from}")`);
      return '';
    })
    .replace(COMMONJS_IMPORT, (_, local: string, value: string) => {
      define[local] = `$imported${loads.length}$`;
      loads.push(`$${local}()`);
      return `function $${local}() { return ${value}; }`;
    })
    .replace(IMPORT_OF_CHUNK, (_, from: string) => `Promise.resolve().then(() => $part(${numberOf(from)}))`)
    .replace(COMMONJS_EXPORT, 'return { ...$1, default: $1 };\n');
  const exported = pairsOf(EXPORTS.exec(body)?.[1] ?? '').map(([local, name]) => `${name}: ${local}`);
  const { target, supported, minifyWhitespace, minifySyntax } = options;
  const statements = `"use strict"; ${body.replace(EXPORTS, '')}\nreturn { ${exported} };`;
  const { code } = await transform(statements, { define, target, supported, minifyWhitespace, minifySyntax });
  // `define` takes only names, so the expressions that load go in afterwards.
  const linked = code.replace(/\$imported(\d+)\$/g, (_, index) => `($${index}$??=${loads[index]})`);
  const variables = loads.length > 0 ? `var ${loads.map((_, index) => `$${index}$`)};` : '';
  return `(function(${PART_SCOPE}){"use strict";${variables}${linked}})`;
}

/** The contents of the file of parts. The first parts are `programs`, in their order. */
export async function buildParts(programs: readonly string[], root: string, bundling: Options): Promise<Buffer> {
  const options = { ...bundling, absWorkingDir: root, metafile: true as const };
  const whole = await build({ ...options, entryPoints: [...programs] });
  const entries = new Set([...programs, ...boundariesOf(whole.metafile).map((path) => resolve(root, path))]);
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [...entries].map((path, index) => ({ in: path, out: `entry${index}` })),
    format: 'esm',
    splitting: true,
    supported: {},
    define: { 'import.meta.url': 'undefined' },
    // Imports and exports then stand on lines of their own.
    minifyWhitespace: false,
    minifySyntax: false,
    lineLimit: 0,
  });
  const chunks = new Map(outputFiles.map((file) => [`./${basename(file.path)}`, file]));

  // Numbers are given out as chunks are found to be imported, so those that nothing imports are left out.
  const numbers = new Map(programs.map((_, index) => [`./entry${index}.js`, index]));
  const numberOf = (name: string): number => numbers.get(name) ?? numbers.set(name, numbers.size).size - 1;
  const pending: Promise<Buffer>[] = [];
  for (const name of numbers.keys()) {
    const chunk = chunks.get(name);
    if (!chunk) throw new Error(`A part imports ${name}, which esbuild did not write`);
    const source = Object.keys(metafile.outputs[relative(root, chunk.path)]?.inputs ?? {}).at(-1) ?? name;
    const title = source.replace(/.*node_modules\//, '');
    pending.push(partOf(chunk.text, numberOf, bundling).then((code) => Buffer.from(`//${title}\n${code}`)));
  }
  const parts = await Promise.all(pending);
  return packParts(createHash('sha256').update(Buffer.concat(parts)).digest('hex'), parts);
}
