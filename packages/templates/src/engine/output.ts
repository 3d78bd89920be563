import type { TemplateSource } from '../context.ts';
import type { Place } from '../errors.ts';
import { checkCharacters, LIMITS } from '../limits.ts';

/** Hides all but the spaces and the punctuation that give YAML its structure. */
export function shapeOf(text: string): string {
  return text.replace(/[^\s:,#'"[\]{}]+/g, (word) => (word === '-' ? word : '...'));
}

/** Collects rendered text, and can remember which line of which template wrote each part. */
export class Output {
  text = '';
  /** Set once a template has named its parent: from there on, what is outside its blocks is skipped. */
  isMuted = false;
  private readonly offsets: number[] = [];
  /** Negative for the value of an expression, all of whose lines come from that one. */
  private readonly lines: number[] = [];
  private readonly sources: TemplateSource[] = [];

  private last = '';

  constructor(
    private readonly keepsOrigins: boolean,
    /** The text is going to be read as YAML. */
    readonly isYaml: boolean,
  ) {}

  /** Whether it is YAML that ends in a colon or a dash, and white space. */
  get awaitsYamlValue(): boolean {
    return this.isYaml && /(:|(^|\s)-)$/.test(this.last.trimEnd().slice(-2)) && /\s/.test(this.last.slice(-1));
  }

  write(text: string, source: TemplateSource, line: number, isLiteral: boolean): void {
    if (this.keepsOrigins && text !== '' && this.offsets.length < LIMITS.items) {
      this.offsets.push(this.text.length);
      this.lines.push(isLiteral ? line : -line);
      this.sources.push(source);
    }
    this.text += text;
    if (text !== '') this.last = text;
    checkCharacters(this.text.length);
  }

  /** The text with only the shape of what expressions wrote, since that may be pillar. Lines keep their numbers. */
  withoutValues(): string {
    const isTracked = (index: number): boolean => index < LIMITS.items - 1;
    return this.offsets
      .map((start, index) => {
        const part = this.text.slice(start, this.offsets[index + 1]);
        return (this.lines[index] ?? 0) > 0 && isTracked(index) ? part : shapeOf(part);
      })
      .join('');
  }

  /** Where the character at `offset` came from. */
  originOf(offset: number): Place | undefined {
    const index = this.offsets.findLastIndex((start) => start <= offset);
    const [line, source] = [this.lines[index], this.sources[index]];
    if (line === undefined || source === undefined) return undefined;
    if (line < 0) return { source, line: -line };
    return { source, line: line + this.text.slice(this.offsets[index], offset).split('\n').length - 1 };
  }
}
