import { MusterError } from './errors.ts';
import { repr, str } from './repr.ts';
import { type Dict, isDict, isList, typeName, type Value, WholeFloat } from './value.ts';

export class SchemaError extends MusterError {
  /** `path` leads from the value that was read to the part of it that is wrong. */
  constructor(
    readonly problem: string,
    readonly path: readonly (string | number)[] = [],
  ) {
    super('INVALID_VALUE', path.length > 0 ? `${path.join('.')} ${problem}` : problem);
  }
}

export type Secrecy = 'secret' | 'unlisted';

/** `unused`: Salt does not read it either. `moot`: it cannot change the result. `unsupported`: it is refused. */
export type Gap = 'unused' | 'moot' | 'unsupported';

interface Traits<T> {
  /** Completes "must be ...". */
  readonly expects: string;
  /** Gives `undefined` for a value that does not fit. */
  readonly convert: (value: Value) => T | undefined;
  /** On the command line this takes the word as typed, not YAML's reading of it. With `scalars`, a list stays one. */
  readonly verbatim?: boolean | 'scalars';
  /** Stands in for a value that is absent or None. Without it the value is required. */
  readonly fallback?: { readonly value: T };
  /** What an argument means that is given but empty. See `readArgument` for one without it. */
  readonly empty?: { readonly value: T };
  /** Picks further values that count as absent. */
  readonly isBlank?: (value: Value) => boolean;
  /** Texts that are as empty as None is, when they come as an argument. */
  readonly emptyTexts?: readonly string[];
  readonly description?: string;
  /** Set for a parameter of Salt's that does nothing here. */
  readonly gap?: Gap;
  /** Events, listings and logs do not show it. What is `secret` is also hidden wherever else its text turns up. */
  readonly secrecy?: Secrecy;
}

const SHOWN_LENGTH = 60;

/** Declares a value once: its type, its conversion, its validation and its documentation. */
export class Schema<T> {
  constructor(readonly traits: Traits<T>) {}

  read(value: Value | undefined): T {
    const { convert, expects, fallback, isBlank, secrecy } = this.traits;
    if (fallback && (value === undefined || value === null || isBlank?.(value))) return fallback.value;
    if (value === undefined) throw new SchemaError('is required');
    const converted = convert(value);
    if (converted !== undefined) return converted;
    // Masking would not know a secret that is cut short, or that YAML has made the key of a dictionary.
    const whole = repr(value);
    const shown = secrecy === 'secret' || whole.includes('PRIVATE KEY') ? `this ${typeName(value)}` : whole;
    throw new SchemaError(
      `must be ${expects}, not ${shown.length > SHOWN_LENGTH ? `${shown.slice(0, SHOWN_LENGTH)}...` : shown}`,
    );
  }

  /** Reads a part of a larger value, so that an error names the part. */
  readAt(key: string | number, value: Value | undefined): T {
    try {
      return this.read(value);
    } catch (error) {
      throw error instanceof SchemaError ? new SchemaError(error.problem, [key, ...error.path]) : error;
    }
  }

  optional(): Schema<T | undefined> {
    return new Schema<T | undefined>({ ...this.traits, fallback: { value: undefined }, empty: undefined });
  }

  default(value: T): Schema<T> {
    return new Schema({ ...this.traits, fallback: { value } });
  }

  /** Says what an empty argument means. It follows `optional`, for which an empty one is an absent one. */
  ifEmpty(value: T): Schema<T> {
    return new Schema({ ...this.traits, empty: { value } });
  }

  /** A default that an empty argument gets too, as where Salt's own default is None. */
  defaultIfEmpty(value: T): Schema<T> {
    return this.default(value).ifEmpty(value);
  }

  about(description: string): Schema<T> {
    return new Schema({ ...this.traits, description });
  }

  /** For a password or a key. */
  secret(): Schema<T> {
    return new Schema({ ...this.traits, secrecy: 'secret' });
  }

  /** For bulk that may hold secrets, such as the contents of a file. */
  unlisted(): Schema<T> {
    return new Schema({ ...this.traits, secrecy: 'unlisted' });
  }

  /** Narrows or converts further. `refine` gives `undefined` for a value that does not fit. */
  refined<U>(expects: string, refine: (value: T) => U | undefined): Schema<U> {
    const { convert, verbatim, description, secrecy } = this.traits;
    const convertFurther = (value: Value): U | undefined => {
      const converted = convert(value);
      return converted === undefined ? undefined : refine(converted);
    };
    return new Schema({ expects, convert: convertFurther, verbatim, description, secrecy });
  }
}

export type Infer<S> = S extends Schema<infer T> ? T : never;
export type Fields = Record<string, Schema<unknown>>;
export type InferFields<F extends Fields> = { [K in keyof F]: Infer<F[K]> };

/** A field that may be absent need not be written. */
export type InferRecord<F extends Fields> = {
  [K in keyof F as undefined extends Infer<F[K]> ? never : K]: Infer<F[K]>;
} & { [K in keyof F as undefined extends Infer<F[K]> ? K : never]?: Infer<F[K]> };

function schema<T>(expects: string, convert: (value: Value) => T | undefined): Schema<T> {
  return new Schema({ expects, convert });
}

const number = schema('a number', (value) => {
  if (value instanceof WholeFloat) return value.value;
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
});

export const t = {
  custom: schema,
  any: schema<Value>('any value', (value) => value),
  string: schema('text', (value) => (typeof value === 'string' ? value : undefined)),
  /** Text that people type: a number or boolean counts as its spelling. */
  text: new Schema<string>({
    expects: 'text',
    verbatim: true,
    convert: (value) => (value === null || isDict(value) || isList(value) ? undefined : str(value)),
  }),
  boolean: schema('True or False', (value) => (typeof value === 'boolean' ? value : undefined)).ifEmpty(false),
  number,
  int: number.refined('a whole number', (value) => (Number.isSafeInteger(value) ? value : undefined)),
  bytes: schema('bytes', (value) => (value instanceof Uint8Array ? value : undefined)),
  dict: schema<Dict>('a dictionary', (value) => (isDict(value) ? value : undefined)),

  oneOf: <const T extends string>(choices: readonly T[]): Schema<T> =>
    schema(`one of ${choices.join(', ')}`, (value) => choices.find((choice) => choice === value)),

  list: <T>(item: Schema<T>): Schema<T[]> =>
    schema('a list', (value) => (isList(value) ? value.map((member, index) => item.readAt(index, member)) : undefined)),

  /** A dictionary with known keys. Other keys are ignored, so that a later release can add some. */
  record: <F extends Fields>(fields: F): Schema<InferRecord<F>> => {
    const entries = Object.entries(fields);
    return schema('a dictionary', (value) => {
      if (!isDict(value)) return undefined;
      const result: Record<string, unknown> = {};
      for (const [key, field] of entries) result[key] = field.readAt(key, value.get(key));
      return result as InferRecord<F>;
    });
  },
};
