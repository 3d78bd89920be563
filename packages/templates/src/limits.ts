import { fail } from './errors.ts';

/** What one render may use. docs/guides/templates.md lists these. */
export const LIMITS = {
  /** Tags run, rounds of loops and calls of macros. */
  steps: 50_000_000,
  /** Not counting the time spent waiting for functions and files. */
  seconds: 60,
  /** Macros, imports and includes within each other. */
  depth: 250,
  /** Lists and dicts within each other. */
  nesting: 500,
  /** Of a string, and so of the output. */
  characters: 64 * 1024 * 1024,
  items: 5_000_000,
  integerBits: 65_536,
  /** Of the JavaScript heap, past which the process would soon be killed. */
  heapShare: 0.8,
} as const;

export function checkCharacters(count: number): number {
  return count > LIMITS.characters ? fail(`text is over the limit of ${LIMITS.characters} characters`) : count;
}

export function checkItems(count: number): number {
  return count > LIMITS.items ? fail(`a value is over the limit of ${LIMITS.items} items`) : count;
}

export function checkBits(count: number): void {
  if (count > LIMITS.integerBits) fail(`an integer is over the limit of ${LIMITS.integerBits} bits`);
}

/** Bounds a walk over a value. A list that holds another twice, 60 deep, is small in memory and endless to walk. */
export class Walk {
  private items = 0;
  private characters = 0;

  visit(value: unknown, depth: number): void {
    checkItems(++this.items);
    if (typeof value === 'string') this.characters = checkCharacters(this.characters + value.length);
    if (depth > LIMITS.nesting) fail(`a value contains itself, or is over the limit of ${LIMITS.nesting} levels`);
  }
}
