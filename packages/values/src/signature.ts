import { MusterError } from './errors.ts';
import { repr, str } from './repr.ts';
import { type Fields, type InferFields, type Schema, SchemaError } from './schema.ts';
import { type Dict, isDict, isList, isTruthy, type Plain, toValue, type Value } from './value.ts';

export interface CallArguments {
  readonly args: readonly Value[];
  readonly kwargs: ReadonlyMap<string, Value>;
  /** The same arguments as they were typed, when the call comes from a command line. */
  readonly typed?: { readonly args: readonly string[]; readonly kwargs: ReadonlyMap<string, string> };
}

/** What a function or runner takes, in Python's terms: `(params, *rest, options, **keywords)`. */
export interface Signature<P extends Fields = Fields, O extends Fields = Fields, R = unknown> {
  /** Given by position, in this order, or by name. */
  readonly params?: P;
  /** Further positional arguments. */
  readonly rest?: Schema<R>;
  /** Given by name only. */
  readonly options?: O;
  /** Whether any other keyword is accepted. */
  readonly keywords?: boolean;
}

/** The arguments that no parameter names. */
export interface Remainder {
  keywords: Dict;
  /** The words for `rest` and `keywords`, when the call comes from a command line. */
  typed?: CallArguments['typed'];
}

export type BoundArguments<P extends Fields, O extends Fields, R> = InferFields<P> &
  InferFields<O> &
  Remainder & { rest: R[] };

export class ArgumentError extends MusterError {
  constructor(message: string) {
    super('INVALID_ARGUMENTS', message);
  }
}

/**
 * A template writes an empty argument where its data is missing. That is never taken for a default that does something,
 * such as `replace: True` or `user: root`: the schema says what it means, or else the call stops.
 */
function readEmpty<T>(name: string, schema: Schema<T>): T {
  const { empty, fallback } = schema.traits;
  if (empty) return empty.value;
  const usual = toValue((fallback?.value ?? null) as Plain);
  if (!isTruthy(usual)) return schema.readAt(name, null);
  throw new SchemaError(`is empty. Give it a value, or leave it out for ${repr(usual)}`, [name]);
}

/** Whether YAML has made a number or a boolean of a word, which may then be spelled otherwise: `16:10`, `007`, `yes`. */
function isMangledScalar(value: Value | undefined): boolean {
  return value !== undefined && value !== null && typeof value !== 'string' && !isList(value) && !isDict(value);
}

/** For keywords that go on to `fields` as data. Those that are text there are given as they were typed. */
export function keywordsAsTyped({ keywords, typed }: Remainder, fields: Fields = {}): Dict {
  return new Map(
    [...keywords].map(([name, value]) => {
      const word = typed?.kwargs.get(str(name));
      const isText = Object.hasOwn(fields, str(name)) && fields[str(name)]?.traits.verbatim;
      return [name, word !== undefined && isText && isMangledScalar(value) ? word : value];
    }),
  );
}

/** Converts one argument. `word` is what was typed for it, if it comes from a command line. */
export function readArgument<T>(name: string, schema: Schema<T>, value: Value | undefined, word?: string): T {
  const { verbatim, fallback, emptyTexts } = schema.traits;
  try {
    // `runas=None` means no user, but the None in `file.append motd None` is a word like any other.
    const isEmpty =
      typeof value === 'string'
        ? emptyTexts?.includes(value)
        : value === null && (fallback !== undefined || verbatim !== true || word === undefined);
    if (isEmpty) return readEmpty(name, schema);
    // A reading that is text has only lost its quotes.
    const takesWord = verbatim === 'scalars' ? isMangledScalar(value) : verbatim && typeof value !== 'string';
    return schema.readAt(name, takesWord ? (word ?? value) : value);
  } catch (error) {
    throw error instanceof SchemaError ? new ArgumentError(`argument ${error.message}`) : error;
  }
}

/** Matches arguments to parameters as Python would, and converts each by its schema. */
export function bindArguments<P extends Fields, O extends Fields, R>(
  { params, rest, options, keywords }: Signature<P, O, R>,
  { args, kwargs, typed }: CallArguments,
): BoundArguments<P, O, R> {
  const positional = Object.entries(params ?? {});
  if (!rest && args.length > positional.length) {
    throw new ArgumentError(`takes at most ${positional.length} positional arguments, but ${args.length} were given`);
  }
  const isNamed = (name: string): boolean => Object.hasOwn(params ?? {}, name) || Object.hasOwn(options ?? {}, name);
  const others: Dict = new Map([...kwargs].filter(([name]) => !isNamed(name)));
  if (!keywords && others.size > 0) throw new ArgumentError(`does not take ${[...others.keys()].join(', ')}`);

  const byName = (name: string, schema: Schema<unknown>): unknown =>
    readArgument(name, schema, kwargs.get(name), typed?.kwargs.get(name));
  const bound: Record<string, unknown> = { rest: [], keywords: others };
  if (typed && keywords) {
    const words = [...typed.kwargs].filter(([name]) => others.has(name));
    bound.typed = { args: typed.args.slice(positional.length), kwargs: new Map(words) };
  }
  positional.forEach(([name, schema], index) => {
    if (index < args.length && kwargs.has(name)) throw new ArgumentError(`argument ${name} was given twice`);
    bound[name] =
      index < args.length ? readArgument(name, schema, args[index], typed?.args[index]) : byName(name, schema);
  });
  for (const [name, schema] of Object.entries(options ?? {})) bound[name] = byName(name, schema);
  if (rest) {
    bound.rest = args.slice(positional.length).map((value, offset) => {
      const index = positional.length + offset;
      return readArgument(String(index + 1), rest, value, typed?.args[index]);
    });
  }
  return bound as BoundArguments<P, O, R>;
}
