import { posix } from 'node:path';
import type { Value } from '@muster/values';

/** What a file knows of its own place in the tree. */
export function fileVariables(path: string): Map<string, Value> {
  const folder = posix.dirname(path);
  return new Map([
    ['tplfile', path],
    ['tpldir', folder],
    ['tpldot', folder === '.' ? '' : folder.replaceAll('/', '.')],
  ]);
}

/** The variables that name an SLS and its folder. `path` is within the tree, such as `nginx/init.sls`. */
export function pathVariables(path: string, sls: string): Map<string, Value> {
  const folder = posix.dirname(path);
  const joinedBy = (separator: string): string => (folder === '.' ? '' : folder.replaceAll('/', separator));
  return new Map([
    ['sls', sls],
    ['slspath', joinedBy('/')],
    ['sls_path', joinedBy('_')],
    ['slsdotpath', joinedBy('.')],
    ['slscolonpath', joinedBy(':')],
    ...fileVariables(path),
  ]);
}
