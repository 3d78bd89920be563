import { globMatcher, isList, pythonRegex, type Schema, str, t } from '@muster/values';

export type PathTest = (path: string) => boolean;

function testFor(pattern: string): PathTest {
  if (!pattern.startsWith('E@')) return globMatcher(pattern);
  const regex = pythonRegex(pattern.slice(2));
  return (path) => regex.test(path);
}

/** Globs, or regular expressions after `E@`. */
export const pathPatterns: Schema<PathTest[]> = t
  .custom('a pattern, or a list of patterns', (value) =>
    (isList(value) ? value : [value]).map(str).filter(Boolean).map(testFor),
  )
  .default([]);

export function matchesAny(tests: readonly PathTest[], path: string): boolean {
  return tests.some((test) => test(path));
}
