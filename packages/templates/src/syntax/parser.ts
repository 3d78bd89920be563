// A template is parsed in two steps. `tokenizer.ts` cuts the text into Jinja2's tokens and applies whitespace control.
// The parser, which extends that of nunjucks, then builds the nodes of `tree.ts`: this file reads the tags, and
// `expression-parser.ts` the expressions within them.
import { ExpressionParser } from './expression-parser.ts';
import type {
  Application,
  Body,
  DataFormat,
  Expression,
  MacroDefinition,
  NodeOf,
  Statement,
  Target,
  Token,
} from './tree.ts';

/** Jinja2's tags and Salt's, on nunjucks' parser. */
export class TemplateParser extends ExpressionParser {
  readonly blocks = new Map<string, NodeOf<'Block'>>();
  private readonly openTags: Token[] = [];

  protected override parseStatement(): Statement | null {
    const tag = this.next;
    if (tag.type !== 'symbol') this.expected('the name of a tag');
    if (this.breakOnBlocks?.includes(tag.value)) return null;
    this.openTags.push(tag);
    const statement = this.parseTag(tag);
    this.openTags.pop();
    return statement;
  }

  /** Without a name, the tag's own name is still to be read. A colon may end a tag that has a body. */
  protected override advanceAfterBlockEnd(name?: string): void {
    if (name === undefined) this.parseName();
    this.skipOperator(':');
    if (!this.skip('block-end')) this.expected('the end of the tag');
  }

  protected override parseUntilBlocks(...names: string[]): Body {
    // nunjucks has a second spelling of `elif`.
    const body = super.parseUntilBlocks(...names.filter((name) => name !== 'elseif'));
    if (this.peekToken()) return body;
    const open = this.openTags.at(-1);
    return this.fail(`this '${open?.value}' is never closed with '${names.at(-1)}'`, open?.lineno);
  }

  private ended<T>(statement: T): T {
    this.advanceAfterBlockEnd('');
    return statement;
  }

  /** The rest of an opening tag, the body, and the closing tag. */
  private parseBody(endTag: string): Body {
    this.advanceAfterBlockEnd('');
    const body = this.parseUntilBlocks(endTag);
    this.advanceAfterBlockEnd();
    return body;
  }

  private parseTag({ value: name, lineno }: Token): Statement {
    if (name === 'if') return this.parseIf();
    if (name === 'extends') return this.parseExtends();
    this.nextToken();
    switch (name) {
      case 'for':
        return this.parseLoop(lineno);
      case 'break':
      case 'continue':
        return this.parseJump(name, lineno);
      case 'set':
        return this.parseAssignment(lineno);
      case 'do':
        return this.ended({ typename: 'Do', lineno, value: this.parseExpression() });
      case 'print':
        return this.ended({ typename: 'Output', lineno, children: this.parseSeveral(() => this.parseInlineIf()) });
      case 'filter':
        return {
          typename: 'Capture',
          lineno,
          target: null,
          filters: this.parseChain(),
          body: this.parseBody('endfilter'),
        };
      case 'with':
        return {
          typename: 'With',
          lineno,
          bindings: this.parseSeveral(() => this.parseBinding()),
          body: this.parseBody('endwith'),
        };
      case 'autoescape':
        return { typename: 'Autoescape', lineno, value: this.parseInlineIf(), body: this.parseBody('endautoescape') };
      case 'macro':
        return {
          typename: 'Macro',
          lineno,
          macro: this.parseMacroBody(this.parseVariableName(), this.parseParameters(), 'endmacro'),
        };
      case 'call':
        return this.parseCallBlock(lineno);
      case 'block':
        return this.parseNamedBlock(lineno);
      case 'include':
        return this.parseInclusion(lineno);
      case 'from':
        return this.parseNamedImports(lineno);
      case 'import':
        return this.parseModuleImport(null, lineno);
      case 'import_yaml':
      case 'import_json':
      case 'import_text':
        return this.parseModuleImport(name.slice(-4) as DataFormat, lineno);
      case 'load_yaml':
      case 'load_json':
      case 'load_text':
        this.expectWord('as');
        return {
          typename: 'Load',
          lineno,
          format: name.slice(-4) as DataFormat,
          target: this.parseTargets(),
          body: this.parseBody('endload'),
        };
      case 'profile':
        this.expectWord('as');
        this.parseInlineIf();
        return this.parseBody('endprofile');
      default:
        return this.refuseTag(name, lineno);
    }
  }

  private refuseTag(name: string, lineno: number): never {
    const open = this.openTags.at(-2);
    if (!/^(?:end|else$|elif$)/.test(name)) this.fail(`unknown tag '${name}'`, lineno);
    const reason = open ? `the '${open.value}' on line ${open.lineno} is still open` : 'no tag is open';
    return this.fail(`unexpected '${name}': ${reason}`, lineno);
  }

  private parseSeveral<T>(parseItem: () => T): T[] {
    if (this.next.type === 'block-end') return [];
    const items = [parseItem()];
    while (this.skipOperator(',')) items.push(parseItem());
    return items;
  }

  private parseTarget(): Target {
    if (this.skipOperator('(')) {
      const inner = this.sees(')') ? [] : this.parseTargets();
      this.expectOperator(')');
      return inner;
    }
    const name = this.parseVariableName();
    return this.skipOperator('.') ? { namespace: name, attribute: this.parseName() } : name;
  }

  private parseTargets(): Target {
    const first = this.parseTarget();
    if (!this.sees(',')) return first;
    const targets = [first];
    while (this.skipOperator(',') && !this.sees(')') && this.next.value !== 'in') targets.push(this.parseTarget());
    return targets;
  }

  private parseBinding(): [Target, Expression] {
    const target = this.parseTargets();
    this.expectOperator('=');
    return [target, this.parseInlineIf()];
  }

  private parseChain(): Application[] {
    const filters = [this.parseApplication()];
    while (this.skipOperator('|')) filters.push(this.parseApplication());
    return filters;
  }

  private parseAssignment(lineno: number): Statement {
    const target = this.parseTargets();
    if (this.skipOperator('=')) return this.ended({ typename: 'Set', lineno, target, value: this.parseExpression() });
    const filters = this.skipOperator('|') ? this.parseChain() : [];
    return { typename: 'Capture', lineno, target, filters, body: this.parseBody('endset') };
  }

  private parseLoop(lineno: number): Statement {
    const target = this.parseTargets();
    this.expectWord('in');
    const arr = this.parseTuple(() => this.parseOr(), 'recursive');
    const cond = this.skipSymbol('if') ? this.parseInlineIf() : null;
    const isRecursive = this.ended(this.skipSymbol('recursive'));
    const body = this.parseUntilBlocks('else', 'endfor');
    if (this.skipSymbol('else')) {
      // A `break` in the `else` part belongs to the loop around this one.
      this.openTags.splice(-1, 1, { type: 'symbol', value: 'for ... else', lineno });
      return { typename: 'For', lineno, target, arr, cond, isRecursive, body, else_: this.parseBody('endfor') };
    }
    this.advanceAfterBlockEnd();
    return { typename: 'For', lineno, target, arr, cond, isRecursive, body, else_: null };
  }

  private parseJump(jump: 'break' | 'continue', lineno: number): Statement {
    const owner = this.openTags.findLast(({ value }) => ['for', 'macro', 'call', 'block'].includes(value));
    if (owner?.value !== 'for') this.fail(`'${jump}' is not inside a loop`, lineno);
    return this.ended({ typename: 'Jump', lineno, jump });
  }

  private parseParameters(): MacroDefinition['parameters'] {
    let hasDefaults = false;
    this.expectOperator('(');
    return this.parseList(')', () => {
      const name = this.parseVariableName();
      const fallback = this.skipOperator('=') ? this.parseInlineIf() : undefined;
      if (hasDefaults && !fallback) this.fail(`the parameter ${name} needs a default, since the one before has one`);
      hasDefaults = fallback !== undefined;
      return { name, fallback };
    });
  }

  private parseMacroBody(name: string, parameters: MacroDefinition['parameters'], endTag: string): MacroDefinition {
    const outer = this.mentions;
    const mentions = new Set<string>();
    this.mentions = mentions;
    const body = this.parseBody(endTag);
    for (const mention of mentions) outer.add(mention);
    this.mentions = outer;
    return { name, parameters, body, mentions };
  }

  private parseCallBlock(lineno: number): Statement {
    const parameters = this.sees('(') ? this.parseParameters() : [];
    const call = this.parseInlineIf();
    if (call.typename !== 'FunCall') return this.fail("'call' must be followed by a call of a macro", lineno);
    return { typename: 'Caller', lineno, call, macro: this.parseMacroBody('caller', parameters, 'endcall') };
  }

  private parseNamedBlock(lineno: number): Statement {
    const name = this.parseName();
    const isScoped = this.skipSymbol('scoped');
    const isRequired = this.ended(this.skipSymbol('required'));
    const body = this.parseUntilBlocks('endblock');
    this.expectWord('endblock');
    this.skipSymbol(name);
    if (this.blocks.has(name)) this.fail(`the block '${name}' is defined twice`, lineno);
    const block: NodeOf<'Block'> = { typename: 'Block', lineno, name, isScoped, isRequired, body };
    this.blocks.set(name, block);
    return this.ended(block);
  }

  private parseContext(): boolean | undefined {
    if (this.skipWords('with', 'context')) return true;
    return this.skipWords('without', 'context') ? false : undefined;
  }

  private parseInclusion(lineno: number): Statement {
    const template = this.parseInlineIf();
    const ignoreMissing = this.skipWords('ignore', 'missing');
    return this.ended({
      typename: 'Include',
      lineno,
      template,
      ignoreMissing,
      withContext: this.parseContext() ?? true,
    });
  }

  private parseModuleImport(format: DataFormat | null, lineno: number): Statement {
    const template = this.parseInlineIf();
    this.expectWord('as');
    const target = this.parseVariableName();
    return this.ended({
      typename: 'Import',
      lineno,
      template,
      target,
      format,
      withContext: this.parseContext() ?? false,
    });
  }

  private parseNamedImports(lineno: number): Statement {
    const template = this.parseInlineIf();
    const names: [string, string][] = [];
    this.expectWord('import');
    let withContext = this.parseContext();
    while (withContext === undefined) {
      const name = this.parseVariableName();
      if (name.startsWith('_')) this.fail(`${name} cannot be imported, since it starts with an underscore`);
      names.push([name, this.skipSymbol('as') ? this.parseVariableName() : name]);
      withContext = this.skipOperator(',') ? this.parseContext() : (this.parseContext() ?? false);
    }
    return this.ended({ typename: 'FromImport', lineno, template, names, withContext });
  }
}
