import { globMatcher, type Value } from '@muster/values';

export interface Rendered {
  /** Within its environment, such as `nginx/init.sls`. */
  readonly path: string;
  readonly data: Value;
}

/** Where the compiler gets its files. Each method gives nothing for a file that does not exist. */
export interface StateTree {
  environments(): Promise<string[]>;
  slsNames(saltenv: string): Promise<string[]>;
  renderSls(sls: string, saltenv: string): Promise<Rendered | undefined>;
  renderTop(path: string, saltenv: string): Promise<Value | undefined>;
}

export function isGlob(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

/** A pattern that matches nothing stands for itself, so that it is reported as missing. */
export async function expandSls(tree: StateTree, pattern: string, saltenv: string): Promise<string[]> {
  const found = isGlob(pattern) ? (await tree.slsNames(saltenv)).filter(globMatcher(pattern)) : [];
  return found.length > 0 ? found : [pattern];
}
