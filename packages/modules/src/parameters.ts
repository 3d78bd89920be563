import { isList, Schema, str, t, type Value } from '@muster/values';

/** True or False, in the spellings that state trees use for them. */
export const flag: Schema<boolean> = t.custom('True or False', (value) => {
  const word = str(value).toLowerCase();
  if (['true', 'yes', 'on', '1'].includes(word)) return true;
  return ['false', 'no', 'off', '0', ''].includes(word) ? false : undefined;
});

/** A number of seconds. Templates often give one as text. */
export const seconds: Schema<number> = t.custom('a number of seconds', (value) => {
  const text = str(value);
  return /^\d+(\.\d*)?(e-?\d+)?$|^\.\d+$/.test(text) ? Number(text) : undefined;
});

export const count: Schema<number> = t.int.refined('a whole number, 0 or more', (n) => (n >= 0 ? n : undefined));

export const delimiter: Schema<string> = t.text
  .refined('text that is not empty', (text) => text || undefined)
  .default(':')
  .about('Separates the levels of a nested key.');

/** A list, or its items separated by commas. */
export const textList: Schema<string[]> = t.custom('a list, or items separated by commas', (value) =>
  isList(value)
    ? value.map((item) => str(item))
    : str(value)
        .split(',')
        .map((item) => item.trim()),
);

class AnyValue extends Schema<Value> {
  override read(value: Value | undefined): Value {
    return value === null ? null : super.read(value);
  }
}

/** Any value, with a default. An explicit None stays None, which matters for `default=None`. */
export function anyValue(fallback: Value, description: string): Schema<Value> {
  return new AnyValue({ ...t.any.traits, fallback: { value: fallback }, description });
}

/** A parameter of Salt's that has no effect here, kept so that those after it keep their positions. */
export const unused: Schema<Value | undefined> = t.any.optional().about('Accepted for compatibility; has no effect.');

export const hashType: Schema<string> = t.oneOf(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']);

/** A list, or a single item. Commas are part of the item. */
export const oneOrMore: Schema<string[]> = t.custom('text or a list of texts', (value) =>
  (isList(value) ? value : [value]).map((item) => str(item)),
);

export const proxyArgument: Schema<string | undefined> = t.text
  .optional()
  .about("host:port or a URL, in place of the minion's proxy.");
