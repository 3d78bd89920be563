import { MASK } from '@muster/config';
import { repr } from '@muster/values';
import { Search, SHORTEST_PATTERN } from './search.ts';

/** Hiding every `1` or `no` would leave nothing readable, so a shorter secret is hidden only where it stands alone. */
export const SHORTEST_PART = SHORTEST_PATTERN;

/** A diff puts a sign before each line, and an error may show the text quoted. */
function partsOf(secret: string): string[] {
  return [...new Set([secret, ...secret.split(/\r?\n/)].map((line) => line.trim()))]
    .filter((form) => form.length >= SHORTEST_PART)
    .flatMap((form) => [form, repr(form).slice(1, -1), JSON.stringify(form).slice(1, -1)]);
}

/** Where the first lines of a secret begin, if the text ends with them. Otherwise -1. */
function beginningAtEnd(text: string, secret: string): number {
  const firstLine = secret.slice(0, secret.indexOf('\n') + 1);
  let at = text.indexOf(firstLine, text.length - secret.length);
  while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(firstLine, at + 1);
  return at;
}

/** Secret texts, found at a cost that is linear in the text and in them. */
export class SecretTexts {
  readonly whole = new Set<string>();
  /** Taken apart only once there is a text to search, which many jobs never have. */
  #unprepared: string[] = [];
  readonly #ofSeveralLines: string[] = [];
  /** Each is over twice the size of the next, so that a secret added between two texts does not rebuild them all. */
  readonly #searches: { search: Search; size: number }[] = [];

  add(secret: string): void {
    if (secret.trim() === '' || secret === MASK || this.whole.has(secret)) return;
    this.whole.add(secret);
    this.#unprepared.push(secret);
    if (secret.trim().includes('\n')) this.#ofSeveralLines.push(secret.trim());
  }

  /** Of two secrets that overlap it hides the first, and of two that begin together the longer. `onFind` hears of each. */
  mask(text: string, onFind?: (found: string) => void): string {
    if (this.whole.has(text)) {
      onFind?.(text);
      return MASK;
    }
    const lengths = text.length < SHORTEST_PART ? undefined : this.#lengthsIn(text);
    if (!lengths) return text;
    let [masked, done] = ['', 0];
    for (let at = 0; at < text.length; at++) {
      const length = lengths[at];
      if (!length) continue;
      onFind?.(text.slice(at, at + length));
      masked += text.slice(done, at) + MASK;
      done = at + length;
      at = done - 1;
    }
    return masked + text.slice(done);
  }

  /**
   * The length of the whole lines at the start of a text whose masking cannot change, however the text goes on. Lines
   * that may be the beginning of a secret are left out, since some of its lines may be too short to be found alone.
   */
  settledLength(text: string): number {
    let end = text.lastIndexOf('\n') + 1;
    const alone = text.slice(0, end).trimEnd();
    if (alone.length < SHORTEST_PART && this.whole.has(alone)) return 0;
    for (let before = -1; end > 0 && end !== before; ) {
      before = end;
      for (const secret of this.#ofSeveralLines) {
        const start = beginningAtEnd(text.slice(0, end), secret);
        if (start >= 0) end = text.lastIndexOf('\n', start) + 1;
      }
    }
    return end;
  }

  /** For each place, the length of the longest part that begins there. Nothing if there is none anywhere. */
  #lengthsIn(text: string): Uint32Array | undefined {
    if (this.#unprepared.length > 0) this.#prepare();
    let lengths: Uint32Array | undefined;
    const note = (at: number, length: number): void => {
      lengths ??= new Uint32Array(text.length);
      lengths[at] = Math.max(length, lengths[at] ?? 0);
    };
    for (const { search } of this.#searches) search.run(text, note);
    return lengths;
  }

  #prepare(): void {
    const parts = new Set(this.#unprepared.flatMap(partsOf));
    this.#unprepared = [];
    let size = [...parts].reduce((sum, part) => sum + part.length, 0);
    for (let last = this.#searches.at(-1); last && last.size <= 2 * size; last = this.#searches.at(-1)) {
      for (const part of last.search.patterns) parts.add(part);
      size += last.size;
      this.#searches.pop();
    }
    if (size > 0) this.#searches.push({ search: new Search([...parts]), size });
  }
}
