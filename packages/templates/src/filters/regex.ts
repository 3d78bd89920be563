import { expandReplacement, matchesOf, pythonRegex } from '@muster/values';
import { checkCharacters } from '../limits.ts';
import { asText } from '../python/convert.ts';
import { type Datum, truth, tupleOf } from '../python/datum.ts';
import { type Natives, native } from '../python/native.ts';

const PATTERNS_KEPT = 256;
const patterns = new Map<string, RegExp>();

function compiled(pattern: Datum, mode: 'global' | 'sticky', ignoreCase: Datum, multiline: Datum): RegExp {
  const flags = { [mode]: true, ignoreCase: truth(ignoreCase), multiline: truth(multiline) };
  const key = `${mode} ${flags.ignoreCase} ${flags.multiline} ${asText(pattern)}`;
  const regex = patterns.get(key) ?? pythonRegex(asText(pattern), flags);
  if (patterns.size >= PATTERNS_KEPT) patterns.clear();
  patterns.set(key, regex);
  regex.lastIndex = 0;
  return regex;
}

export function matchAtStart(
  text: Datum,
  pattern: Datum,
  ignoreCase: Datum = false,
  multiline: Datum = false,
): RegExpExecArray | null {
  return compiled(pattern, 'sticky', ignoreCase, multiline).exec(asText(text));
}

/** As in Salt 3006, a match of a pattern without groups is an empty tuple. */
function groupsOf(match: RegExpExecArray | null): Datum {
  return match && tupleOf(match.slice(1).map((group) => group ?? null));
}

function replaceAll(text: string, regex: RegExp, replacement: string): string {
  let result = '';
  let end = 0;
  for (const match of matchesOf(regex, text)) {
    result += text.slice(end, match.index) + expandReplacement(replacement, match);
    checkCharacters(result.length);
    end = match.index + match[0].length;
  }
  return result + text.slice(end);
}

export const REGEX_FILTERS: Natives = {
  regex_search: native('txt rgx ignorecase? multiline?', (text, pattern, ignoreCase = false, multiline = false) =>
    groupsOf(compiled(pattern, 'global', ignoreCase, multiline).exec(asText(text))),
  ),
  regex_match: native('txt rgx ignorecase? multiline?', (text, pattern, ignoreCase, multiline) =>
    groupsOf(matchAtStart(text, pattern, ignoreCase, multiline)),
  ),
  regex_replace: native(
    'txt rgx val ignorecase? multiline?',
    (text, pattern, replacement, ignoreCase = false, multiline = false) =>
      replaceAll(asText(text), compiled(pattern, 'global', ignoreCase, multiline), asText(replacement)),
  ),
  regex_escape: native('value', (text) => asText(text).replace(/[()[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]/g, '\\$&')),
};
