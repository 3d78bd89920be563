import { type Dict, MusterError } from '@muster/values';

/**
 * `grains` and `pillar` may be getters that load them: a target reads only what it needs. Either is `undefined` when
 * it is not known, and lists under `_errors` the sources that failed to give their part of it.
 */
export interface Minion {
  readonly id: string;
  readonly grains: Dict | undefined;
  readonly pillar: Dict | undefined;
  /** The text that stands in this copy of the pillar wherever something was hidden. */
  readonly pillarMask?: string | undefined;
  /** For a target from someone who may not read this pillar, and could spell it out with patterns. */
  readonly isExactOnPillar?: boolean | undefined;
  /** Is asked in place of `pillar`, by whoever does not have all of it at hand. */
  readonly verdictOnPillar?: (term: PillarTerm) => Verdict;
}

/** One term on pillar, such as `I@users:bob:shell:/bin/sh`. */
export interface PillarTerm {
  /** Terms with the same key give the same verdicts. */
  readonly key: string;
  /**
   * The keys that it follows, as `traverse` does. Of each dictionary on the way it reads the keys, and no value but
   * the next on the path and the pillar's `_errors`. If the pillar has the first key, its other keys do not matter.
   */
  readonly path: readonly string[];
  matches(pillar: Dict, mask: string | undefined): Verdict;
}

/** `undefined` when the answer depends on data that is missing, failed or masked. */
export type Verdict = boolean | undefined;

export interface Target {
  matches(minion: Minion): Verdict;
  /** Whether it has a term on grains or pillar. */
  readonly readsData: boolean;
  /** The ids that a list target names. */
  readonly listedIds?: readonly string[];
  /** The only ids that can match, if the target shows that without being matched. */
  readonly onlyIds?: readonly string[] | undefined;
}

const SHOWN_AROUND_FAULT = 60;

function oneLine(text: string): string {
  return text.replace(/[^ -~\xa0-\uffff]/g, ' ');
}

/** A stretch of a target's text, which knows where in the whole it stands. */
export class Excerpt {
  constructor(
    readonly text: string,
    private readonly subject = 'target',
    private readonly whole = text,
    private readonly start = 0,
  ) {}

  slice(from: number, to?: number): Excerpt {
    return new Excerpt(this.text.slice(from, to), this.subject, this.whole, this.start + from);
  }

  /** Throws an error that shows the whole text, with a caret under `offset` of this stretch. */
  fail(problem: string, offset = 0): never {
    const at = this.start + offset;
    const [from, to] = [at - SHOWN_AROUND_FAULT, at + SHOWN_AROUND_FAULT];
    const before = (from > 0 ? '...' : '') + this.whole.slice(Math.max(from, 0), at);
    const after = this.whole.slice(at, to) + (to < this.whole.length ? '...' : '');
    const lines = [
      `Invalid ${this.subject}: ${problem}`,
      `  ${before}${after}`,
      `  ${' '.repeat([...before].length)}^`,
    ];
    throw new MusterError('INVALID_TARGET', lines.map(oneLine).join('\n'));
  }
}
