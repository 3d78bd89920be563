import { SyntaxFault } from '../errors.ts';
import { isSpace, skipSpace, stripEnd } from '../python/text.ts';
import { readString } from './literals.ts';
import type { JinjaOptions } from './options.ts';
import type { Token, TokenSource } from './tree.ts';

type Opener = 'block' | 'variable' | 'comment' | 'lineStatement' | 'lineComment';

const NAME = /[A-Za-z_\xa1-\uffff][\w\xa1-\uffff]*/y;
const FLOAT = /(?<!\.)\d+(?:_\d+)*(?:(?:\.\d+(?:_\d+)*)?e[+-]?\d+(?:_\d+)*|\.\d+(?:_\d+)*)/iy;
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const OPERATOR = /\*\*|\/\/|[=!<>]=|[-+*/%~[\](){}<>=.:|,;]/y;
const CLOSERS: Readonly<Record<string, string>> = { '(': ')', '[': ']', '{': '}' };

function literally(text: string): string {
  return text.replace(/[^\w]/g, '\\$&');
}

/** What starts each kind of tag, with the longest first so that `<%=` is not read as `<%`. */
function openersOf(options: JinjaOptions): { kind: Opener; pattern: string }[] {
  const kinds: [Opener, string, string][] = [
    ['variable', options.variableStart, ''],
    ['lineStatement', options.lineStatementPrefix, '(?<=^|\\n)[ \\t\\v]*'],
    ['lineComment', options.lineCommentPrefix, '(?<=^|\\n|\\S)[^\\S\\n]*'],
    ['comment', options.commentStart, ''],
    ['block', options.blockStart, ''],
  ];
  return kinds
    .filter(([, start]) => start !== '')
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([kind, start, margin]) => ({ kind, pattern: `(${margin}${literally(start)})` }));
}

/** Jinja2's tokens, in the form that nunjucks' parser reads. Whitespace control has been applied to them. */
export class Tokenizer implements TokenSource {
  readonly tags = { VARIABLE_START: '{{' };
  private readonly text: string;
  private readonly tokens: Token[] = [];
  private taken = 0;
  private offset = 0;
  private line = 1;
  private nextLineBreak: number;

  /** `removedLine` is the line of a header that was cut out of the text, so that later lines keep their numbers. */
  constructor(
    source: string,
    private readonly options: JinjaOptions,
    private readonly removedLine = Number.POSITIVE_INFINITY,
  ) {
    const text = source.replace(/\r\n?/g, '\n');
    this.text = text.endsWith('\n') && !options.keepTrailingNewline ? text.slice(0, -1) : text;
    this.nextLineBreak = this.text.indexOf('\n');
    this.scan();
  }

  nextToken(): Token | null {
    return this.tokens[this.taken++] ?? null;
  }

  upcoming(): Token | undefined {
    return this.tokens[this.taken];
  }

  private currentLine(): number {
    while (this.nextLineBreak >= 0 && this.nextLineBreak < this.offset) {
      this.line++;
      this.nextLineBreak = this.text.indexOf('\n', this.nextLineBreak + 1);
    }
    return this.line >= this.removedLine ? this.line + 1 : this.line;
  }

  private emit(type: Token['type'], value: string): void {
    this.tokens.push({ type, value, lineno: this.currentLine() });
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    return pattern.test(this.text) ? this.text.slice(this.offset, pattern.lastIndex) : undefined;
  }

  private withNewlines(text: string): string {
    return this.options.newline === '\n' ? text : text.split('\n').join(this.options.newline);
  }

  private scan(): void {
    const { text, options } = this;
    const openers = openersOf(options);
    const opening = new RegExp(`(?:${openers.map(({ pattern }) => pattern).join('|')})([-+]?)`, 'g');
    const rawStart = new RegExp(`\\s*raw\\s*-?${literally(options.blockEnd)}`, 'y');
    for (let found = opening.exec(text); found; found = opening.exec(text)) {
      const kind = openers.find((_, index) => found?.[index + 1] !== undefined)?.kind;
      this.data(found.index, found.at(-1), kind !== 'variable');
      this.offset = opening.lastIndex;
      const raw = kind === 'block' ? this.match(rawStart) : undefined;
      if (raw !== undefined) this.raw(raw);
      else if (kind === 'comment') this.comment();
      else if (kind === 'lineComment') this.offset += this.match(/[^\n]*/y)?.length ?? 0;
      else if (kind === 'variable') this.tag('variable', options.variableEnd);
      else this.tag('block', kind === 'block' ? options.blockEnd : undefined);
      opening.lastIndex = this.offset;
    }
    this.data(text.length, '', false);
  }

  /** The text up to a tag that starts at `end` with `sign`. */
  private data(end: number, sign: string | undefined, isBlock: boolean): void {
    let data = this.text.slice(this.offset, end);
    if (sign === '-') data = stripEnd(data);
    else if (sign !== '+' && isBlock && this.options.lstripBlocks) {
      const lineStart = data.lastIndexOf('\n') + 1;
      const startsLine = lineStart > 0 || this.offset === 0 || this.text[this.offset - 1] === '\n';
      if (startsLine && skipSpace(data, lineStart) === data.length) data = data.slice(0, lineStart);
    }
    if (data !== '') this.emit('data', this.withNewlines(data));
  }

  /** Moves past the end of a tag, and past the whitespace that goes with it. */
  private leaveTag(end: number, sign: string | undefined, isBlock: boolean): void {
    if (sign === '-') this.offset = skipSpace(this.text, end);
    else this.offset = sign !== '+' && isBlock && this.options.trimBlocks && this.text[end] === '\n' ? end + 1 : end;
  }

  private comment(): void {
    const { commentEnd } = this.options;
    const end = this.text.indexOf(commentEnd, this.offset);
    if (end < 0) throw new SyntaxFault(`this comment is never closed with ${commentEnd}`, this.currentLine());
    this.leaveTag(end + commentEnd.length, end > this.offset ? this.text[end - 1] : '', true);
  }

  private raw(start: string): void {
    const { blockStart, blockEnd } = this.options;
    const line = this.currentLine();
    this.leaveTag(this.offset + start.length, start.at(-blockEnd.length - 1), false);
    const closing = new RegExp(`${literally(blockStart)}([-+]?)\\s*endraw\\s*([-+]?)${literally(blockEnd)}`, 'g');
    closing.lastIndex = this.offset;
    const found = closing.exec(this.text);
    if (!found) throw new SyntaxFault("this 'raw' is never closed with 'endraw'", line);
    this.data(found.index, found[1], true);
    this.leaveTag(closing.lastIndex, found[2], true);
  }

  /** Moves past `closer` if it comes next. A line statement has none: it ends with its line and the blank ones after. */
  private closes(closer: string | undefined, isBlock: boolean): boolean {
    if (closer === undefined) {
      const rest = this.match(/\s*(?:\n|$)/y);
      this.offset += rest?.length ?? 0;
      return rest !== undefined;
    }
    const first = this.text[this.offset];
    const hasSign = (first === '-' || (first === '+' && isBlock)) && this.text.startsWith(closer, this.offset + 1);
    if (!hasSign && !this.text.startsWith(closer, this.offset)) return false;
    this.leaveTag(this.offset + closer.length + Number(hasSign), hasSign ? first : '', isBlock);
    return true;
  }

  private tag(kind: 'block' | 'variable', closer: string | undefined): void {
    const line = this.currentLine();
    const brackets: string[] = [];
    this.emit(`${kind}-start`, '');
    for (;;) {
      const lineno = this.currentLine();
      if (brackets.length === 0 && this.closes(closer, kind === 'block')) {
        this.tokens.push({ type: `${kind}-end`, value: '', lineno });
        return;
      }
      if (this.offset >= this.text.length) {
        throw new SyntaxFault(`this tag is never closed with ${brackets.at(-1) ?? closer}`, line);
      }
      if (isSpace(this.text.charCodeAt(this.offset))) this.offset++;
      else this.word(brackets);
    }
  }

  private word(brackets: string[]): void {
    const first = this.text.charAt(this.offset);
    if (first === '"' || first === "'") {
      this.string(first);
      return;
    }
    const isNumber = first >= '0' && first <= '9';
    const name = isNumber ? undefined : this.match(NAME);
    const word = isNumber ? (this.match(FLOAT) ?? this.match(INTEGER)) : (name ?? this.match(OPERATOR));
    if (word === undefined) throw new SyntaxFault(`unexpected character ${first}`, this.currentLine());
    if ('([{'.includes(word)) brackets.push(CLOSERS[word] ?? '');
    else if (')]}'.includes(word)) {
      const expected = brackets.pop();
      if (expected !== word) {
        const hint = expected === undefined ? '' : `: expected '${expected}'`;
        throw new SyntaxFault(`unexpected '${word}'${hint}`, this.currentLine());
      }
    }
    this.emit(isNumber ? 'number' : name === undefined ? 'operator' : 'symbol', word);
    this.offset += word.length;
  }

  private string(quote: string): void {
    const { text } = this;
    let end = this.offset + 1;
    while (end < text.length && text[end] !== quote) end += text[end] === '\\' ? 2 : 1;
    if (end >= text.length) throw new SyntaxFault(`this string is never closed with ${quote}`, this.currentLine());
    this.emit('string', readString(this.withNewlines(text.slice(this.offset + 1, end)), this.currentLine()));
    this.offset = end + 1;
  }
}
