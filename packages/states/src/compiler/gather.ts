import { dict, isDict, isList, isTruthy, messageOf, str, type Value } from '@muster/values';
import { refuseIfAny } from './errors.ts';
import { type Declaration, emptyHigh, type High, type Origin, readDeclaration, readExtensions } from './high.ts';
import type { Selection } from './top.ts';
import { expandSls, type Rendered, type StateTree } from './tree.ts';

const FIRST_AUTOMATIC_ORDER = 10_000;
const DIRECTIVES: readonly Value[] = ['include', 'extend', 'exclude'];

/** The SLS that an include in the file `path` means, or nothing if its dots lead above the root. */
export function includedName(name: string, path: string): string | undefined {
  const levels = /^\.*/.exec(name)?.[0].length ?? 0;
  const parts = path.split('/');
  if (levels > parts.length) return undefined;
  return levels === 0 ? name : [...parts.slice(0, -levels), name.slice(levels)].filter(Boolean).join('.');
}

/** Reads state files and what they include into one body of high data. */
export class Gatherer {
  readonly #high = emptyHigh();
  readonly #problems: string[] = [];
  readonly #seen = new Set<string>();
  #nextOrder = FIRST_AUTOMATIC_ORDER;

  constructor(
    private readonly tree: StateTree,
    private readonly ordersAsWritten: boolean,
  ) {}

  async addSelection(selection: Selection): Promise<void> {
    for (const [saltenv, patterns] of selection)
      for (const pattern of patterns) await this.#addMatches(pattern, saltenv);
  }

  async addDocument({ path, data }: Rendered, origin: Origin & { readonly sls: string }): Promise<void> {
    this.#high.files.add(origin.sls);
    if (!isDict(data)) {
      if (isTruthy(data)) this.#problems.push(`SLS '${origin.sls}' does not render to a dictionary`);
      return;
    }
    const own = [...data]
      .filter(([id]) => !DIRECTIVES.includes(id) && !str(id).startsWith('__'))
      .map(([id, body]) => readDeclaration(id, body, origin, this.#problems));
    for (const declaration of own) this.#declare(declaration);

    const listOf = (directive: string): Value[] => {
      const entries = data.has(directive) ? data.get(directive) : [];
      if (isList(entries)) return entries;
      this.#problems.push(`The ${directive} in SLS '${origin.sls}' is not a list`);
      return [];
    };
    const extensions = data.get('extend');
    if (extensions !== undefined) {
      for (const extension of readExtensions(extensions, origin, this.#problems)) this.#high.extensions.push(extension);
    }
    this.#high.exclusions.push(...listOf('exclude'));
    for (const entry of listOf('include')) await this.#include(entry, path, origin);
    // After the includes, so that those run first.
    if (this.ordersAsWritten) for (const declaration of own) this.#number(declaration);
  }

  finish(): High {
    refuseIfAny(this.#problems);
    return this.#high;
  }

  async #addMatches(pattern: string, saltenv: string, includer?: string): Promise<void> {
    for (const sls of await expandSls(this.tree, pattern, saltenv)) {
      const key = `${saltenv}:${sls.replaceAll('/', '.')}`;
      if (this.#seen.has(key)) continue;
      this.#seen.add(key);
      const name = includer === undefined ? `SLS '${sls}'` : `SLS '${sls}', which '${includer}' includes,`;
      let rendered: Rendered | undefined;
      try {
        rendered = await this.tree.renderSls(sls, saltenv);
        if (!rendered) this.#problems.push(`${name} is not in the environment '${saltenv}'`);
      } catch (error) {
        this.#problems.push(`${name} of '${saltenv}' cannot be rendered: ${messageOf(error)}`);
      }
      if (rendered) await this.addDocument(rendered, { sls, saltenv });
    }
  }

  async #include(entry: Value, path: string, { sls, saltenv }: Origin): Promise<void> {
    const [environment, target] = isDict(entry) ? ([...entry].at(-1) ?? [saltenv, '']) : [saltenv, entry];
    const name = str(target);
    const absolute = includedName(name, path);
    if (absolute === undefined) {
      this.#problems.push(`The include '${name}' in SLS '${sls}' leads above the root of the tree`);
      return;
    }
    await this.#addMatches(absolute, str(environment), sls);
  }

  #declare(declaration: Declaration): void {
    const { id, sls, saltenv } = declaration;
    const earlier = this.#high.declarations.get(id);
    if (!earlier) this.#high.declarations.set(id, declaration);
    else {
      const places = `'${earlier.saltenv}:${earlier.sls}' and '${saltenv}:${sls}'`;
      this.#problems.push(`The ID '${id}' is declared in both ${places}. An ID must be unique within a run.`);
    }
  }

  #number({ modules }: Declaration): void {
    for (const items of modules.values()) {
      if (!items.some((item) => isDict(item) && item.has('order'))) items.push(dict({ order: this.#nextOrder++ }));
    }
  }
}
