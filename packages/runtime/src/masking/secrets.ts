// Secrets are masked in two ways. Schemas mark the arguments and returns that are secret, and `calls.ts` hides those by
// their place in a call. Each job also collects the secret texts that it meets, in the class below, so that they are
// hidden wherever they turn up again.
import type { Logger } from '@muster/config';
import { SecretTexts, SHORTEST_PART } from '@muster/host';
import { isDict, isList, messageOf, str, type Value } from '@muster/values';
import { withEntries, withItems } from './values.ts';

/** Readers of state results look these up, so a secret such as `start` must not change them. */
const RESULT_KEYS: ReadonlySet<Value> = new Set(
  'changes comment duration name pchanges result start_time __id__ __run_num__ __sls__'.split(' '),
);

/**
 * What one job must not spread. There are two kinds. Decrypted values are hidden wherever text leaves the job without
 * having been asked for, state results included. Withheld ones, such as secret arguments and the diffs of private files,
 * stay in the return for whoever started the job, and are hidden in what others can see: events, listings and logs.
 */
export class Secrets {
  readonly #decrypted = new SecretTexts();
  /** Of both kinds. */
  readonly #all = new SecretTexts();
  /** Values that others see in another form, wherever they stand whole. */
  readonly #standIns = new Map<Value, Value>();

  constructor(decrypted: Iterable<string> = []) {
    this.add(decrypted);
  }

  add(decrypted: Iterable<string>): void {
    for (const text of decrypted) {
      this.#decrypted.add(text);
      this.#all.add(text);
    }
  }

  /** The decrypted values. */
  list(): string[] {
    return [...this.#decrypted.whole];
  }

  /** Hides these texts from others, also inside longer ones. */
  withhold(texts: Iterable<string>): void {
    for (const text of texts) this.#all.add(text);
  }

  /** Has others see `shown` wherever `whole` stands. Gives `whole`. */
  showAs<T extends Value>(whole: T, shown: Value): T {
    if (Object.is(whole, shown) || whole === null || typeof whole === 'boolean') return whole;
    this.#standIns.set(whole, shown);
    // Its texts are noted one by one too, since a dictionary or a list may be copied on its way out.
    if ((isDict(whole) && isDict(shown)) || (isList(whole) && isList(shown))) {
      const shownMembers = [...shown.values()];
      [...whole.values()].forEach((member, index) => {
        if (typeof member !== 'number') this.showAs(member, shownMembers[index] ?? null);
      });
    }
    return whole;
  }

  maskText(text: string): string {
    return this.#decrypted.mask(text);
  }

  /** Hides the decrypted values. Gives the same object if there was nothing to hide. */
  mask<T extends Value>(value: T): T {
    return this.#decrypted.whole.size === 0 ? value : (this.#withoutDecrypted(value) as T);
  }

  /** The value as anyone but the job's starter may see it. Gives the same object if there was nothing to hide. */
  shared<T extends Value>(value: T): T {
    return this.#all.whole.size + this.#standIns.size === 0 ? value : (this.#withoutAny(value) as T);
  }

  /** How much of a text that will go on can be masked and shown already, in whole lines. */
  settledLength(text: string): number {
    return this.#all.settledLength(text);
  }

  /** The secret texts that occur in a value, for a process that is handed the value and must hide them too. */
  foundIn(value: Value): string[] {
    const found = new Set<string>();
    this.#withoutAny(value, (text) => found.add(text));
    return [...found];
  }

  /** A logger that hides both kinds, those added later too. */
  guard(log: Logger): Logger {
    const maskField = (field: unknown): unknown => {
      if (field instanceof Error) return this.shared(field.stack ?? messageOf(field));
      if (Array.isArray(field)) return field.map(maskField);
      return typeof field === 'string' ? this.shared(field) : field;
    };
    const at =
      (level: keyof Logger) =>
      (first: string | object, message = ''): void => {
        if (typeof first === 'string') log[level](this.shared(first));
        else
          log[level](
            Object.fromEntries(Object.entries(first).map(([key, field]) => [key, maskField(field)])),
            this.shared(message),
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

  #withoutDecrypted(value: Value): Value {
    const masked = maskWith(this.#decrypted, value, (inner) => this.#withoutDecrypted(inner));
    // A private file's diff is still one after a decrypted value in it has been hidden.
    const standIn = Object.is(masked, value) ? undefined : this.#standIns.get(value);
    if (standIn !== undefined) this.#standIns.set(masked, standIn);
    return masked;
  }

  #withoutAny(whole: Value, onFind?: (text: string) => void): Value {
    const value = this.#standIns.has(whole) ? (this.#standIns.get(whole) ?? null) : whole;
    if (typeof whole === 'string' && value !== whole) onFind?.(whole);
    const digits = typeof value === 'number' || typeof value === 'bigint' ? str(value) : '';
    if (digits.length >= SHORTEST_PART && this.#all.whole.has(digits)) return this.#all.mask(digits, onFind);
    return maskWith(this.#all, value, (inner) => this.#withoutAny(inner, onFind), onFind);
  }
}

/** One level of a value. `descend` takes the levels below. */
function maskWith(
  texts: SecretTexts,
  value: Value,
  descend: (inner: Value) => Value,
  onFind?: (text: string) => void,
): Value {
  if (typeof value === 'string') return texts.mask(value, onFind);
  if (value instanceof Uint8Array) {
    const text = Buffer.from(value).toString('latin1');
    return texts.whole.has(text) ? texts.mask(text, onFind) : value;
  }
  if (isList(value)) return withItems(value, descend);
  if (!isDict(value)) return value;
  const isStateResult = value.has('__run_num__');
  return withEntries(value, (key, member) => {
    if (!isStateResult || !RESULT_KEYS.has(key)) return [descend(key), descend(member)];
    return [key, typeof member === 'number' ? member : descend(member)];
  });
}
