import { bareLinesOf, endingOf } from '@muster/host';
import type { Dict } from '@muster/values';

interface Option {
  readonly key: string;
  value: string;
}

/** A comment, or a line that has no separator, stays as the text that it is. */
type Line = Option | string;

/** The name under which the options above the first section are kept. No header can spell it. */
export const TOP = '';

const isOption = (line: Line): line is Option => typeof line !== 'string';

/** A file of sections and options that keeps its comments and its order. Its spacing is made regular, as in Salt. */
export class IniFile {
  /** A list, because a name may come twice, as in a systemd unit or a WireGuard configuration. */
  #sections: { readonly name: string; readonly remark: string; lines: Line[] }[] = [];
  readonly #ending: string;

  constructor(
    text: string,
    private readonly separator: string,
  ) {
    this.#ending = endingOf(text);
    let lines = this.#add(TOP);
    let indentation = 0;
    for (const line of bareLinesOf(text)) {
      const content = line.trim();
      if (content === '') continue;
      const [, header, remark] = /^\[(.+?)\](\s*[#;].*)?$/.exec(content) ?? [];
      const depth = line.length - line.trimStart().length;
      const split = content.indexOf(separator);
      const last = lines.at(-1);
      if (/^[#;]/.test(content)) lines.push(line);
      else if (header !== undefined) lines = this.#add(header, remark);
      else if (last !== undefined && isOption(last) && depth > indentation) last.value += this.#ending + line;
      else if (split <= 0) lines.push(line);
      else {
        lines.push({ key: content.slice(0, split).trim(), value: content.slice(split + separator.length).trim() });
        indentation = depth;
      }
    }
  }

  sectionNames(): string[] {
    return [...new Set(this.#sections.map(({ name }) => name))].filter((name) => name !== TOP);
  }

  has(section: string): boolean {
    return this.#sections.some(({ name }) => name === section);
  }

  options(section: string): Map<string, string> {
    const lines = this.#named(section).flatMap((each) => each.lines);
    return new Map(lines.filter(isOption).map(({ key, value }) => [key, value]));
  }

  toDict(): Dict {
    const result: Dict = new Map(this.options(TOP));
    for (const name of this.sectionNames()) result.set(name, new Map(this.options(name)));
    return result;
  }

  addSection(section: string): void {
    if (!this.has(section)) this.#add(section);
  }

  /** A new option takes the place of its own line commented out, if there is one. */
  set(section: string, key: string, value: string): void {
    const parts = this.#named(section);
    const present = parts.flatMap(({ lines }) => lines.filter(isOption)).findLast((option) => option.key === key);
    if (present) {
      present.value = value;
      return;
    }
    const lines = parts.at(-1)?.lines ?? this.#add(section);
    const isOwnComment = (line: Line): boolean =>
      !isOption(line) &&
      line.includes(this.separator) &&
      /^\s*#\s*(.*)/.exec(line)?.[1]?.split(this.separator)[0]?.trim() === key;
    const place = lines.findIndex(isOwnComment);
    lines[place < 0 ? lines.length : place] = { key, value };
  }

  /** Gives the value that the option had, which is None for one without, such as MySQL's `skip-networking`. */
  remove(section: string, key: string): string | null | undefined {
    const isIt = (line: Line): boolean => (isOption(line) ? line.key : line.trim()) === key;
    const found = this.#named(section)
      .flatMap(({ lines }) => lines)
      .findLast(isIt);
    for (const part of this.#named(section)) part.lines = part.lines.filter((line) => !isIt(line));
    return found === undefined ? undefined : isOption(found) ? found.value : null;
  }

  removeSection(section: string): void {
    this.#sections = this.#sections.filter(({ name }) => name !== section);
  }

  text(noSpaces = false): string {
    const between = noSpaces || this.separator.trim() === '' ? this.separator : ` ${this.separator} `;
    const blocks = this.#sections.map(({ name, remark, lines }) => [
      ...(name === TOP ? [] : [`[${name}]${remark}`]),
      ...lines.map((line) => (isOption(line) ? line.key + between + line.value : line)),
    ]);
    return blocks
      .filter((block) => block.length > 0)
      .map((block) => block.join(this.#ending) + this.#ending)
      .join(this.#ending);
  }

  #named(section: string): { lines: Line[] }[] {
    return this.#sections.filter(({ name }) => name === section);
  }

  #add(name: string, remark = ''): Line[] {
    const lines: Line[] = [];
    this.#sections.push({ name, remark, lines });
    return lines;
  }
}
