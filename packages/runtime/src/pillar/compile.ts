import type { PillarRequest } from '@muster/protocol';
import { topEntryMatches } from '@muster/states';
import { hasErrors } from '@muster/targeting';
import { slsNames, topFileOf } from '@muster/trees';
import {
  type Dict,
  dict,
  globMatcher,
  isDict,
  isList,
  isTruthy,
  messageOf,
  repr,
  str,
  type Value,
} from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { mergeByStrategy, strategyFor } from '../merging.ts';
import { renderData } from '../rendering/render.ts';
import { whyUndecided } from '../undecided.ts';

const MAX_INCLUDE_DEPTH = 100;

interface TopEntry {
  readonly items: Value[];
  readonly order: number;
}

interface Inclusion {
  readonly pattern: string;
  readonly defaults?: Dict | undefined;
  /** Where in the includer the result is nested, such as `people:admin`. */
  readonly key?: string | undefined;
}

function settingOf(items: readonly Value[], name: string): Value | undefined {
  return items
    .filter(isDict)
    .findLast((item) => item.has(name))
    ?.get(name);
}

function inclusionOf(entry: Value): Inclusion {
  if (!isDict(entry)) return { pattern: str(entry) };
  const [name = '', options] = [...entry][0] ?? [];
  const [defaults, key] = ['defaults', 'key'].map((option) => (isDict(options) ? options.get(option) : undefined));
  return { pattern: str(name), defaults: isDict(defaults) ? defaults : undefined, key: key ? str(key) : undefined };
}

/** One minion's pillar. The runtime's file server is the pillar tree, and its own pillar is empty. */
class PillarCompiler {
  readonly errors: string[] = [];
  /** A file is rendered once in each environment, however often it is named. */
  readonly #rendered = new Map<string, Dict | undefined>();

  constructor(
    private readonly runtime: MinionRuntime,
    private readonly outside: Dict | undefined,
  ) {}

  /** By environment, the targets in the order in which they apply. */
  async top({ saltenv, pillarenv }: PillarRequest): Promise<[string, [Value, TopEntry][]][]> {
    const { config } = this.runtime;
    const only = pillarenv ?? (config.pillar_source_merging_strategy === 'none' ? (saltenv ?? 'base') : undefined);
    const served = [...new Set(['base', ...config.pillar_roots.keys()])].filter((name) => name !== '__env__');
    const top = new Map<string, Map<Value, TopEntry>>();
    for (const environment of only === undefined ? served : [only]) {
      await this.#readTop(top, environment, topFileOf(config), new Set());
    }
    return Array.from(top, ([name, entries]) => [name, [...entries].sort(([, a], [, b]) => a.order - b.order)]);
  }

  async compile(request: PillarRequest): Promise<Dict> {
    const [{ services }, { pillarenv }] = [this.runtime, request];
    let pillar = dict();
    for (const [environment, entries] of await this.top(request)) {
      if (pillarenv !== undefined && environment !== pillarenv) continue;
      const chosen = new Set<string>();
      const mayBeMissing = new Set<string>();
      for (const [target, { items }] of entries) {
        if (!this.#selects(target, items)) continue;
        for (const pattern of items.filter((item) => !isDict(item)).map(str)) {
          for (const sls of await this.#expand(pattern, environment)) {
            chosen.add(sls);
            if (isTruthy(settingOf(items, 'ignore_missing') ?? false)) mayBeMissing.add(sls);
          }
        }
      }
      for (const sls of chosen) {
        const data = await this.#render(sls, environment, { mayBeMissing: mayBeMissing.has(sls), depth: 0 });
        if (data) pillar = this.#merge(pillar, data);
      }
    }
    if (this.errors.length > 0) pillar.set('_errors', services.secrets.mask(this.errors));
    return pillar;
  }

  /** A term on the pillar can be decided only by what `ext_pillar_first` has given before this tree is read. */
  #selects(target: Value, items: readonly Value[]): boolean {
    const { config, grains, pillar, log } = this.runtime;
    const verdictBy = (known: Dict | undefined): boolean | undefined =>
      topEntryMatches(target, items, { id: config.id, grains, pillar: known }, config.nodegroups, (error) =>
        log.warn(messageOf(error)),
      );
    const verdict = verdictBy(this.outside);
    if (verdict !== undefined) return verdict;
    // As in Salt, an entry that needs a value of the pillar selects nobody. One that needs its absence would select all.
    if (!this.outside && verdictBy(dict()) === false) return false;
    const why = hasErrors(grains)
      ? whyUndecided({ grains, pillar }, target)
      : `the target ${repr(target)} depends on the pillar, which is not known while it is being compiled`;
    this.#fail('The pillar top file cannot be used', why);
    return false;
  }

  #merge(base: Dict, update: Dict): Dict {
    const { pillar_source_merging_strategy: strategy, pillar_merge_lists: mergeLists } = this.runtime.config;
    return mergeByStrategy(base, update, strategyFor(strategy, this.runtime.config.renderer), mergeLists);
  }

  /** The log gets the excerpt. The minion does not, since the lines around a fault may be another minion's secret. */
  #fail(what: string, error: unknown): undefined {
    this.runtime.log.error({ minion: this.runtime.config.id }, `${what}: ${messageOf(error)}`);
    this.errors.push(`${what}: ${messageOf(error).split('\n')[0]}`);
    return undefined;
  }

  async #readTop(
    top: Map<string, Map<Value, TopEntry>>,
    saltenv: string,
    path: string,
    seen: Set<string>,
  ): Promise<void> {
    if (seen.has(path)) return;
    seen.add(path);
    try {
      const text = await this.runtime.services.files.read(path, saltenv);
      const data = text === undefined ? null : await renderData(this.runtime, { text, path, saltenv });
      if (!isTruthy(data)) return;
      if (!isDict(data)) throw new Error('it is not a dictionary of environments');
      for (const [environment, targets] of data) {
        if (environment === 'include' || !isTruthy(targets)) continue;
        if (!isDict(targets)) throw new Error(`${str(environment)} is not a dictionary of targets`);
        const entries = top.get(str(environment)) ?? new Map<Value, TopEntry>();
        top.set(str(environment), entries);
        for (const [target, listed] of targets) {
          const items = isList(listed) ? listed : listed === null ? [] : [listed];
          entries.set(target, { items, order: Number(str(settingOf(items, 'order') ?? 0)) || 0 });
        }
      }
      for (const name of [data.get('include') ?? []].flat()) {
        const included = await this.#locate(str(name), saltenv);
        if (included) await this.#readTop(top, saltenv, included.path, seen);
      }
    } catch (error) {
      this.#fail(`The pillar top file ${path} of ${saltenv} cannot be read`, error);
    }
  }

  async #expand(pattern: string, saltenv: string): Promise<string[]> {
    if (!/[*?[]/.test(pattern)) return [pattern];
    const { files } = await this.runtime.services.files.list(saltenv);
    return slsNames(files).filter(globMatcher(pattern));
  }

  async #locate(sls: string, saltenv: string): Promise<{ path: string; text: Buffer } | undefined> {
    const stem = sls.replaceAll('.', '/');
    for (const path of [`${stem}.sls`, `${stem}/init.sls`]) {
      const contents = await this.runtime.services.files.read(path, saltenv);
      if (contents) return { path, text: contents };
    }
    return undefined;
  }

  async #render(
    sls: string,
    saltenv: string,
    { defaults, mayBeMissing, depth }: { defaults?: Dict | undefined; mayBeMissing?: boolean; depth: number },
  ): Promise<Dict | undefined> {
    const key = `${saltenv}:${sls}`;
    if (depth > 0 && this.#rendered.has(key)) return this.#rendered.get(key);
    try {
      const file = await this.#locate(sls, saltenv);
      if (!file && (mayBeMissing || !this.#isServed(saltenv))) return undefined;
      if (!file) throw new Error(`there is no such file in the environment ${saltenv}`);
      if (depth > MAX_INCLUDE_DEPTH) throw new Error(`includes are nested more than ${MAX_INCLUDE_DEPTH} deep`);
      const data = await renderData(this.runtime, { ...file, saltenv, sls, variables: defaults });
      if (isTruthy(data) && !isDict(data)) throw new Error('it is not a dictionary');
      const own = isDict(data) ? data : dict();
      const includes = own.get('include') ?? [];
      own.delete('include');
      this.#rendered.set(key, own);
      if (!isList(includes)) throw new Error('its include is not a list');
      const folder = file.path.split('/').slice(0, -1);
      return await this.#withIncludes(own, includes.map(inclusionOf), { folder, saltenv, depth });
    } catch (error) {
      this.#rendered.set(key, undefined);
      return this.#fail(`The pillar file '${sls}' cannot be used`, error);
    }
  }

  #isServed(saltenv: string): boolean {
    const { pillar_roots: roots } = this.runtime.config;
    return roots.has(saltenv) || roots.has('__env__');
  }

  async #withIncludes(
    own: Dict,
    inclusions: readonly Inclusion[],
    { folder, saltenv, depth }: { folder: string[]; saltenv: string; depth: number },
  ): Promise<Dict> {
    const included: Dict[] = [];
    for (const { pattern, defaults, key } of inclusions) {
      const dots = /^\.*/.exec(pattern)?.[0].length ?? 0;
      const absolute =
        dots === 0 ? pattern : [...folder.slice(0, folder.length - dots + 1), pattern.slice(dots)].join('.');
      for (const sls of await this.#expand(absolute, saltenv)) {
        const data = await this.#render(sls, saltenv, { defaults, depth: depth + 1 });
        if (data?.size)
          included.push((key?.split(':') ?? []).reduceRight((inner, name) => new Map([[name, inner]]), data));
      }
    }
    const layers = this.runtime.config.pillar_includes_override_sls ? [own, ...included] : [...included, own];
    return layers.reduce((merged, layer) => this.#merge(merged, layer));
  }
}

/** `outside` is the whole of what `ext_pillar_first` has given. */
export function compilePillar(runtime: MinionRuntime, request: PillarRequest, outside?: Dict): Promise<Dict> {
  return new PillarCompiler(runtime, outside).compile(request);
}

/** The merged top files in Salt's form, or else a list of their errors. */
export async function showPillarTop(runtime: MinionRuntime, request: PillarRequest): Promise<Value> {
  const compiler = new PillarCompiler(runtime, undefined);
  const top = await compiler.top(request);
  const shown = ({ items }: TopEntry): Value[] => [
    ...items.filter((item) => isDict(item) && item.has('match')),
    ...new Set(items.filter((item) => !isDict(item))),
  ];
  return runtime.services.secrets.mask(
    compiler.errors.length > 0
      ? compiler.errors
      : new Map(
          top.map(([name, entries]) => [name, new Map(entries.map(([target, entry]) => [target, shown(entry)]))]),
        ),
  );
}
