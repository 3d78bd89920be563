import type { Target, Verdict } from './target.ts';

/** `and` when `decisive` is false, `or` when it is true. One decisive term outweighs any that are unknown. */
function combined(decisive: boolean, terms: readonly Target[]): Target {
  const [first] = terms;
  if (first && terms.length === 1) return first;
  return {
    readsData: terms.some((term) => term.readsData),
    matches(minion) {
      let verdict: Verdict = !decisive;
      for (const term of terms) {
        const own = term.matches(minion);
        if (own === decisive) return decisive;
        if (own === undefined) verdict = undefined;
      }
      return verdict;
    },
  };
}

export const allOf = (terms: readonly Target[]): Target => combined(false, terms);
export const anyOf = (terms: readonly Target[]): Target => combined(true, terms);

export function not(term: Target): Target {
  return {
    readsData: term.readsData,
    matches(minion) {
      const verdict = term.matches(minion);
      return verdict === undefined ? undefined : !verdict;
    },
  };
}
