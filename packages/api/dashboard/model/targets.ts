import type { Target } from '../server/answers.ts';

export type Search = Pick<Target, 'tgt' | 'tgt_type'>;

/** A glob and not a list, since a list is split at commas, and an id may hold one. */
export const targetOnly = (id: string): Search => ({ tgt: id.replace(/[*?[]/g, '[$&]'), tgt_type: 'glob' });

const isPartOfId = (text: string, type: string): boolean => type === 'compound' && /^[\p{L}\p{N}_.:-]+$/u.test(text);

function inEitherCase(letter: string): string {
  const cases = new Set([letter, letter.toLowerCase(), letter.toUpperCase()].filter((each) => each.length === 1));
  return cases.size > 1 ? `[${[...cases].join('')}]` : letter;
}

/**
 * A bare word finds the ids that hold it in any case, as one expects of a search. Given the ids that were `found`, the
 * target is written more plainly if that selects the same.
 */
export function targetFor(text: string, type: string, found?: readonly { id: string }[]): Search {
  if (text === '') return { tgt: '*', tgt_type: 'glob' };
  if (!isPartOfId(text, type)) return { tgt: text, tgt_type: type };
  const isPlainEnough = found?.every(({ id }) => id.includes(text));
  return { tgt: `*${isPlainEnough ? text : [...text].map(inEitherCase).join('')}*`, tgt_type: 'glob' };
}
