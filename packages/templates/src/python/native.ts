import { once } from '@muster/values';
import { fail } from '../errors.ts';
import type { Pending } from '../pending.ts';
import { type Datum, type Host, type Keywords, TemplateObject } from './datum.ts';

/** A filter, test, method or global. The value that it applies to is its first argument. */
export type Native<Result = Pending<Datum>> = (args: Datum[], keywords: Keywords, host: Host) => Result;
export type Natives<Result = Pending<Datum>> = Readonly<Record<string, Native<Result>>>;

export const NO_KEYWORDS: Keywords = new Map();

/** Matches arguments to `parameters`, written as `'text width? fill?'`. An optional one that is not given is left out. */
function binder(parameters: string): (args: Datum[], keywords: Keywords) => Datum[] {
  const read = once(() => {
    const words = parameters.split(' ').filter(Boolean);
    return { names: words.map((word) => word.replace('?', '')), required: words.filter((word) => !word.endsWith('?')) };
  });
  return (args, keywords) => {
    const { names, required } = read();
    if (args.length > names.length) fail(`too many arguments: the parameters are (${names.join(', ')})`);
    if (keywords.size === 0 && args.length >= required.length) return args;
    const bound = [...args];
    for (const [name, value] of keywords) {
      const index = names.indexOf(name);
      if (index < 0) fail(`unknown argument '${name}': the parameters are (${names.join(', ')})`);
      if (index < args.length) fail(`the argument '${name}' is given twice`);
      bound[index] = value;
    }
    const missing = required.find((_, index) => bound[index] === undefined);
    return missing === undefined ? bound : fail(`the argument '${missing}' is missing`);
  };
}

export function native<Result>(parameters: string, body: (...args: Datum[]) => Result): Native<Result> {
  const bind = binder(parameters);
  return (args, keywords) => body(...bind(args, keywords));
}

export function hosted<Result>(parameters: string, body: (host: Host, ...args: Datum[]) => Result): Native<Result> {
  const bind = binder(parameters);
  return (args, keywords, host) => body(host, ...bind(args, keywords));
}

export type Method<Self> = (self: Self, args: Datum[], keywords: Keywords, host: Host) => Datum;
export type Methods<Self> = Readonly<Record<string, Method<Self>>>;

export function method<Self>(parameters: string, body: (self: Self, ...args: Datum[]) => Datum): Method<Self> {
  const bind = binder(parameters);
  return (self, args, keywords) => body(self, ...bind(args, keywords));
}

/** Looks in a table without reaching what JavaScript objects inherit. */
export function entryOf<T>(table: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

export class NativeFunction extends TemplateObject {
  readonly typeName = 'function';

  constructor(
    private readonly name: string,
    private readonly body: Native,
  ) {
    super();
  }

  override repr(): string {
    return `<function ${this.name}>`;
  }

  override call(args: Datum[], keywords: Keywords, host: Host): Pending<Datum> {
    return this.body(args, keywords, host);
  }
}

export function boundMethod<Self>(methods: Methods<Self>, self: Self, name: string): Datum | undefined {
  const found = entryOf(methods, name);
  return found && new NativeFunction(name, (args, keywords, host) => found(self, args, keywords, host));
}
