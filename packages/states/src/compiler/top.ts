import type { Minion } from '@muster/targeting';
import { type Dict, isDict, isList, isTruthy, messageOf, str, type Value } from '@muster/values';
import { CompileError } from './errors.ts';
import { topEntryMatches } from './top-matching.ts';
import { expandSls, type StateTree } from './tree.ts';

export interface TopOptions {
  readonly path: string;
  /** The one environment that the run is kept to. */
  readonly saltenv: string | undefined;
  readonly state_top_saltenv: string | undefined;
  readonly top_file_merging_strategy: 'merge' | 'same' | 'merge_all';
  readonly env_order: readonly string[];
  readonly default_top: string;
}

/** For each environment, its targets, and what is listed under each. */
export type Top = Map<string, Map<Value, Value[]>>;

/** The state files to apply, by environment. */
export type Selection = Map<string, string[]>;

function listed(items: Value): Value[] {
  return isList(items) ? items : items === null ? [] : [items];
}

function sectionsOf(data: Dict): Top {
  const top: Top = new Map();
  for (const [environment, targets] of data) {
    if (environment === 'include' || !isTruthy(targets)) continue;
    if (!isDict(targets)) throw new Error(`${str(environment)} is not a dictionary of targets`);
    top.set(str(environment), new Map([...targets].map(([target, items]) => [target, listed(items)])));
  }
  return top;
}

/** The top file of one environment, followed by those that it includes. */
async function readTops(tree: StateTree, path: string, saltenv: string): Promise<Top[]> {
  const documents: Dict[] = [];
  const seen = new Set<string>();
  const add = (data: Value | undefined): void => {
    if (isDict(data)) documents.push(data);
    else if (isTruthy(data ?? null)) throw new Error('it is not a dictionary of environments');
  };
  try {
    add(await tree.renderTop(path, saltenv));
    for (const document of documents) {
      for (const pattern of listed(document.get('include') ?? null)) {
        for (const sls of await expandSls(tree, str(pattern), saltenv)) {
          if (!seen.has(sls)) add((await tree.renderSls(sls, saltenv))?.data);
          seen.add(sls);
        }
      }
    }
    return documents.map(sectionsOf);
  } catch (error) {
    throw new CompileError([`The top file ${path} of ${saltenv} cannot be used: ${messageOf(error)}`]);
  }
}

async function environmentsToRead(tree: StateTree, options: TopOptions): Promise<string[]> {
  const only = options.state_top_saltenv ?? options.saltenv;
  if (only !== undefined) return [only];
  const served = (await tree.environments()).filter((name) => name !== '__env__');
  const ordered = options.env_order.filter((name) => served.includes(name));
  return ordered.length > 0 ? ordered : [...new Set(['base', ...served])];
}

/** The later kind of match wins, and the state files of both count. */
function united(earlier: readonly Value[], later: readonly Value[]): Value[] {
  const all = [...earlier, ...later];
  return [...all.filter(isDict), ...new Set(all.filter((item) => !isDict(item)))];
}

export async function compileTop(tree: StateTree, options: TopOptions): Promise<Top> {
  const { top_file_merging_strategy: strategy, default_top, path } = options;
  const tops = new Map<string, Top[]>();
  for (const saltenv of await environmentsToRead(tree, options)) tops.set(saltenv, await readTops(tree, path, saltenv));

  const merged: Top = new Map();
  const take = (documents: readonly Top[] = [], only?: string): void => {
    for (const [environment, targets] of documents.flatMap((document) => [...document])) {
      if (only !== undefined && environment !== only) continue;
      const section = merged.get(environment) ?? new Map<Value, Value[]>();
      merged.set(environment, section);
      for (const [target, items] of targets) {
        section.set(target, strategy === 'merge_all' ? united(section.get(target) ?? [], items) : items);
      }
    }
  };
  if (strategy === 'merge') take(tops.get('base'));
  for (const [origin, documents] of tops) {
    const saltenv = options.saltenv ?? origin;
    if (strategy === 'merge_all') take(documents);
    else if (strategy === 'same') take(documents.length > 0 ? documents : tops.get(default_top), saltenv);
    else if (!merged.has(saltenv)) take(documents, saltenv);
  }
  if (options.saltenv === undefined) return merged;
  return new Map([...merged].filter(([environment]) => environment === options.saltenv));
}

export interface TopSubject {
  readonly minion: Minion;
  readonly nodegroups: Dict;
  /** Only these may be named by an item such as `- dev: tools`. */
  readonly environments: readonly string[];
  onMalformed(error: unknown): void;
  /** The target depends on grains or pillar that have failed. Unless this throws, it selects nothing. */
  onUndecided(target: Value, saltenv: string): void;
}

export function selectFromTop(
  top: Top,
  { minion, nodegroups, environments, onMalformed, onUndecided }: TopSubject,
): Selection {
  const selection: Selection = new Map();
  const chosenIn = (saltenv: string): string[] => {
    const chosen = selection.get(saltenv) ?? [];
    selection.set(saltenv, chosen);
    return chosen;
  };
  for (const [saltenv, targets] of top) {
    for (const [target, items] of targets) {
      const verdict = topEntryMatches(target, items, minion, nodegroups, onMalformed);
      if (verdict === undefined) onUndecided(target, saltenv);
      if (!verdict) continue;
      const chosen = chosenIn(saltenv);
      for (const item of items) {
        if (!isDict(item) && item !== null) chosen.push(str(item));
        for (const [key, sls] of isDict(item) ? item : []) {
          if (key !== 'match' && environments.includes(str(key))) chosenIn(str(key)).push(str(sls));
        }
      }
    }
  }
  return selection;
}
