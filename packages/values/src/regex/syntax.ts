import { MusterError } from '../errors.ts';
import { repr } from '../repr.ts';
import type { Category, Range } from './characters.ts';

export class RegexError extends MusterError {
  /** `offset` is where in the pattern the fault is, counted from 0. */
  constructor(
    readonly problem: string,
    pattern: string,
    readonly offset: number,
  ) {
    super('INVALID_REGEX', `Invalid regular expression ${repr(pattern)}: ${problem} at position ${offset}`);
  }
}

/** The flags in force at one place in a pattern, as Python's letters: `a`, `i`, `m`, `s`, `u` and `x`. */
export type Mode = string;

export interface CharacterSet {
  readonly kind: 'set';
  readonly ranges: readonly Range[];
  readonly categories: readonly Category[];
  readonly negated: boolean;
  readonly mode: Mode;
}

export type Anchor = '^' | '$' | 'A' | 'Z' | 'b' | 'B';

export type RegexNode =
  | CharacterSet
  | { readonly kind: 'anchor'; readonly anchor: Anchor; readonly mode: Mode }
  | { readonly kind: 'reference'; readonly group: number; readonly mode: Mode; readonly offset: number }
  | { readonly kind: 'capture'; readonly name: string | undefined; readonly body: Alternatives }
  /** `opener` is what follows `(?`: `:`, `=`, `!`, `<=` or `<!`. */
  | { readonly kind: 'group'; readonly opener: string; readonly body: Alternatives }
  | { readonly kind: 'atomic'; readonly body: Alternatives }
  | { readonly kind: 'repeat'; readonly item: RegexNode; readonly quantifier: string };

export type Alternatives = readonly (readonly RegexNode[])[];

/** A position in a pattern. */
export class Scanner {
  offset = 0;

  constructor(readonly pattern: string) {}

  get atEnd(): boolean {
    return this.offset >= this.pattern.length;
  }

  sees(text: string): boolean {
    return this.pattern.startsWith(text, this.offset);
  }

  take(text: string): boolean {
    if (!this.sees(text)) return false;
    this.offset += text.length;
    return true;
  }

  /** `sticky` must have the `y` flag. */
  takeMatch(sticky: RegExp): RegExpExecArray | undefined {
    sticky.lastIndex = this.offset;
    const match = sticky.exec(this.pattern) ?? undefined;
    this.offset += match?.[0].length ?? 0;
    return match;
  }

  takeCodePoint(): number {
    const code = this.pattern.codePointAt(this.offset) ?? 0;
    this.offset += code > 0xffff ? 2 : 1;
    return code;
  }

  fail(problem: string, offset = this.offset): never {
    throw new RegexError(problem, this.pattern, offset);
  }
}
