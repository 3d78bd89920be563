import { once } from '@muster/values';
import { fail } from '../errors.ts';
import { type Native, native } from '../python/native.ts';
import { DATA_FILTERS } from './data.ts';
import { NUMBER_FILTERS } from './numbers.ts';
import { REGEX_FILTERS } from './regex.ts';
import { selectionFilters } from './selection.ts';
import { SEQUENCE_FILTERS } from './sequences.ts';
import { SERIALIZER_FILTERS } from './serializers.ts';
import { TESTS } from './tests.ts';
import { TEXT_FILTERS } from './text.ts';

const filters = once(
  (): ReadonlyMap<string, Native> =>
    new Map(
      [
        SEQUENCE_FILTERS,
        selectionFilters(findFilter, findTest, () => false),
        TEXT_FILTERS,
        NUMBER_FILTERS,
        REGEX_FILTERS,
        SERIALIZER_FILTERS,
        DATA_FILTERS,
      ].flatMap((table) => Object.entries(table)),
    ),
);

const tests = once(
  (): ReadonlyMap<string, Native<boolean>> =>
    new Map([
      ...Object.entries(TESTS),
      ['filter', native('value', (name) => typeof name === 'string' && filters().has(name))],
      ['test', native('value', (name) => typeof name === 'string' && tests().has(name))],
    ]),
);

export function findFilter(name: string): Native {
  return filters().get(name) ?? fail(`there is no filter named '${name}'`);
}

export function findTest(name: string): Native<boolean> {
  return tests().get(name) ?? fail(`there is no test named '${name}'`);
}
