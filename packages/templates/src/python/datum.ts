// Templates that were written for Salt call Python's methods and rely on its operators, formatting and equality. This
// folder gives those to Muster's values. This file defines a datum, which is anything that a template can hold: a plain
// value, or an object that exists only during a render, such as a macro or an undefined value. A template can reach
// only the attributes that these objects give out, never a JavaScript property.
import { isTruthy, Tuple, typeName, type Value, type WholeFloat } from '@muster/values';
import type { TemplateContext, TemplateFunctions } from '../context.ts';
import { Fault, fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import type { Pending } from '../pending.ts';
import { lengthOf } from './text.ts';

/** What a template can hold: a `Value`, or one of the objects that exist only while it renders. */
export type Datum =
  null | boolean | number | bigint | string | WholeFloat | Uint8Array | Datum[] | Mapping | TemplateObject;
export type Mapping = Map<Datum, Datum>;
export type Keywords = ReadonlyMap<string, Datum>;

/** What a filter, test or method may ask of the render that calls it. */
export interface Host {
  readonly functions: TemplateFunctions;
  readonly askMachine: TemplateContext['askMachine'];
  missing(problem: string): Undefined;
}

/** A template reaches only what these methods give out, never a JavaScript property. `undefined` means "has none". */
export abstract class TemplateObject {
  abstract readonly typeName: string;

  repr(): string {
    return `<${this.typeName}>`;
  }

  text(): string {
    return this.repr();
  }

  isTruthy(): boolean {
    return this.size() !== 0;
  }

  size(): number | undefined {
    return undefined;
  }

  iterate(): Iterable<Datum> | undefined {
    return undefined;
  }

  attribute(_name: string): Datum | undefined {
    return undefined;
  }

  item(_key: Datum): Datum | undefined {
    return undefined;
  }

  /** A quicker answer than going through the items. */
  contains(_item: Datum): boolean | undefined {
    return undefined;
  }

  equals(other: Datum): boolean {
    return this === other;
  }

  /** What stands for it outside the template. */
  plain(): Datum {
    const items = this.iterate();
    return items ? listOf(this) : fail(`a ${this.typeName} is not data`);
  }

  /** A better message than "has no attribute". */
  describeAbsent?(name: string): string;

  call?(args: Datum[], keywords: Keywords, host: Host): Pending<Datum>;
}

export class UndefinedFault extends Fault {
  constructor(readonly value: Undefined) {
    super(value.problem);
  }
}

/** It can be passed around, tested and defaulted. A lenient one also prints, and loops, as nothing. */
export class Undefined extends TemplateObject {
  readonly typeName = 'Undefined';

  constructor(
    readonly problem: string,
    readonly isStrict: boolean,
  ) {
    super();
  }

  fail(): never {
    throw new UndefinedFault(this);
  }

  private lenient<T>(result: T): T {
    return this.isStrict ? this.fail() : result;
  }

  override repr(): string {
    return 'Undefined';
  }

  override text(): string {
    return this.lenient('');
  }

  override size(): number {
    return this.lenient(0);
  }

  override iterate(): Iterable<Datum> {
    return this.lenient([]);
  }

  override equals(other: Datum): boolean {
    return this.lenient(other instanceof Undefined && other.lenient(true));
  }

  override attribute(): never {
    return this.fail();
  }

  override item(): never {
    return this.fail();
  }

  override plain(): never {
    return this.fail();
  }

  override call(): never {
    return this.fail();
  }
}

/** Text that `escape` or `safe` has marked as needing no more escaping. */
export class Markup extends TemplateObject {
  readonly typeName = 'Markup';

  constructor(readonly value: string) {
    super();
  }

  override text(): string {
    return this.value;
  }

  override size(): number {
    return lengthOf(this.value);
  }

  override iterate(): Iterable<Datum> {
    return this.value;
  }

  override equals(other: Datum): boolean {
    return this.value === unmarked(other);
  }

  override plain(): string {
    return this.value;
  }
}

export function unmarked(value: Datum): Datum {
  return value instanceof Markup ? value.value : value;
}

export function isMapping(value: Datum | undefined): value is Mapping {
  return value instanceof Map;
}

export function isTuple(value: Datum | undefined): boolean {
  return value instanceof Tuple;
}

export function tupleOf(items: Iterable<Datum>): Datum[] {
  const result: Datum[] = new Tuple();
  for (const item of items) result.push(item);
  return result;
}

export function typeOf(value: Datum): string {
  return value instanceof TemplateObject ? value.typeName : typeName(value as Value);
}

/** Fails for a value of the wrong type. If it is undefined, that is the real cause. */
export function refuse(value: Datum, wanted: string): never {
  return value instanceof Undefined ? value.fail() : fail(`expected ${wanted}, got ${typeOf(value)}`);
}

export function truth(value: Datum): boolean {
  if (typeof value === 'boolean') return value;
  return value instanceof TemplateObject ? value.isTruthy() : isTruthy(value as Value);
}

export function sizeOf(value: Datum): number | undefined {
  if (typeof value === 'string') return lengthOf(value);
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (isMapping(value)) return value.size;
  return value instanceof TemplateObject ? value.size() : undefined;
}

export function* entriesOf(mapping: Mapping): Iterable<[Datum, Datum]> {
  const { size } = mapping;
  for (const entry of mapping) {
    yield entry;
    if (mapping.size !== size) fail('a dict changed size during a loop over it');
  }
}

function* keysOf(mapping: Mapping): Iterable<Datum> {
  for (const [key] of entriesOf(mapping)) yield key;
}

export function iterableOf(value: Datum): Iterable<Datum> | undefined {
  if (Array.isArray(value) || typeof value === 'string' || value instanceof Uint8Array) return value;
  if (isMapping(value)) return keysOf(value);
  return value instanceof TemplateObject ? value.iterate() : undefined;
}

export function itemsOf(value: Datum): Iterable<Datum> {
  return iterableOf(value) ?? refuse(value, 'something to loop over');
}

/** A new list of the items. */
export function listOf(value: Datum): Datum[] {
  checkItems(sizeOf(value) ?? 0);
  const items: Datum[] = [];
  for (const item of itemsOf(value)) checkItems(items.push(item));
  return items;
}
