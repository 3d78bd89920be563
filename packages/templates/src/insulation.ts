import { randomInt } from 'node:crypto';
import { isDict, isList, parseYaml, str, type Value } from '@muster/values';

/** Text that means the same wherever it stands in YAML, and that cannot end the scalar it is in. */
const HARMLESS = /^(?!\.\.\.)(?:[\w./][\w./@+-]*|-\d[\d.]*)?$/;
const INDEX_DIGITS = 7;

function randomDigits(): string {
  return `9${Array.from({ length: 3 }, () => randomInt(100_000_000, 1_000_000_000)).join('')}`;
}

function unindented(text: string): string {
  return text.trim().replace(/^[ \t]+/gm, '');
}

/**
 * Keeps what a template prints from becoming YAML structure. The parser sees a stand-in, and the value is put back
 * afterwards. A stand-in is a huge number, so that the parsed value also tells whether it stood alone and unquoted.
 */
export class Insulation {
  readonly #prefix = randomDigits();
  readonly #mark = `\uE000${randomDigits()}`;
  readonly #standIn = new RegExp(`${this.#prefix}(\\d{${INDEX_DIGITS}})`, 'g');
  readonly #held: { text: string; value: () => Value }[] = [];
  readonly #composed = new Set<string>();

  /** For what a macro or a block has rendered. That is the author's own text, with its values insulated already. */
  composed(text: string): string {
    if (HARMLESS.test(text)) return text;
    this.#composed.add(unindented(text + this.#mark));
    return text + this.#mark;
  }

  /** `structure` gives the list or dictionary that was printed, if it was one. */
  printed(text: string, structure: (() => Value) | 'serialized' | undefined): string {
    if (HARMLESS.test(text)) return text;
    const bare = text.replaceAll(this.#mark, '');
    if (this.#composed.has(unindented(text))) return bare;
    const value = structure === 'serialized' ? () => parseYaml(bare) : (structure ?? (() => this.#text(bare)));
    return this.#prefix + String(this.#held.push({ text: bare, value }) - 1).padStart(INDEX_DIGITS, '0');
  }

  #text(text: string): string {
    return text
      .replaceAll(this.#mark, '')
      .replace(this.#standIn, (_, index: string) => this.#text(this.#held[Number(index)]?.text ?? ''));
  }

  /** For a place where only text belongs, such as a name. */
  restoreText(value: Value): string {
    return this.#text(str(value));
  }

  restore(value: Value): Value {
    if (isList(value)) return value.map((item) => this.restore(item));
    if (isDict(value))
      return new Map(
        [...value].map(([key, member]) => [
          typeof key === 'bigint' ? this.restoreText(key) : this.restore(key),
          this.restore(member),
        ]),
      );
    if ((typeof value !== 'string' && typeof value !== 'bigint') || !String(value).includes(this.#prefix)) return value;
    const digits = String(value);
    const isAlone =
      typeof value === 'bigint' &&
      digits.startsWith(this.#prefix) &&
      digits.length === this.#prefix.length + INDEX_DIGITS;
    return isAlone ? (this.#held[Number(digits.slice(-INDEX_DIGITS))]?.value() ?? null) : this.#text(digits);
  }
}
