import { readWord, Schema } from '@muster/values';

/** Forms and queries have only text. */
export function orText<T>({ traits }: Schema<T>): Schema<T> {
  return new Schema({
    ...traits,
    convert: (value) => traits.convert(typeof value === 'string' ? readWord(value) : value),
  });
}
