// A file of numbered parts, which are read one at a time by their offset. The file stays open from the program's start,
// so an upgrade that replaces or removes it changes nothing for a process that is running.
//
// The first line is `// STAMP COUNT`, and the second has the offset of each part and of the end, in hexadecimal. Each
// part begins with a mark made from the stamp.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

const OFFSET_DIGITS = 8;
const LONGEST_FIRST_LINE = 256;

function markOf(stamp: string): string {
  return `\n/*${stamp.slice(0, 16)}*/`;
}

/** `stamp` is one line of ASCII that begins with a digest of the build. */
export function packParts(stamp: string, parts: readonly Buffer[]): Buffer {
  const mark = Buffer.from(markOf(stamp));
  let head = `// ${stamp} ${parts.length}\n// `;
  let offset = head.length + (parts.length + 1) * OFFSET_DIGITS;
  for (const { length } of [...parts, mark]) {
    head += offset.toString(16).padStart(OFFSET_DIGITS, '0');
    offset += mark.length + length;
  }
  return Buffer.concat([Buffer.from(head), ...parts.flatMap((part) => [mark, part])]);
}

export class PartFile {
  readonly stamp: string;
  readonly count: number;
  readonly #descriptor: number;
  readonly #offsets: string;
  readonly #mark: string;

  /** Throws if there is no such file, or if it is of another kind. */
  constructor(path: string) {
    this.#descriptor = openSync(path, 'r');
    const [head, stamp, count] = /^\/\/ (.+) (\d+)\n\/\/ /.exec(this.#text(0, LONGEST_FIRST_LINE)) ?? [];
    if (head === undefined || stamp === undefined) {
      this.close();
      throw new Error(`${path} is damaged`);
    }
    [this.stamp, this.count, this.#mark] = [stamp, Number(count), markOf(stamp)];
    this.#offsets = this.#text(head.length, (this.count + 1) * OFFSET_DIGITS);
  }

  get changedAt(): number {
    return Math.floor(fstatSync(this.#descriptor).mtimeMs / 1000);
  }

  /** Nothing if the file has been cut short, or written over in place by another build. */
  read(index: number): Buffer | undefined {
    const start = this.#offsetOf(index);
    const length = this.#offsetOf(index + 1) - start;
    if (!(length >= this.#mark.length)) return undefined;
    const bytes = this.#bytes(start, length);
    const isWhole = bytes.length === length && bytes.toString('latin1', 0, this.#mark.length) === this.#mark;
    return isWhole ? bytes.subarray(this.#mark.length) : undefined;
  }

  close(): void {
    closeSync(this.#descriptor);
  }

  #offsetOf(index: number): number {
    return Number.parseInt(this.#offsets.slice(index * OFFSET_DIGITS, (index + 1) * OFFSET_DIGITS), 16);
  }

  #bytes(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    const count = readSync(this.#descriptor, bytes, 0, length, position);
    return count === length ? bytes : bytes.subarray(0, count);
  }

  #text(position: number, length: number): string {
    return this.#bytes(position, length).toString('latin1');
  }
}
