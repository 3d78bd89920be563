import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { silentLogger } from '@muster/config';
import { decodeSource, RenderError, type TemplateSource } from '@muster/templates';
import { isWithin, Roots, type ServingOptions, slsNames } from '@muster/trees';
import { globMatcher, messageOf } from '@muster/values';
import type { Report } from './report.ts';

export interface TreeFile {
  readonly saltenv: string;
  /** Within its environment. */
  readonly path: string;
  /** On the disk. */
  readonly file: string;
}

/** The folders of a formula's repository that hold no states, but examples and pillar files for its tests. */
function besideFormula(root: string): string[] {
  const manifest = join(root, 'FORMULA');
  const hasManifest = existsSync(manifest) && statSync(manifest).isFile();
  if (!hasManifest && !/\bformula\b/.test(basename(root))) return [];
  const own = hasManifest ? /^top_level_dir:\s*(\S+)/m.exec(readFileSync(manifest, 'utf8'))?.[1] : undefined;
  const others =
    own && existsSync(join(root, own))
      ? readdirSync(root).filter((name) => name !== own && !name.startsWith('_'))
      : ['test', 'tests'];
  return others.map((name) => join(root, name));
}

/** The files of a state or pillar tree, as the file server would list them. */
export class Tree {
  readonly #environments = new Map<string, Map<string, TreeFile>>();
  readonly #slsNames = new Map<string, Set<string>>();
  readonly #passedOver: string[] = [];

  constructor(
    private readonly report: Report,
    /** Whether a run would have files that are not here, as from git. */
    readonly isPartial: boolean,
  ) {}

  async load(
    roots: ReadonlyMap<string, readonly string[]>,
    options: ServingOptions,
    foreign: readonly string[] = [],
  ): Promise<this> {
    const source = new Roots(roots, options, silentLogger, (real) =>
      foreign.some((folder) => isWithin(folder, real)) ? 'pillar' : undefined,
    );
    for (const [saltenv, folders] of roots) {
      const own = folders.map((folder) => resolve(folder));
      const files = new Map<string, TreeFile>();
      for (const path of (await source.list(saltenv)).files) {
        const file = own.map((root) => join(root, path)).find((candidate) => existsSync(candidate));
        if (file !== undefined) files.set(path, { saltenv, path, file });
      }
      this.#environments.set(saltenv, files);
      this.#slsNames.set(saltenv, new Set(slsNames([...files.keys()])));
      for (const root of own) {
        this.#passedOver.push(...foreign.filter((folder) => folder !== root && isWithin(root, folder)));
        for (const folder of besideFormula(root)) {
          this.#passedOver.push(folder);
          if ([...files.values()].some(({ file }) => file.endsWith('.sls') && isWithin(folder, file)))
            this.report.unchecked(
              { file: folder, line: 1 },
              'state',
              "what is beside a formula's states, such as its tests",
            );
        }
      }
    }
    return this;
  }

  /** Those to check, which leaves out hidden folders and what is not part of the tree proper. */
  files(): TreeFile[] {
    return [...this.#environments.values()]
      .flatMap((files) => [...files.values()])
      .filter(({ path, file }) => !/(^|\/)\./.test(path) && !this.#passedOver.some((folder) => isWithin(folder, file)));
  }

  find(path: string, saltenv: string): TreeFile | undefined {
    return this.#environments.get(saltenv)?.get(path);
  }

  hasEnvironment(saltenv: string): boolean {
    return this.#environments.has(saltenv);
  }

  hasSls(pattern: string, saltenv: string): boolean {
    const names = this.#slsNames.get(saltenv) ?? new Set<string>();
    const name = pattern.replaceAll('/', '.');
    if (names.has(name) || this.find(`${name.replaceAll('.', '/')}.sls`, saltenv)) return true;
    return [...names].some(globMatcher(name));
  }

  /** Gives nothing, and reports why, for a file that a render could not read either. `decode` gives nothing for one that is not rendered. */
  read(
    { path, file }: TreeFile,
    decode: (bytes: Buffer, path: string) => string | undefined = decodeSource,
  ): TemplateSource | undefined {
    this.report.files.add(file);
    try {
      const text = decode(readFileSync(file), path);
      return text === undefined ? undefined : { path, text: text.replace(/^\ufeff/, '') };
    } catch (error) {
      if (error instanceof RenderError) this.report.error({ file, line: error.line }, 'syntax', error.problem);
      else this.report.error({ file, line: 1 }, 'syntax', `the file cannot be read: ${messageOf(error)}`);
      return undefined;
    }
  }
}
