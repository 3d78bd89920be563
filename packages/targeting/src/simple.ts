import { type Dict, globMatcher, pythonRegex, RegexError } from '@muster/values';
import { type DataMatchOptions, dataMatcher, ERRORS, hasErrors, matchesAtStart, pathOf, valueRegex } from './data.ts';
import { subnetTarget } from './subnet.ts';
import type { Excerpt, PillarTerm, Target } from './target.ts';

const MAX_KEY_PARTS = 64;

function compiledRegex(source: Excerpt, compile: (pattern: string) => RegExp): RegExp {
  try {
    return compile(source.text);
  } catch (error) {
    if (error instanceof RegexError) source.fail(`in the regular expression, ${error.problem}`, error.offset);
    throw error;
  }
}

function idTarget(test: (id: string) => boolean): Target {
  return { readsData: false, matches: ({ id }) => test(id) };
}

export function listTarget(ids: readonly string[]): Target {
  const members = new Set(ids);
  return { readsData: false, matches: ({ id }) => members.has(id), listedIds: [...members], onlyIds: [...members] };
}

/** The pattern starts after the last delimiter that is not inside a group, a class or an escape. */
function checkValueRegex(source: Excerpt, delimiter: string): void {
  const firstSpecial = source.text.search(/[([{\\]/);
  const keys = firstSpecial < 0 ? source.text : source.text.slice(0, firstSpecial);
  const lastDelimiter = Math.max(keys.lastIndexOf(delimiter), source.text.indexOf(delimiter));
  compiledRegex(source.slice(lastDelimiter + delimiter.length), valueRegex);
}

/** Any value of a failed pillar may be one that the failed file would have replaced. */
function trusted(pillar: Dict): Dict {
  return hasErrors(pillar) ? new Map([[ERRORS, pillar.get(ERRORS) ?? null]]) : pillar;
}

function pillarTerm(expression: string, options: DataMatchOptions & { delimiter: string }): PillarTerm {
  const { delimiter, regex = false, exact = false } = options;
  const test = dataMatcher(expression, options);
  return {
    key: JSON.stringify([expression, delimiter, regex, exact]),
    path: pathOf(expression, delimiter),
    matches: (pillar, mask) => test(trusted(pillar), mask),
  };
}

function dataTarget(store: 'grains' | 'pillar', options: DataMatchOptions = {}) {
  return (source: Excerpt, delimiter: string): Target => {
    if (delimiter === '') source.fail('the delimiter is empty');
    const parts = source.text.split(delimiter).length;
    if (parts === 1) source.fail(`expected a key and a value, as in key${delimiter}value`, source.text.length);
    if (parts > MAX_KEY_PARTS) source.fail(`a key and its value may have at most ${MAX_KEY_PARTS} parts`);
    if (options.regex) checkValueRegex(source, delimiter);
    if (store === 'grains') {
      const test = dataMatcher(source.text, { ...options, delimiter });
      return { readsData: true, matches: ({ grains }) => grains && test(grains) };
    }
    const given = pillarTerm(source.text, { ...options, delimiter });
    const exact = pillarTerm(source.text, { exact: true, delimiter });
    return {
      readsData: true,
      matches(minion) {
        const term = minion.isExactOnPillar ? exact : given;
        if (minion.verdictOnPillar) return minion.verdictOnPillar(term);
        const { pillar } = minion;
        return pillar && term.matches(pillar, minion.pillarMask);
      },
    };
  };
}

/** The kinds of target that are one pattern, by Salt's name for each. */
export const SIMPLE_TARGETS = {
  glob: (source) => ({
    ...idTarget(globMatcher(source.text)),
    onlyIds: /[*?[]/.test(source.text) ? undefined : [source.text],
  }),
  list: (source) => listTarget(source.text.match(/[^\s,]+/g) ?? []),
  pcre: (source) => idTarget(matchesAtStart(compiledRegex(source, (text) => pythonRegex(text, { sticky: true })))),
  grain: dataTarget('grains'),
  grain_pcre: dataTarget('grains', { regex: true }),
  pillar: dataTarget('pillar'),
  pillar_pcre: dataTarget('pillar', { regex: true }),
  pillar_exact: dataTarget('pillar', { exact: true }),
  ipcidr: subnetTarget,
} satisfies Record<string, (source: Excerpt, delimiter: string) => Target>;

export type SimpleType = keyof typeof SIMPLE_TARGETS;
