/** The text being written, and what the layout rules need to know about its last line. */
export class Page {
  text = '';
  private column = 0;
  /** The line holds only indentation and the marks that count as such: `-`, `?` and `:`. */
  private onlyMargin = true;
  /** The next token needs no space before it. */
  private separated = true;

  constructor(private readonly width: number) {}

  get isPastWidth(): boolean {
    return this.column > this.width;
  }

  get isInMargin(): boolean {
    return this.onlyMargin;
  }

  /** Adds text that has no line break, directly after what is there. */
  append(text: string): void {
    this.text += text;
    this.column += /[\ud800-\udbff]/.test(text) ? [...text].length : text.length;
    this.onlyMargin = false;
    this.separated = false;
  }

  token(text: string): void {
    this.append(this.separated ? text : ` ${text}`);
  }

  openBracket(bracket: string): void {
    this.token(bracket);
    this.separated = true;
  }

  /** A block collection may start on the same line as such a mark. */
  marginMark(mark: string): void {
    const { onlyMargin } = this;
    this.token(mark);
    this.onlyMargin = onlyMargin;
  }

  lineBreak(): void {
    this.text += '\n';
    this.column = 0;
    this.onlyMargin = true;
    this.separated = true;
  }

  /** Moves to column `indent`, on a new line unless this one is still in its margin. */
  moveTo(indent: number): void {
    if (!this.onlyMargin || this.column > indent || (this.column === indent && !this.separated)) this.lineBreak();
    this.text += ' '.repeat(indent - this.column);
    this.column = indent;
    this.separated = true;
  }
}
