import { type Dict, dict, isDict, isList, repr, str, typeName, type Value } from '@muster/values';
import { INVERTIBLE_REQUISITES } from '../keywords.ts';
import { placeOf } from './errors.ts';

export interface Origin {
  readonly sls: string | undefined;
  readonly saltenv: string;
}

/** One ID. Each of its modules has a list that holds the function's name and a dictionary for each argument. */
export interface Declaration extends Origin {
  readonly id: string;
  readonly modules: Map<string, Value[]>;
}

/** Salt's high data: what the state files say, before any of it is applied to another's. */
export interface High {
  readonly declarations: Map<string, Declaration>;
  readonly extensions: Declaration[];
  readonly exclusions: Value[];
  /** Every file that was read. A requisite may name one that holds no state. */
  readonly files: Set<string>;
}

/** Salt checks the shape of only these, and trees rely on its leniency with the others. */
const STRICT_REQUISITES = ['require', 'watch', 'prereq', 'onchanges'];

export function emptyHigh(): High {
  return { declarations: new Map(), extensions: [], exclusions: [], files: new Set() };
}

function splitFunction(name: string): [module: string, functions: string[]] {
  const dot = name.indexOf('.');
  return dot < 0 ? [name, []] : [name.slice(0, dot), [name.slice(dot + 1)]];
}

export function readDeclaration(key: Value, body: Value, origin: Origin, problems: string[]): Declaration {
  const id = str(key);
  const declaration: Declaration = { ...origin, id, modules: new Map() };
  const report = (problem: string): number => problems.push(`The ID ${placeOf(declaration)} ${problem}`);
  if (typeof key !== 'string') report(`is a ${typeName(key)}, not text. Put it in quotes.`);
  const entries = typeof body === 'string' && body.includes('.') ? dict({ [body]: [] }) : body;
  if (!isDict(entries)) report('must hold a state, such as pkg.installed');
  // Within an ID, Salt runs the states written as `pkg: [installed]` before those written as `pkg.installed`.
  const isDotted = ([name]: [Value, Value]): number => Number(str(name).includes('.'));
  for (const [name, items] of isDict(entries) ? [...entries].sort((a, b) => isDotted(a) - isDotted(b)) : []) {
    if (str(name).startsWith('__')) continue;
    const [module, functions] = splitFunction(str(name));
    if (items === null)
      report(`has ${str(name)} with a colon but no arguments. Remove the colon, or write [] after it.`);
    else if (!isList(items)) report(`must give the arguments of ${str(name)} as a list, each after a dash`);
    else if (declaration.modules.has(module)) report(`has more than one state of the module ${module}`);
    else declaration.modules.set(module, [...items, ...functions]);
  }
  return declaration;
}

export function readExtensions(extensions: Value, origin: Origin, problems: string[]): Declaration[] {
  if (isDict(extensions)) return [...extensions].map(([id, body]) => readDeclaration(id, body, origin, problems));
  problems.push(`The extend in SLS '${origin.sls}' is not a dictionary`);
  return [];
}

function* targetProblems(kind: string, entries: readonly Value[]): Iterable<string> {
  for (const entry of entries) {
    const [module, target] = isDict(entry) ? ([...entry][0] ?? []) : ['id', entry];
    if (module === undefined || isDict(target) || isList(target)) {
      yield `has a ${kind} that does not name one state: ${repr(entry)}`;
    } else if (str(module).includes('.')) {
      yield `has ${str(module)} in its ${kind}, where only the module belongs: ${splitFunction(str(module))[0]}`;
    }
  }
}

function* argumentProblems(argument: Dict): Iterable<string> {
  const [key = '', value = null] = [...argument][0] ?? [];
  const name = str(key);
  const isStrict = STRICT_REQUISITES.includes(name);
  if ((isStrict || name === 'names') && !isList(value)) yield `must give its ${name} as a list`;
  if (isStrict && argument.size > 1) yield `has other keys beside its ${name}. Check the indentation.`;
  const isInverted = name.endsWith('_in') && INVERTIBLE_REQUISITES.includes(name.slice(0, -3));
  if ((isStrict || isInverted) && isList(value)) yield* targetProblems(name, value);
}

function* stateProblems(items: readonly Value[]): Iterable<string> {
  const functions = items.filter((item) => typeof item === 'string');
  if (functions.length === 0) yield 'names no function';
  if (functions.length > 1 || functions.some((name) => /\s/.test(name.trim()))) {
    yield `must name one function, not ${functions.map(repr).join(' and ')}. An argument needs a colon and a space.`;
  }
  for (const argument of items.filter(isDict)) yield* argumentProblems(argument);
}

/** A requisite that is written beside a state instead of among its arguments. Salt 3006 passes over these two. */
export function isStrayRequisite([module, items]: readonly [string, readonly Value[]]): boolean {
  return (module === 'require' || module === 'watch') && !items.some((item) => typeof item === 'string');
}

export function problemsOf({ declarations }: High): string[] {
  const problems: string[] = [];
  for (const declaration of declarations.values()) {
    for (const [module, items] of declaration.modules) {
      if (isStrayRequisite([module, items])) continue;
      for (const problem of stateProblems(items))
        problems.push(`The ${module} state ${placeOf(declaration)} ${problem}`);
    }
  }
  return problems;
}

function bodyOf({ modules, sls, saltenv }: Declaration): Dict {
  return new Map<Value, Value>([...modules, ['__sls__', sls ?? null], ['__env__', saltenv]]);
}

/** As `state.show_sls` prints it. */
export function highToDict({ declarations, extensions, exclusions }: High): Dict {
  const data: Dict = new Map([...declarations].map(([id, declaration]) => [id, bodyOf(declaration)]));
  const extended = extensions.map((extension): Dict => new Map([[extension.id, bodyOf(extension)]]));
  if (extended.length > 0) data.set('__extend__', extended);
  if (exclusions.length > 0) data.set('__exclude__', exclusions);
  return data;
}

/** The reverse, for `state.high`. */
export function highFromDict(data: Dict, saltenv: string, problems: string[]): High {
  const high = emptyHigh();
  const read = ([id, body]: [Value, Value]): Declaration => {
    const [sls, environment] = ['__sls__', '__env__'].map((key) => (isDict(body) && body.get(key)) || undefined);
    return readDeclaration(
      id,
      body,
      { sls: sls ? str(sls) : undefined, saltenv: str(environment ?? saltenv) },
      problems,
    );
  };
  for (const [key, body] of data) {
    if (key === '__exclude__' && isList(body)) high.exclusions.push(...body);
    if (key === '__extend__' && isList(body))
      high.extensions.push(...body.filter(isDict).flatMap((entry) => [...entry].map(read)));
    if (!str(key).startsWith('__')) high.declarations.set(str(key), read([key, body]));
  }
  return high;
}
