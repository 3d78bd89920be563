import { randomInt } from 'node:crypto';
import { checkItems } from '../limits.ts';
import { capitalized } from '../python/text.ts';

const WORDS = 'lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor ut labore et magna aliqua';

/** Paragraphs of filler, each of at least `least` words and fewer than `most`. */
export function loremIpsum(count: number, asHtml: boolean, least: number, most: number): string {
  checkItems(count * Math.max(most, Math.abs(least), 1));
  const words = WORDS.split(' ');
  const paragraphs = Array.from({ length: count }, () => {
    const length = most > least ? randomInt(least, most) : least;
    return `${capitalized(Array.from({ length }, () => words[randomInt(words.length)]).join(' '))}.`;
  });
  return asHtml ? paragraphs.map((paragraph) => `<p>${paragraph}</p>`).join('\n') : paragraphs.join('\n\n');
}
