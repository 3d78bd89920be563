declare module 'nunjucks/src/parser.js' {
  type Token = import('./tree.ts').Token;
  type TokenSource = import('./tree.ts').TokenSource;
  type Expression = import('./tree.ts').Expression;
  type Statement = import('./tree.ts').Statement;
  type Body = import('./tree.ts').Body;

  /** The part of nunjucks' parser that is used or overridden here. */
  class Parser {
    constructor(tokens: TokenSource);
    protected tokens: TokenSource;
    /** The tags that end the body being read. */
    protected breakOnBlocks: string[] | null;
    parse(): Body;
    protected nextToken(): Token | null;
    protected peekToken(): Token | null;
    protected skip(type: Token['type']): boolean;
    protected skipValue(type: Token['type'], value: string): boolean;
    protected skipSymbol(name: string): boolean;
    protected fail(message: string, lineno?: number): never;
    protected advanceAfterBlockEnd(name?: string): void;
    protected advanceAfterVariableEnd(): void;
    protected parseUntilBlocks(...names: string[]): Body;
    protected parseStatement(): Statement | null;
    protected parseIf(): Statement;
    protected parseExtends(): Statement;
    protected parseExpression(): Expression;
    protected parseInlineIf(): Expression;
    /** Reads `or`, `and` and `not`, and leaves their operands to `parseIn`. */
    protected parseOr(): Expression;
    protected parseIn(): Expression;
  }

  const exported: { Parser: typeof Parser };
  export default exported;
}
