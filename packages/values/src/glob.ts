const GLOB_TOKEN = /\[(?:!\]|\]|![^\]]|[^\]!])[^\]]*\]|./gsu;

/** A star, or a test of one code point. */
type Step = '*' | ((code: number) => boolean);

function codeAt(text: string, index = 0): number {
  return text.codePointAt(index) ?? 0;
}

function after(text: string, index: number): number {
  return index + (codeAt(text, index) > 0xffff ? 2 : 1);
}

function classStep(token: string): Step {
  const negated = token.startsWith('[!');
  const ranges = Array.from(
    token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu),
    ([, first = '', last = first]) => [codeAt(first), codeAt(last)] as const,
  );
  return (code) => ranges.some(([low, high]) => low <= code && code <= high) !== negated;
}

function stepOf(token: string): Step {
  if (token === '*') return token;
  if (token === '?') return () => true;
  if (token.length > 2) return classStep(token);
  const literal = codeAt(token);
  return (code) => code === literal;
}

function stepsOf(pattern: string): Step[] {
  // Past the last ], each [ would search the whole rest for its end.
  const end = pattern.lastIndexOf(']') + 1;
  return [...(pattern.slice(0, end).match(GLOB_TOKEN) ?? []), ...pattern.slice(end)].map(stepOf);
}

/** Not a regular expression, since the engine refuses long ones. Only the latest star is ever tried again. */
function follows(steps: readonly Step[], text: string): boolean {
  let next = 0;
  let afterStar = -1;
  let starEnd = 0;
  for (let position = 0; position < text.length; ) {
    const step = steps[next++];
    if (step === '*') {
      afterStar = next;
      starEnd = position;
    } else if (step?.(codeAt(text, position))) position = after(text, position);
    else if (afterStar < 0) return false;
    else {
      next = afterStar;
      position = starEnd = after(text, starEnd);
    }
  }
  while (steps[next] === '*') next++;
  return next === steps.length;
}

/** Python's `fnmatchcase`: `*`, `?`, `[abc]` and `[!abc]` against the whole text, with no escapes. */
export function globMatcher(pattern: string): (text: string) => boolean {
  const firstSpecial = pattern.search(/[*?[]/);
  if (firstSpecial < 0) return (text) => text === pattern;
  if (firstSpecial === pattern.length - 1 && pattern.endsWith('*')) {
    const prefix = pattern.slice(0, -1);
    return (text) => text.startsWith(prefix);
  }
  const steps = stepsOf(pattern);
  return (text) => follows(steps, text);
}

export function globMatch(pattern: string, text: string): boolean {
  return globMatcher(pattern)(text);
}
