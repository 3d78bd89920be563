import { readdirSync } from 'node:fs';
import { compareText, globMatcher } from '@muster/values';
import { isFolder, lookAt } from './paths.ts';

/** The paths that a shell would give for the pattern, or none. */
export function expandGlob(pattern: string): string[] {
  let found = [''];
  for (const [index, part] of pattern.split('/').entries()) {
    const matches = /[*?[]/.test(part) ? globMatcher(part) : undefined;
    found = found.flatMap((above) => {
      const prefix = index === 0 ? '' : `${above}/`;
      if (!matches) return [prefix + part];
      const names = isFolder(prefix || '.') ? readdirSync(prefix || '.').sort(compareText) : [];
      return names.filter((name) => matches(name) && (part[0] === '.' || name[0] !== '.')).map((name) => prefix + name);
    });
  }
  return found.filter((path) => lookAt(path));
}
