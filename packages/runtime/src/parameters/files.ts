import { encodingName, isList, Schema, SchemaError, str, t, type Value } from '@muster/values';
import { blankable, count, each, flag, moot, unsupported } from './common.ts';

/** One text or several. Unlike `textList`, it gives a comma no meaning. */
export const texts: Schema<string[]> = new Schema({
  expects: 'text, or a list of texts',
  verbatim: 'scalars',
  convert: (value) =>
    (isList(value) ? value : [value]).map((item) =>
      item instanceof Uint8Array ? Buffer.from(item).toString() : str(item),
    ),
});

/** Any value, but a word such as 007 on a command line stays as it was typed. */
export const typedValue: Schema<Value> = new Schema({ ...t.any.traits, verbatim: 'scalars' });

class NeverEmpty<T> extends Schema<T> {
  override read(value: Value | undefined): T {
    if (value === null) throw new SchemaError('is empty. Give it a value, or leave it out');
    return super.read(value);
  }
}

/** For a default that does much, such as no limit: missing data must not stand for it. This goes around the finished schema. */
export function neverEmpty<T>(schema: Schema<T>, emptyTexts: readonly string[] = []): Schema<T> {
  return new NeverEmpty({ ...schema.traits, emptyTexts });
}

export const optionalText = blankable(t.text);

export const encoding = blankable(encodingName).about('As Python names it. By default, UTF-8.');

export const coding = {
  encoding,
  encoding_errors: t
    .oneOf(['strict', 'ignore', 'replace', 'xmlcharrefreplace', 'backslashreplace'])
    .defaultIfEmpty('strict')
    .about('What to do with a character that the encoding lacks. With strict, fail.'),
};

export const verifySsl = flag.defaultIfEmpty(true).about("Checks the server's certificate.");

export const signatures = {
  ...each(
    'signature source_hash_sig signed_by_any signed_by_all',
    unsupported(false, 'It fails rather than skip the check.'),
  ),
  ...each('keyring gnupghome sig_backend', moot('It matters only with a signature.')),
};

/** With these, Salt's functions return another shape, which only its own states read. */
export const leniency = each(
  'ignore_ordering ignore_whitespace ignore_comment_characters',
  unsupported(false, 'The state file.managed takes it.'),
);

export const bufferSize = moot('It sets only how much Salt reads at a time.');

export const showChanges = flag.default(true).about('With False, the result does not show what the file holds.');

/** What to add to a file's name for a backup, or False for none. */
export const backupSuffix: Schema<string> = t
  .custom('the end of a file name, or False', (value) => {
    if (typeof value === 'boolean') return value ? '.bak' : '';
    return str(value).includes('/') ? undefined : str(value);
  })
  .default('.bak')
  .ifEmpty('')
  .about("What to add to the file's name for a copy of it as it was. False makes none.");

export const trimOutput: Schema<number | undefined> = blankable(
  t.custom('True, False or a number', (value) => (value === true ? 100 : count.traits.convert(value))),
).about('Returns no more names than this, or with True, than 100.');
