import { MASK } from '@muster/config';
import { repr } from '@muster/values';

/** Hiding every `1` or `no` would leave nothing readable, so a shorter secret is hidden only where it stands alone. */
export const SHORTEST_PART = 4;

/** Stands for the first few characters from `at` on. */
function openingAt(text: string, at: number): number {
  let opening = 0;
  for (let offset = 0; offset < SHORTEST_PART; offset++) opening = (opening * 127 + text.charCodeAt(at + offset)) | 0;
  return opening;
}

/** Secret texts, found in one pass over a text however many of them there are. */
export class SecretTexts {
  readonly whole = new Set<string>();
  readonly #parts = new Set<string>();
  /** The lengths of the parts that begin alike, longest first. */
  readonly #lengths = new Map<number, number[]>();

  add(secret: string): void {
    if (secret.trim() === '' || secret === MASK || this.whole.has(secret)) return;
    this.whole.add(secret);
    // A diff puts a sign before each line, and an error may show the text quoted.
    for (const form of new Set([secret, ...secret.split(/\r?\n/)].map((line) => line.trim()))) {
      if (form.length < SHORTEST_PART) continue;
      for (const part of [form, repr(form).slice(1, -1), JSON.stringify(form).slice(1, -1)]) this.#addPart(part);
    }
  }

  /** `onFind` hears of each stretch that is hidden. */
  mask(text: string, onFind?: (found: string) => void): string {
    if (this.whole.has(text)) {
      onFind?.(text);
      return MASK;
    }
    let [masked, done] = ['', 0];
    for (let at = 0; at + SHORTEST_PART <= text.length && this.#parts.size > 0; at++) {
      const length = this.#lengths.get(openingAt(text, at))?.find((each) => this.#parts.has(text.slice(at, at + each)));
      if (length === undefined) continue;
      onFind?.(text.slice(at, at + length));
      masked += text.slice(done, at) + MASK;
      done = at + length;
      at = done - 1;
    }
    return masked + text.slice(done);
  }

  #addPart(part: string): void {
    this.#parts.add(part);
    const opening = openingAt(part, 0);
    const lengths = this.#lengths.get(opening) ?? [];
    if (!lengths.includes(part.length))
      this.#lengths.set(
        opening,
        [...lengths, part.length].sort((a, b) => b - a),
      );
  }
}
