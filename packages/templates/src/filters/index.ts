// This is the table of Jinja's and Salt's filters and tests, gathered from one file for each subject. It is built on
// first use, so that a command that renders nothing does not pay for it. A filter that looks at the machine or the
// network is only passed on to the caller's context.
import { once } from '@muster/values';
import { MACHINE_FILTERS, type MachineFilter } from '../context.ts';
import { fail } from '../errors.ts';
import { plainArguments } from '../python/convert.ts';
import { type Native, type Natives, native } from '../python/native.ts';
import { ADDRESS_FILTERS } from './addresses.ts';
import { COMBINATION_FILTERS } from './combinations.ts';
import { DATA_FILTERS } from './data.ts';
import { DATE_FILTERS } from './dates.ts';
import { DIGEST_FILTERS } from './digests.ts';
import { HTML_FILTERS } from './html.ts';
import { NUMBER_FILTERS } from './numbers.ts';
import { QUERY_FILTERS } from './query.ts';
import { RANDOM_FILTERS } from './random.ts';
import { REGEX_FILTERS } from './regex.ts';
import { selectionFilters } from './selection.ts';
import { SEQUENCE_FILTERS } from './sequences.ts';
import { SERIALIZER_FILTERS } from './serializers.ts';
import { TESTS } from './tests.ts';
import { TEXT_FILTERS } from './text.ts';

function machineFilters(): Natives {
  const passingOn =
    (name: MachineFilter): Native =>
    (args, keywords, host) =>
      host.askMachine(name, plainArguments(args, keywords));
  return Object.fromEntries(MACHINE_FILTERS.map((name) => [name, passingOn(name)]));
}

function waits(name: string): boolean {
  return Object.hasOwn(QUERY_FILTERS, name) || MACHINE_FILTERS.some((one) => one === name);
}

const filters = once(
  (): ReadonlyMap<string, Native> =>
    new Map(
      [
        SEQUENCE_FILTERS,
        selectionFilters(findFilter, findTest, waits),
        TEXT_FILTERS,
        NUMBER_FILTERS,
        REGEX_FILTERS,
        SERIALIZER_FILTERS,
        DATA_FILTERS,
        ADDRESS_FILTERS,
        COMBINATION_FILTERS,
        DATE_FILTERS,
        DIGEST_FILTERS,
        HTML_FILTERS,
        QUERY_FILTERS,
        RANDOM_FILTERS,
        machineFilters(),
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
