import type { Logger } from '@muster/config';
import { type Dict, isDict, isList, messageOf, repr, Tuple, tuple, type Value } from '@muster/values';

const MASK = '**********';
/** Hiding every `1` or `no` would leave nothing readable, so a shorter secret is hidden only where it stands alone. */
const SHORTEST_PART = 4;

/** Values that were stored encrypted. They are hidden wherever text leaves a job without having been asked for. */
export class Secrets {
  readonly #whole = new Set<string>();
  #parts: string[] = [];

  constructor(known: Iterable<string> = []) {
    this.add(known);
  }

  add(secrets: Iterable<string>): void {
    const parts = new Set(this.#parts);
    for (const secret of secrets) {
      if (secret.trim() === '') continue;
      this.#whole.add(secret);
      // A diff puts a sign before each line, and an error may show the text quoted.
      const lines = secret.split(/\r?\n/).map((line) => line.trim());
      for (const form of [secret.trim(), ...lines]) {
        if (form.length < SHORTEST_PART) continue;
        parts.add(form).add(repr(form).slice(1, -1)).add(JSON.stringify(form).slice(1, -1));
      }
    }
    this.#parts = [...parts].sort((a, b) => b.length - a.length);
  }

  list(): string[] {
    return [...this.#whole];
  }

  maskText(text: string): string {
    if (this.#whole.has(text)) return MASK;
    return this.#parts.reduce((masked, part) => masked.replaceAll(part, MASK), text);
  }

  /** Gives the same object if there was nothing to hide. */
  mask<T extends Value>(value: T): T {
    return this.#whole.size === 0 ? value : (this.#masked(value) as T);
  }

  /** A logger that hides them, those added later too. */
  guard(log: Logger): Logger {
    const maskField = (field: unknown): unknown => {
      if (field instanceof Error) return this.maskText(field.stack ?? messageOf(field));
      if (Array.isArray(field)) return field.map(maskField);
      return typeof field === 'string' ? this.maskText(field) : field;
    };
    const at =
      (level: keyof Logger) =>
      (first: string | object, message = ''): void => {
        if (typeof first === 'string') log[level](this.maskText(first));
        else
          log[level](
            Object.fromEntries(Object.entries(first).map(([key, field]) => [key, maskField(field)])),
            this.maskText(message),
          );
      };
    return {
      trace: at('trace'),
      debug: at('debug'),
      info: at('info'),
      warn: at('warn'),
      error: at('error'),
      fatal: at('fatal'),
    };
  }

  #masked(value: Value): Value {
    if (typeof value === 'string') return this.maskText(value);
    if (value instanceof Uint8Array) return this.#whole.has(Buffer.from(value).toString('latin1')) ? MASK : value;
    if (isList(value)) {
      const items = value.map((item) => this.#masked(item));
      if (items.every((item, index) => Object.is(item, value[index]))) return value;
      return value instanceof Tuple ? tuple(items) : items;
    }
    return isDict(value) ? this.#maskedDict(value) : value;
  }

  #maskedDict(value: Dict): Dict {
    const masked: Dict = new Map();
    let differs = false;
    for (const [key, member] of value) {
      let shownKey = this.#masked(key);
      // Two states whose names differ only in a secret must stay two.
      while (typeof shownKey === 'string' && masked.has(shownKey)) {
        shownKey = shownKey.includes(MASK) ? shownKey.replace(MASK, `${MASK}*`) : `${shownKey}*`;
      }
      const shown = this.#masked(member);
      differs ||= shownKey !== key || !Object.is(shown, member);
      masked.set(shownKey, shown);
    }
    return differs ? masked : value;
  }
}
