import { isList, Schema, str, t, type Value } from '@muster/values';
import { count, flag } from '../parameters.ts';

/** One text or several. Unlike `textList`, it gives a comma no meaning. */
export const texts: Schema<string[]> = t.custom('text, or a list of texts', (value) =>
  (isList(value) ? value : [value]).map((item) =>
    item instanceof Uint8Array ? Buffer.from(item).toString() : str(item),
  ),
);

class Blankable<T> extends Schema<T | undefined> {
  override read(value: Value | undefined): T | undefined {
    return value === '' || value === false ? undefined : super.read(value);
  }

  override about(description: string): Schema<T | undefined> {
    return new Blankable({ ...this.traits, description });
  }
}

/** Optional, and also left out by False or an empty string, which is how templates often say so. */
export function blankable<T>(schema: Schema<T>): Schema<T | undefined> {
  return new Blankable(schema.optional().traits);
}

export const optionalText = blankable(t.text);

export const showChanges = flag.default(true).about('With False, the result does not show what the file holds.');

/** What to add to a file's name for a backup, or False for none. */
export const backupSuffix: Schema<string> = t
  .custom('the end of a file name, or False', (value) => {
    if (typeof value === 'boolean') return value ? '.bak' : '';
    return str(value).includes('/') ? undefined : str(value);
  })
  .default('.bak')
  .about("What to add to the file's name for a copy of it as it was. False makes none.");

export const trimOutput: Schema<number | undefined> = blankable(
  t.custom('True, False or a number', (value) => (value === true ? 100 : count.traits.convert(value))),
).about('Returns no more names than this, or with True, than 100.');
