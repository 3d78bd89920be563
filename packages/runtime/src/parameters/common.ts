import {
  equals,
  isList,
  isSwitchedOn,
  type Plain,
  Schema,
  SchemaError,
  spelledTruth,
  str,
  t,
  toValue,
  type Value,
} from '@muster/values';

export { spelledTruth };

function flagOf(convert: (value: Value) => boolean | undefined): Schema<boolean> {
  // A template writes a missing value as None, which YAML reads as text.
  return new Schema({ expects: 'True or False', convert, empty: { value: false }, emptyTexts: ['None', ''] });
}

/** True by Python's rule, as Salt reads most flags, except that text such as 'False' or 'no' is false. */
export const flag: Schema<boolean> = flagOf(isSwitchedOn);

/** For a flag that Salt compares with True and False, and so does not act on when it is anything else. */
export const strictFlag: Schema<boolean> = flagOf(spelledTruth);

/** Salt takes the text None for true, and trees that rely on it here get only a folder that their file needs. */
export const makedirs: Schema<boolean> = new Schema<boolean>({
  ...flag.default(false).about('Creates missing parent directories.').traits,
  convert: (value) => value === 'None' || flag.read(value),
  emptyTexts: [],
});

/** A number of seconds. Templates often give one as text. */
export const seconds: Schema<number> = t.custom('a number of seconds', (value) => {
  const text = str(value);
  return /^\d+(\.\d*)?(e-?\d+)?$|^\.\d+$/.test(text) ? Number(text) : undefined;
});

/** Templates often give one as text, too. */
export const count: Schema<number> = t.custom('a whole number, 0 or more', (value) =>
  /^\d{1,15}(\.0)?$/.test(str(value)) ? Number(str(value)) : undefined,
);

export const delimiter: Schema<string> = t.text
  .refined('text that is not empty', (text) => text || undefined)
  .default(':')
  .about('Separates the levels of a nested key.');

/** A list, or its items separated by commas. */
export const textList: Schema<string[]> = new Schema({
  expects: 'a list, or items separated by commas',
  verbatim: 'scalars',
  convert: (value) =>
    isList(value)
      ? value.map((item) => str(item))
      : str(value)
          .split(',')
          .map((item) => item.trim()),
});

/** Any value, with a default. An explicit None stays None, which matters for `default=None`. */
export function anyValue(fallback: Value, description: string): Schema<Value> {
  return t.any.default(fallback).ifEmpty(null).about(description);
}

/** Optional, and also left out by False, an empty string or an empty list, which is how templates often say so. */
export function blankable<T>(schema: Schema<T>): Schema<T | undefined> {
  const isBlank = (value: Value): boolean => value === '' || value === false || (isList(value) && value.length === 0);
  return new Schema({ ...schema.optional().traits, isBlank });
}

/** Text as it was typed, or False. */
export function orFalse(text: Schema<string>): Schema<string | false> {
  const { expects, convert } = text.traits;
  return new Schema<string | false>({
    expects: `${expects}, or False`,
    verbatim: true,
    convert: (value) => (str(value) === 'False' ? false : convert(value)),
  });
}

/** A parameter that Salt has and does not read. */
export const unused: Schema<Value | undefined> = new Schema({ ...t.any.optional().traits, gap: 'unused' });

/** A parameter that Salt reads, but that cannot change what is done or reported here, for the given reason. */
export function moot(reason: string): Schema<Value | undefined> {
  return new Schema({ ...t.any.optional().traits, gap: 'moot', description: reason });
}

export const windowsOnly: Schema<Value | undefined> = moot('It is for Windows.');

/** A parameter of Salt's that is not built. Any value but `usual`, which is what is done anyway, stops the call. */
export function unsupported(usual: Plain = null, advice?: string): Schema<Value> {
  const value = toValue(usual);
  const isUsual = (given: Value): boolean =>
    typeof value === 'boolean' ? flag.read(given) === value : equals(given, value) || str(given) === str(value);
  const convert = (given: Value): Value => {
    if (isUsual(given)) return value;
    throw new SchemaError(`is not supported, so nothing was done${advice ? `. ${advice}` : ''}`);
  };
  return new Schema({ expects: 'left out', convert, fallback: { value }, gap: 'unsupported', description: advice });
}

/** The same schema under several names, which blanks separate. No code reads them, so they have no types. */
export function each(names: string, schema: Schema<unknown>): Record<never, never> {
  return Object.fromEntries(
    names
      .trim()
      .split(/\s+/)
      .map((name) => [name, schema]),
  );
}

/** For a function that in Salt hands its other keywords to the command that it runs. Its own parameters follow these. */
export const commandKeywords: Record<never, never> = {
  ...each('password', windowsOnly.secret()),
  ...each('encoded_cmd windows_codepage', windowsOnly),
  output_loglevel: t.text.optional().about("With quiet, the tool's commands are not logged."),
  ...each('use_vt ignore_retcode', moot("It changes only what Salt logs of the tool's run.")),
  ...each('cwd stdin runas group shell env template umask output_encoding timeout prepend_path', unsupported()),
  ...each('success_retcodes success_stdout success_stderr pillarenv', unsupported()),
  ...each('pillar', unsupported().secret()),
  ...each('python_shell clean_env redirect_stderr bg stdin_raw_newlines hide_output', unsupported(false)),
  ...each('rstrip reset_system_locale', unsupported(true)),
};

export const hashType: Schema<string> = t.oneOf(['md5', 'sha1', 'sha224', 'sha256', 'sha384', 'sha512']);

/** A list, or a single item. Commas are part of the item. */
export const oneOrMore: Schema<string[]> = new Schema({
  expects: 'text or a list of texts',
  verbatim: 'scalars',
  convert: (value) => (isList(value) ? value : [value]).map((item) => str(item)),
});

export const proxyArgument: Schema<string | undefined> = t.text
  .optional()
  .about("host:port or a URL, in place of the minion's proxy.");
