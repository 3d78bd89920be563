import { compareText, type Dict, float, isDict, isList, str, type Value, WholeFloat } from '@muster/values';
import { type Declaration, type High, isStrayRequisite, type Origin } from './high.ts';

/** One call of a state function: Salt's low chunk. */
export interface Chunk extends Origin {
  readonly id: string;
  readonly module: string;
  readonly fun: string;
  readonly name: Value;
  /** Everything but the name. Its values may be shared with other chunks, so they are replaced and never changed. */
  readonly args: Map<string, Value>;
  /** Its place among `names`, from 1. */
  readonly position?: number;
  /** The requisites that stand beside it under its ID, where they have no effect. */
  readonly strays?: readonly string[];
}

const GAP_AFTER_NUMBERED = 100;
const GAP_BEFORE_LAST = 1_000_000;
const POSITIONS_PER_ORDER = 10_000;

function argumentsOf(items: readonly Value[]): Map<string, Value> {
  const args = new Map<string, Value>();
  for (const item of items) if (isDict(item)) for (const [key, value] of item) args.set(str(key), value);
  return args;
}

function* chunksOfState(declaration: Declaration, module: string, items: readonly Value[]): Iterable<Chunk> {
  if (isStrayRequisite([module, items])) return;
  const { id, sls, saltenv, modules } = declaration;
  const strays = [...modules].filter(isStrayRequisite).map(([kind]) => kind);
  const fun = items.find((item) => typeof item === 'string') ?? '';
  const args = argumentsOf(items);
  const [name, names] = [args.get('name'), args.get('names')];
  for (const reserved of ['name', 'names', 'state', 'fun']) args.delete(reserved);
  const common = { id, sls, saltenv, module, fun, strays };
  if (!isList(names) || names.length === 0) {
    yield { ...common, name: typeof name === 'string' ? name : id, args };
    return;
  }
  const seen = new Set<string>();
  for (const entry of names) {
    const [each = '', own] = isDict(entry) ? ([...entry][0] ?? []) : [entry];
    if (seen.has(str(each))) continue;
    seen.add(str(each));
    const merged = new Map([...args, ...argumentsOf(isList(own) ? own : [own ?? null])]);
    const renamed = merged.get('name');
    merged.delete('name');
    yield { ...common, name: renamed ?? each, args: merged, position: seen.size };
  }
}

/** In the order of their declarations. */
export function chunksOf({ declarations }: High): Chunk[] {
  return [...declarations.values()].flatMap((declaration) =>
    [...declaration.modules].flatMap(([module, items]) => [...chunksOfState(declaration, module, items)]),
  );
}

function orderOf({ args, position }: Chunk, unordered: number): number {
  const given = args.get('order');
  const last = unordered + GAP_BEFORE_LAST;
  const word = given === 'first' ? 0 : given === 'last' ? last : unordered;
  const number = given instanceof WholeFloat ? given.value : typeof given === 'number' ? given : word;
  const order = number + (position ?? 0) / POSITIONS_PER_ORDER;
  return order < 0 ? last + order : order;
}

/** Gives each chunk a numeric `order`, and sorts by it. */
export function sortChunks(chunks: readonly Chunk[]): Chunk[] {
  let unordered = 1;
  for (const { args } of chunks) {
    const order = args.get('order');
    if (typeof order === 'number' && Number.isInteger(order) && order >= unordered)
      unordered = order + GAP_AFTER_NUMBERED;
  }
  const ranked = chunks.map((chunk) => {
    const order = orderOf(chunk, unordered);
    chunk.args.set('order', chunk.position === undefined ? order : float(order));
    return { chunk, order, tie: chunk.module + str(chunk.name) + chunk.fun };
  });
  return ranked.sort((a, b) => a.order - b.order || compareText(a.tie, b.tie)).map(({ chunk }) => chunk);
}

/** As `state.show_low_sls` prints it. */
export function lowOf({ module, name, sls, saltenv, id, args, fun }: Chunk): Dict {
  return new Map<Value, Value>([
    ['state', module],
    ['name', name],
    ['__sls__', sls ?? null],
    ['__env__', saltenv],
    ['__id__', id],
    ...args,
    ['fun', fun],
  ]);
}

/** The key of its result. */
export function tagOf({ module, id, name, fun }: Pick<Chunk, 'module' | 'id' | 'name' | 'fun'>): string {
  return [module, id, str(name), fun].join('_|-');
}
