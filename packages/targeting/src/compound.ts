import { allOf, anyOf, not } from './logic.ts';
import { SIMPLE_TARGETS, type SimpleType } from './simple.ts';
import { Excerpt, type Target } from './target.ts';

const MAX_DEPTH = 100;
export const OPERATORS = ['and', 'or', 'not', '(', ')'];
const PREFIXES: Readonly<Record<string, SimpleType>> = {
  G: 'grain',
  P: 'grain_pcre',
  I: 'pillar',
  J: 'pillar_pcre',
  L: 'list',
  E: 'pcre',
  S: 'ipcidr',
};

export interface Expression {
  readonly whole: Excerpt;
  readonly words: readonly Excerpt[];
}

/** Text is split at white space. A list is already split, so its words may hold spaces. */
export function expressionOf(written: string | readonly string[], subject?: string): Expression {
  const whole = new Excerpt(typeof written === 'string' ? written : written.join(' '), subject);
  let end = 0;
  const words = (typeof written === 'string' ? (written.match(/\S+/g) ?? []) : written).map((word) => {
    const start = whole.text.indexOf(word, end);
    end = start + word.length;
    return whole.slice(start, end);
  });
  return { whole, words };
}

/** `or` binds loosest, then `and`, then `not`. */
class Parser {
  private next = 0;

  constructor(
    private readonly expression: Expression,
    private readonly nodegroup: (name: Excerpt) => Target,
  ) {}

  target(): Target {
    const target = this.anyOf(0);
    const extra = this.expression.words[this.next];
    return extra === undefined
      ? target
      : extra.fail(extra.text === ')' ? 'this ) closes nothing' : "expected 'and' or 'or'");
  }

  private sees(operator: string): boolean {
    return this.expression.words[this.next]?.text === operator;
  }

  private take(operator: string): boolean {
    if (!this.sees(operator)) return false;
    this.next++;
    return true;
  }

  private anyOf(depth: number): Target {
    const terms = [this.allOf(depth)];
    while (this.take('or')) terms.push(this.allOf(depth));
    return anyOf(terms);
  }

  private allOf(depth: number): Target {
    const terms = [this.operand(depth)];
    // Salt reads `a not b` as `a and not b`.
    while (this.take('and') || this.sees('not')) terms.push(this.operand(depth));
    return allOf(terms);
  }

  private operand(depth: number): Target {
    const { whole, words } = this.expression;
    const word = words[this.next++] ?? whole.fail('expected something to match here', whole.text.length);
    if (depth > MAX_DEPTH) word.fail(`the expression is nested more than ${MAX_DEPTH} deep`);
    if (word.text === 'not') return not(this.operand(depth + 1));
    if (word.text !== '(') return this.term(word);
    const inner = this.anyOf(depth + 1);
    if (this.take(')')) return inner;
    words[this.next]?.fail("expected 'and', 'or' or )");
    return word.fail('this ( is never closed; a ) needs a space on each side');
  }

  private term(word: Excerpt): Target {
    const { text } = word;
    if (OPERATORS.includes(text)) word.fail(`expected something to match before '${text}'`);
    const [prefix, letter = '', delimiter = ':'] = /^([A-Z])((?<=[GPIJ]).)?@/u.exec(text) ?? [];
    if (prefix === undefined) {
      const parenthesis = text.search(/^\(|\)$/);
      if (parenthesis >= 0) word.fail('a parenthesis needs a space on each side', parenthesis);
      return SIMPLE_TARGETS.glob(word);
    }
    const pattern = word.slice(prefix.length);
    if (pattern.text === '') pattern.fail(`expected a pattern after ${prefix}`);
    if (letter === 'N') return this.nodegroup(pattern);
    const type = PREFIXES[letter] ?? word.fail(`${prefix} is not one of G@, P@, I@, J@, L@, E@, S@ and N@`);
    return SIMPLE_TARGETS[type](pattern, delimiter);
  }
}

export function compoundTarget(expression: Expression, nodegroup: (name: Excerpt) => Target): Target {
  return new Parser(expression, nodegroup).target();
}
