// Runs the programs that call functions. A job needs a small share of all the code, so `scripts/build/parts.ts` cuts
// these programs into parts, and a part is read and run when one of its exports is first used.
import { Script } from 'node:vm';
import { cachePathOf, compileEagerly, isCacheWritable, storeCache, textOf } from './code-cache.ts';
import { PartFile, packParts } from './part-file.ts';

/** The programs that run from parts. Each is the part with its position here. */
export const PARTED_PROGRAMS = ['job', 'salt-call', 'worker'];
export const PARTS_FILE = 'parts.js';

/** What a part's code is given, in this order. `$part` gives the exports of another part. */
export const PART_SCOPE = ['$part', 'require', '__filename', '__dirname'];

function openIfFor(path: string, stamp: string): PartFile | undefined {
  try {
    const file = new PartFile(path);
    if (file.stamp === stamp) return file;
    file.close();
  } catch {
    // The parts are compiled from their source.
  }
  return undefined;
}

export class Parts {
  readonly #code: PartFile;
  readonly #bytecode: PartFile | undefined;

  constructor(private readonly path: string) {
    this.#code = new PartFile(path);
    const [cachePath, stamp] = [cachePathOf(path), `${this.#code.stamp} ${this.#code.changedAt}`];
    this.#bytecode = openIfFor(cachePath, stamp);
    if (this.#bytecode || !isCacheWritable(cachePath)) return;
    const compiled = Array.from({ length: this.#code.count }, (_, index) => {
      const { source, filename } = this.#sourceOf(index);
      return compileEagerly(source, filename).createCachedData();
    });
    storeCache(cachePath, packParts(stamp, compiled));
    this.#bytecode = openIfFor(cachePath, stamp);
  }

  /** `scope` has the values of `PART_SCOPE` after the first. Each part runs once, so its classes and state exist once. */
  run(program: string, ...scope: unknown[]): void {
    const loaded = new Map<number, object>();
    const load = (index: number): object => {
      let exports = loaded.get(index);
      if (!exports) {
        const { source, filename } = this.#sourceOf(index);
        const script = new Script(source, { filename, cachedData: this.#bytecode?.read(index) });
        exports = script.runInThisContext()(load, ...scope) as object;
        loaded.set(index, exports);
      }
      return exports;
    };
    load(PARTED_PROGRAMS.indexOf(program));
  }

  /** A part begins with a comment that names its source file, which stack traces then show. */
  #sourceOf(index: number): { source: string; filename: string } {
    const bytes = this.#code.read(index);
    if (!bytes) throw new Error(`${this.path} is damaged, or was written over in place while this process ran`);
    const source = textOf(bytes);
    return { source, filename: source.slice('//'.length, source.indexOf('\n')) };
  }
}
