import { codePointSource } from './regex/characters.ts';

const GLOB_TOKEN = /\[(?:!\]|\]|![^\]]|[^\]!])[^\]]*\]|./gsu;

function codeOfFirst(character: string): number {
  return character.codePointAt(0) ?? 0;
}

function classSource(token: string): string {
  const negated = token.startsWith('[!');
  let members = '';
  for (const [, first = '', last = first] of token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)) {
    const [low, high] = [codeOfFirst(first), codeOfFirst(last)];
    if (low <= high) members += `${codePointSource(low)}-${codePointSource(high)}`;
  }
  return `[${negated ? '^' : ''}${members}]`;
}

/** The stretches between stars, each as a regular expression of fixed length. */
function segmentSources(pattern: string): string[] {
  const segments: string[] = [];
  let current = '';
  for (const [token] of pattern.matchAll(GLOB_TOKEN)) {
    if (token === '*') {
      segments.push(current);
      current = '';
    } else if (token === '?') current += '[^]';
    else current += token.length > 2 ? classSource(token) : codePointSource(codeOfFirst(token));
  }
  return [...segments, current];
}

/** Python's `fnmatchcase`: `*`, `?`, `[abc]` and `[!abc]` against the whole text, with no escapes. */
export function globMatcher(pattern: string): (text: string) => boolean {
  const firstSpecial = pattern.search(/[*?[]/);
  if (firstSpecial < 0) return (text) => text === pattern;
  if (firstSpecial === pattern.length - 1 && pattern.endsWith('*')) {
    const prefix = pattern.slice(0, -1);
    return (text) => text.startsWith(prefix);
  }
  // The earliest place for each segment leaves the most room for the rest, so nothing is ever tried twice.
  const segments = segmentSources(pattern).map(
    (source, index, all) => new RegExp(index === all.length - 1 ? `${source}$` : source, index === 0 ? 'uy' : 'ug'),
  );
  return (text) => {
    let position = 0;
    for (const segment of segments) {
      segment.lastIndex = position;
      if (!segment.test(text)) return false;
      position = segment.lastIndex;
    }
    return true;
  };
}

export function globMatch(pattern: string, text: string): boolean {
  return globMatcher(pattern)(text);
}
