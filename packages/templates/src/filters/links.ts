import { asInteger, asText, escaped } from '../python/convert.ts';
import { type Datum, listOf, truth } from '../python/datum.ts';
import { escapeHtml } from '../python/text.ts';

const BRACKETS = [
  ['(', ')'],
  ['&lt;', '&gt;'],
] as const;

/** With a scheme or `www.`, any plausible host counts. A bare name needs one of the oldest top-level domains. */
function isWebAddress(word: string): boolean {
  const [, scheme, host = ''] = /^(https?:\/\/)?(\[[^\]]*\]|[^/?#:]+)(?::\d{1,5})?(?:[/?#].*)?$/i.exec(word) ?? [];
  if (scheme && /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\])$/i.test(host)) return true;
  if (scheme || /^www\./i.test(host)) return /^(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})$/i.test(host);
  return /^(?:[\w%-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)$/i.test(host);
}

function isMailAddress(word: string): boolean {
  return /^\S+@\w[\w.-]*\.\w+$/.test(word);
}

/** Splits off the punctuation around a word, but for closing brackets whose openers are within it. */
function framed(word: string): [before: string, core: string, after: string] {
  const before = /^(?:\(|&lt;)*/.exec(word)?.[0] ?? '';
  let end = before.length + word.slice(before.length).replace(/(?:[).,]|&gt;)+$/, '').length;
  for (const [opener, closer] of BRACKETS) {
    const count = (bracket: string): number => word.slice(before.length, end).split(bracket).length;
    while (count(opener) > count(closer) && word.includes(closer, end)) end = word.indexOf(closer, end) + closer.length;
  }
  return [before, word.slice(before.length, end), word.slice(end)];
}

/** The `urlize` filter. */
export function linkify(
  text: Datum,
  limit: Datum = null,
  isNoFollow: Datum = false,
  target: Datum = null,
  rel: Datum = null,
  extraSchemes: Datum = null,
): string {
  const relations = new Set([...asText(rel ?? '').split(/\s+/), 'noopener', truth(isNoFollow) ? 'nofollow' : '']);
  const attributes =
    ` rel="${escapeHtml([...relations].filter(Boolean).sort().join(' '))}"` +
    (truth(target) ? ` target="${escaped(target).value}"` : '');
  const schemes = listOf(extraSchemes ?? []).map(asText);
  const link = (word: string): string => {
    if (isWebAddress(word)) {
      const label = limit !== null && word.length > asInteger(limit) ? `${word.slice(0, asInteger(limit))}...` : word;
      return `<a href="${/^https?:\/\//.test(word) ? '' : 'https://'}${word}"${attributes}>${label}</a>`;
    }
    const mailbox = word.replace(/^mailto:/, '');
    if (isMailAddress(mailbox) && (mailbox !== word || !/^www\.|^@|:/.test(word))) {
      return `<a href="mailto:${mailbox}">${mailbox}</a>`;
    }
    const hasScheme = schemes.some((scheme) => word !== scheme && word.startsWith(scheme));
    return hasScheme ? `<a href="${word}"${attributes}>${word}</a>` : word;
  };
  return escaped(text).value.replace(/\S+/g, (word) => {
    const [before, core, after] = framed(word);
    return before + link(core) + after;
  });
}
