/// <reference path="./nunjucks.d.ts" />
import type { Value } from '@muster/values';
import nunjucks from 'nunjucks/src/parser.js';
import { SyntaxFault } from '../errors.ts';
import { readNumber } from './literals.ts';
import type { Application, Arguments, BinaryOperator, Comparison, Expression, Token } from './tree.ts';

const CONSTANTS = new Map<string, Value>([
  ['true', true],
  ['True', true],
  ['false', false],
  ['False', false],
  ['none', null],
  ['None', null],
]);
const COMPARISONS: readonly Comparison[] = ['==', '!=', '<', '<=', '>', '>='];
/** Loosest first. All group to the left, `**` too. */
const PRECEDENCE: readonly (readonly BinaryOperator[])[] = [['+', '-'], ['~'], ['*', '/', '//', '%'], ['**']];

function describe({ type, value }: Token): string {
  if (type === 'block-end' || type === 'variable-end') return 'the end of the tag';
  return type === 'string' ? 'a string' : `'${value}'`;
}

function is(token: Token | undefined, type: Token['type'], value: string): boolean {
  return token?.type === type && token.value === value;
}

/** Jinja2's expressions, on nunjucks' parser. */
export class ExpressionParser extends nunjucks.Parser {
  /** The variables read since the enclosing macro began. */
  protected mentions = new Set<string>();

  protected override fail(message: string, lineno = this.peekToken()?.lineno ?? 1): never {
    throw new SyntaxFault(message, lineno);
  }

  /** Within a tag there is always a next token, since the tokenizer refuses a tag that is not closed. */
  protected get next(): Token {
    return this.peekToken() ?? this.fail('the template ends too early');
  }

  protected expected(what: string): never {
    return this.fail(`expected ${what}, found ${describe(this.next)}`);
  }

  protected sees(operator: string): boolean {
    return is(this.next, 'operator', operator);
  }

  protected skipOperator(operator: string): boolean {
    return this.skipValue('operator', operator);
  }

  protected expectOperator(operator: string): void {
    if (!this.skipOperator(operator)) this.expected(`'${operator}'`);
  }

  protected expectWord(word: string): void {
    if (!this.skipSymbol(word)) this.expected(`'${word}'`);
  }

  protected skipWords(first: string, second: string): boolean {
    if (!is(this.next, 'symbol', first) || !is(this.tokens.upcoming(), 'symbol', second)) return false;
    return this.skipSymbol(first) && this.skipSymbol(second);
  }

  protected parseName(): string {
    const { value } = this.next;
    return this.skip('symbol') ? value : this.expected('a name');
  }

  protected parseVariableName(): string {
    return CONSTANTS.has(this.next.value) ? this.expected('a name that can be assigned to') : this.parseName();
  }

  /** Items up to `closer`, with an optional last comma. */
  protected parseList<T>(closer: string, parseItem: () => T): T[] {
    const items: T[] = [];
    while (!this.skipOperator(closer)) {
      items.push(parseItem());
      if (!this.sees(closer) && !this.skipOperator(',')) this.expected(`',' or '${closer}'`);
    }
    return items;
  }

  protected override advanceAfterVariableEnd(): void {
    if (!this.skip('variable-end')) this.expected('the end of the tag');
  }

  protected override parseExpression(): Expression {
    return this.parseTuple(() => this.parseInlineIf());
  }

  /** One item, or several that commas make a tuple. */
  protected parseTuple(parseItem: () => Expression, endWord = ''): Expression {
    const first = parseItem();
    if (!this.sees(',')) return first;
    const children = [first];
    while (this.skipOperator(',')) {
      if (this.next.type.endsWith('-end') || this.sees(')') || is(this.next, 'symbol', endWord)) break;
      children.push(parseItem());
    }
    return { typename: 'Tuple', lineno: first.lineno, children };
  }

  protected override parseInlineIf(): Expression {
    let body = this.parseOr();
    while (this.skipSymbol('if')) {
      const cond = this.parseOr();
      const else_ = this.skipSymbol('else') ? this.parseInlineIf() : null;
      body = { typename: 'InlineIf', lineno: body.lineno, cond, body, else_ };
    }
    return body;
  }

  private skipOneOf<T extends string>(operators: readonly T[]): T | undefined {
    const { type, value } = this.next;
    return type === 'operator' && operators.includes(value as T) && this.skip(type) ? (value as T) : undefined;
  }

  private skipComparison(): Comparison | undefined {
    if (this.skipSymbol('in')) return 'in';
    return this.skipWords('not', 'in') ? 'not in' : this.skipOneOf(COMPARISONS);
  }

  protected override parseIn(): Expression {
    const expr = this.parseBinary(0);
    const ops: [Comparison, Expression][] = [];
    for (let operator = this.skipComparison(); operator; operator = this.skipComparison()) {
      ops.push([operator, this.parseBinary(0)]);
    }
    return ops.length === 0 ? expr : { typename: 'Compare', lineno: expr.lineno, expr, ops };
  }

  private parseBinary(level: number): Expression {
    const operators = PRECEDENCE[level];
    if (!operators) return this.parseFiltersAndTests(this.parseSigned());
    let left = this.parseBinary(level + 1);
    for (let operator = this.skipOneOf(operators); operator; operator = this.skipOneOf(operators)) {
      const right = this.parseBinary(level + 1);
      left = { typename: 'BinOp', lineno: right.lineno, operator, left, right };
    }
    return left;
  }

  private parseSigned(): Expression {
    const { lineno } = this.next;
    const operator = this.skipOneOf(['-', '+']);
    if (operator) return { typename: 'Sign', lineno, operator, target: this.parseSigned() };
    return this.parseSuffixes(this.parseAtom());
  }

  private parseAtom(): Expression {
    const { type, value, lineno } = this.next;
    if (this.skip('symbol')) {
      const constant = CONSTANTS.get(value);
      if (constant !== undefined) return { typename: 'Literal', lineno, value: constant };
      this.mentions.add(value);
      return { typename: 'Symbol', lineno, value };
    }
    if (this.skip('number')) return { typename: 'Literal', lineno, value: readNumber(value) };
    if (type === 'string') {
      let text = '';
      while (this.next.type === 'string') text += this.nextToken()?.value;
      return { typename: 'Literal', lineno, value: text };
    }
    if (this.skipOperator('[')) {
      return { typename: 'Array', lineno, children: this.parseList(']', () => this.parseInlineIf()) };
    }
    if (this.skipOperator('{')) return { typename: 'Dict', lineno, pairs: this.parseList('}', () => this.parsePair()) };
    if (!this.skipOperator('(')) this.expected('an expression');
    const inner: Expression = this.sees(')') ? { typename: 'Tuple', lineno, children: [] } : this.parseExpression();
    this.expectOperator(')');
    return inner;
  }

  private parsePair(): [Expression, Expression] {
    const key = this.parseInlineIf();
    this.expectOperator(':');
    return [key, this.parseInlineIf()];
  }

  private parseSuffixes(atom: Expression): Expression {
    for (let target = atom; ; ) {
      const { lineno } = this.next;
      if (this.sees('(')) target = { typename: 'FunCall', lineno, target, args: this.parseArguments() };
      else if (this.skipOperator('[')) target = this.parseSubscript(target, lineno);
      else if (!this.skipOperator('.')) return target;
      else if (this.next.type === 'number') target = { typename: 'LookupVal', lineno, target, val: this.parseAtom() };
      else target = { typename: 'Attribute', lineno, target, name: this.parseName() };
    }
  }

  private parseSubscript(target: Expression, lineno: number): Expression {
    const parseBound = (): Expression =>
      this.sees(':') || this.sees(']') ? { typename: 'Literal', lineno, value: null } : this.parseInlineIf();
    const val: Expression = this.sees(']') ? { typename: 'Tuple', lineno, children: [] } : this.parseTuple(parseBound);
    const bounds = [val];
    while (bounds.length < 3 && this.skipOperator(':')) bounds.push(parseBound());
    this.expectOperator(']');
    return bounds.length > 1
      ? { typename: 'Slice', lineno, target, bounds }
      : { typename: 'LookupVal', lineno, target, val };
  }

  /** Arguments in brackets, if there are any. */
  private parseArguments(): Arguments {
    const args: Arguments = { positional: [], keywords: [] };
    if (this.skipOperator('(')) this.parseList(')', () => this.parseArgument(args));
    return args;
  }

  private parseArgument(args: Arguments): void {
    if (args.keywordSpread) this.fail('no argument may follow a ** argument');
    if (this.skipOperator('**')) args.keywordSpread = this.parseInlineIf();
    else if (!args.spread && this.skipOperator('*')) args.spread = this.parseInlineIf();
    else if (this.next.type === 'symbol' && is(this.tokens.upcoming(), 'operator', '=')) {
      const name = this.parseName();
      if (args.keywords.some(([known]) => known === name)) this.fail(`the argument ${name} is given twice`);
      this.expectOperator('=');
      args.keywords.push([name, this.parseInlineIf()]);
    } else if (args.spread || args.keywords.length > 0) this.fail('a positional argument must come before the others');
    else args.positional.push(this.parseInlineIf());
  }

  private parseDottedName(): string {
    let name = this.parseName();
    while (this.skipOperator('.')) name += `.${this.parseName()}`;
    return name;
  }

  protected parseApplication(): Application {
    return { lineno: this.next.lineno, name: this.parseDottedName(), args: this.parseArguments() };
  }

  private parseFiltersAndTests(operand: Expression): Expression {
    for (let target = operand; ; ) {
      const { lineno } = this.next;
      if (this.skipOperator('|')) target = { typename: 'Filter', lineno, target, filter: this.parseApplication() };
      else if (this.skipSymbol('is')) target = this.parseTest(target, lineno);
      else if (this.sees('(')) target = { typename: 'FunCall', lineno, target, args: this.parseArguments() };
      else return target;
    }
  }

  private parseTest(target: Expression, lineno: number): Expression {
    const isNegated = this.skipSymbol('not');
    const name = this.parseDottedName();
    const { type, value } = this.next;
    // One argument needs no brackets: `is divisibleby 3`.
    const hasBareArgument =
      type === 'symbol'
        ? !['else', 'or', 'and'].includes(value)
        : type === 'string' || type === 'number' || this.sees('[') || this.sees('{');
    const args = hasBareArgument
      ? { positional: [this.parseSuffixes(this.parseAtom())], keywords: [] }
      : this.parseArguments();
    const test: Expression = { typename: 'Is', lineno, target, test: { lineno, name, args } };
    return isNegated ? { typename: 'Not', lineno, target: test } : test;
  }
}
