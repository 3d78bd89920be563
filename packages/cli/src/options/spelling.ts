import { UsageError } from '../exit.ts';
import type { OptionSpec } from './table.ts';

type Spelled = Pick<OptionSpec<unknown>, 'names' | 'placeholder'>;

export function longName({ names }: Spelled): string {
  return names.find((name) => name.startsWith('--')) ?? '';
}

export function findLong<T extends Spelled>(name: string, specs: readonly T[]): T | undefined {
  const exact = specs.find(({ names }) => names.includes(name));
  if (exact) return exact;
  const candidates = specs.filter(({ names }) => names.some((known) => known.startsWith(name)));
  if (candidates.length > 1) throw new UsageError(`${name} could mean ${candidates.map(longName).join(', ')}`);
  return candidates[0];
}

/** Whether a group of short options, such as `-vt`, ends with one that takes the next word. */
function takesNextWord(group: string, specs: readonly Spelled[]): boolean {
  const letters = [...group.slice(1)];
  const firstWithValue = letters.findIndex((letter) =>
    specs.some(({ names, placeholder }) => placeholder && names.includes(`-${letter}`)),
  );
  return firstWithValue === letters.length - 1 && firstWithValue >= 0;
}

/** Rewrites aliases, and abbreviations such as `--state-out` that Salt's parser allows, to each option's one name. */
export function withFullNames(argv: readonly string[], specs: readonly Spelled[]): string[] {
  let isValue = false;
  let optionsEnded = false;
  return argv.map((word) => {
    if (isValue || optionsEnded || !word.startsWith('-')) {
      isValue = false;
      return word;
    }
    if (word === '--') optionsEnded = true;
    else if (!word.startsWith('--')) isValue = takesNextWord(word, specs);
    else {
      const [name = word] = word.split('=', 1);
      const spec = findLong(name, specs);
      isValue = spec?.placeholder !== undefined && name === word;
      if (spec) return longName(spec) + word.slice(name.length);
    }
    return word;
  });
}
