import { type Dict, isDict, readWord } from '@muster/values';
import { InvalidArgumentError } from 'commander';

/** One row of a command's option table. */
export interface OptionSpec<T> {
  /** Every spelling, such as `-b`, `--batch-size` and `--batch`. The first long one is shown in the help. */
  readonly names: readonly string[];
  /** Names the option's value in the help. Without it the option takes none. */
  readonly placeholder?: string;
  /** Without it the option is left out of the help. */
  readonly help?: string;
  /** `choices` are offered by shell completion. */
  readonly read: ((word: string, earlier: T | undefined) => T) & { readonly choices?: readonly string[] };
  /** Why Muster cannot honour this option of Salt's. */
  readonly refusal?: string;
}

// biome-ignore lint/suspicious/noExplicitAny: rows of any type, which `read` both takes and gives.
export type OptionTable = Record<string, OptionSpec<any>>;
export type Given<Table extends OptionTable> = { readonly [Key in keyof Table]?: ReturnType<Table[Key]['read']> };

function spelled(usage: string): Pick<OptionSpec<unknown>, 'names' | 'placeholder'> {
  const words = usage.split(/,? /);
  return {
    names: words.filter((word) => word.startsWith('-')),
    placeholder: words.find((word) => !word.startsWith('-')),
  };
}

/** `usage` reads like `-s, --static`. */
export function flag(usage: string, help?: string): OptionSpec<true> {
  return { ...spelled(usage), help, read: () => true };
}

/** `usage` reads like `-t, --timeout SECONDS`. */
export function option<T>(usage: string, read: OptionSpec<T>['read'], help?: string): OptionSpec<T> {
  return { ...spelled(usage), help, read };
}

/** An option of Salt's that would change nothing here. */
export function tolerated(usage: string): OptionSpec<true> {
  return flag(usage);
}

/** An option of Salt's whose silent absence would mislead. */
export function refused(usage: string, refusal: string): OptionSpec<true> {
  return { ...flag(usage), refusal };
}

export function invalid(expectation: string): never {
  throw new InvalidArgumentError(`It must be ${expectation}.`);
}

export function offering<T>(
  choices: readonly string[],
  read: (word: string) => T,
): ((word: string) => T) & { readonly choices: readonly string[] } {
  return Object.assign((word: string) => read(word), { choices });
}

/** The longest wait that a timer can hold. */
const MAX_SECONDS = 2_147_483;

const SECONDS_BY_UNIT: Readonly<Record<string, number>> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };

function readDuration(word: string): number {
  const parts = /^(\d+(\.\d+)?[smhd])+$|^\d+$/.test(word) ? [...word.matchAll(/([\d.]+)(\D?)/g)] : [];
  const seconds = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (SECONDS_BY_UNIT[unit] ?? 0), 0);
  return seconds || invalid('a time such as 90s, 15m, 2h or 1d12h');
}

export const read = {
  duration: readDuration,
  text: (word: string): string => word,
  commaList: (word: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...word.split(',').map((item) => item.trim()),
  ],
  repeated: (word: string, earlier: string[] = []): string[] => [...earlier, word],
  integer: (word: string): number => (/^[-+]?\d+$/.test(word) ? Number(word) : invalid('a whole number')),
  count: (word: string): number => (/^0*[1-9]\d*$/.test(word) ? Number(word) : invalid('a whole number above zero')),
  seconds: (word: string): number =>
    /^(\d+\.?\d*|\.\d+)$/.test(word) ? Math.min(Number(word), MAX_SECONDS) : invalid('a number of seconds'),
  dict(word: string): Dict {
    const value = readWord(word);
    return isDict(value) ? value : invalid("a dictionary, such as '{ticket: OPS-1}'");
  },
  boolean: offering(['True', 'False'], (word) =>
    /^(true|false)$/i.test(word) ? /^t/i.test(word) : invalid('True or False'),
  ),
  oneOf: <T extends string>(choices: readonly T[]) =>
    offering(
      choices,
      (word): T => choices.find((choice) => choice === word) ?? invalid(`one of ${choices.join(', ')}`),
    ),
};
