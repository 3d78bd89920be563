import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { reprOf } from './convert.ts';
import { type Datum, entriesOf, listOf, type Mapping, TemplateObject, tupleOf, typeOf } from './datum.ts';
import { contains, Distinct, isHashable, same, valueAt } from './equality.ts';
import { boundMethod, type Methods, method } from './native.ts';

export class Range extends TemplateObject {
  readonly typeName = 'range';

  constructor(
    readonly start: number,
    readonly stop: number,
    readonly step: number,
  ) {
    super();
    if (step === 0) fail('the step of a range must not be zero');
  }

  override size(): number {
    return Math.max(Math.ceil((this.stop - this.start) / this.step), 0);
  }

  override *iterate(): Iterable<Datum> {
    const size = this.size();
    // Whatever goes through a range takes no steps for it, so its length is bounded as a list's is.
    checkItems(size);
    for (let index = 0; index < size; index++) yield this.start + index * this.step;
  }

  override item(key: Datum): Datum | undefined {
    if (typeof key !== 'number' || !Number.isInteger(key)) return undefined;
    const index = key < 0 ? key + this.size() : key;
    return index >= 0 && index < this.size() ? this.start + index * this.step : undefined;
  }

  override attribute(name: string): Datum | undefined {
    return name === 'start' || name === 'stop' || name === 'step' ? this[name] : undefined;
  }

  override contains(item: Datum): boolean | undefined {
    if (typeof item !== 'number') return undefined;
    const index = (item - this.start) / this.step;
    return Number.isInteger(index) && index >= 0 && index < this.size();
  }

  override equals(other: Datum): boolean {
    return other instanceof Range && same(listOf(this), listOf(other));
  }

  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? '' : `, ${this.step}`})`;
  }
}

/** What `map` and `select` give: items that are worked out when asked for, and can be gone through once. */
export class Generator extends TemplateObject {
  readonly typeName = 'generator';
  private readonly source: Iterator<Datum>;

  constructor(items: Iterable<Datum>) {
    super();
    this.source = items[Symbol.iterator]();
  }

  override iterate(): Iterable<Datum> {
    // Without `return`, a loop that stops early leaves the other items for the next.
    return { [Symbol.iterator]: () => ({ next: () => this.source.next() }) };
  }

  override repr(): string {
    return '<generator object>';
  }
}

export function isSetLike(value: Datum): value is SetValue | View {
  return value instanceof SetValue || (value instanceof View && value.kind !== 'values');
}

export function isSubset(part: Datum, whole: Datum): boolean {
  const members = new Distinct(listOf(whole));
  return listOf(part).every((item) => members.has(item));
}

/** A dict's `keys()`, `values()` or `items()`, which follow later changes to it. */
export class View extends TemplateObject {
  readonly typeName: string;

  constructor(
    private readonly mapping: Mapping,
    readonly kind: 'keys' | 'values' | 'items',
  ) {
    super();
    this.typeName = `dict_${kind}`;
  }

  override size(): number {
    return this.mapping.size;
  }

  override *iterate(): Iterable<Datum> {
    for (const entry of entriesOf(this.mapping)) {
      yield this.kind === 'items' ? tupleOf(entry) : entry[this.kind === 'keys' ? 0 : 1];
    }
  }

  override contains(item: Datum): boolean | undefined {
    return this.kind === 'keys' ? valueAt(this.mapping, item) !== undefined : undefined;
  }

  override attribute(name: string): Datum | undefined {
    return name === 'isdisjoint' && isSetLike(this) ? new SetValue(listOf(this)).attribute(name) : undefined;
  }

  override equals(other: Datum): boolean {
    if (this.kind === 'values' || !isSetLike(other)) return this === other;
    return this.size() === other.size() && isSubset(this, other);
  }

  override repr(): string {
    return `${this.typeName}(${reprOf(listOf(this))})`;
  }
}

export function filteredBy(items: Datum, others: Datum, isKept: boolean): Datum[] {
  const members = new Distinct(listOf(others));
  return listOf(items).filter((item) => members.has(item) === isKept);
}

export function inOnlyOne(a: Datum[], b: Datum[]): Datum[] {
  return [...filteredBy(a, b, false), ...filteredBy(b, a, false)];
}

function without(set: SetValue, item: Datum): null {
  return set.replace(filteredBy(set, [item], false));
}

const SET_METHODS: Methods<SetValue> = {
  union: (set, others) => new SetValue([set, ...others].flatMap(listOf)),
  intersection: (set, others) =>
    new SetValue(others.reduce((kept: Datum[], other) => filteredBy(kept, other, true), listOf(set))),
  difference: (set, others) => new SetValue(filteredBy(set, others.flatMap(listOf), false)),
  symmetric_difference: method('other', (set, other) => new SetValue(inOnlyOne(listOf(set), listOf(other)))),
  issubset: method('other', isSubset),
  issuperset: method('other', (set, other) => isSubset(other, set)),
  isdisjoint: method('other', (set, other) => filteredBy(set, other, true).length === 0),
  copy: method('', (set) => new SetValue(listOf(set))),
  add: method('item', (set, item) => set.replace([...set.iterate(), item])),
  update: (set, others) => set.replace([set, ...others].flatMap(listOf)),
  discard: method('item', without),
  remove: method('item', (set, item) =>
    contains(set, item) ? without(set, item) : fail('the item is not in the set'),
  ),
  clear: method('', (set) => set.replace([])),
  pop: method('', (set) => {
    const [first, ...rest] = set.iterate();
    set.replace(rest);
    return first === undefined ? fail('the set is empty') : first;
  }),
};

/** Python's order of a set changes from run to run, except that small integers come sorted. Here it is fixed. */
export class SetValue extends TemplateObject {
  readonly typeName = 'set';
  private members = new Distinct();

  constructor(items: Datum[]) {
    super();
    this.replace(items);
  }

  replace(items: Datum[]): null {
    const wrong = items.find((item) => !isHashable(item));
    if (wrong !== undefined) fail(`a ${typeOf(wrong)} cannot be in a set`);
    const areNumbers = items.every((item) => typeof item === 'number');
    this.members = new Distinct(areNumbers ? items.toSorted((a, b) => a - b) : items);
    return null;
  }

  override size(): number {
    return this.members.items.length;
  }

  override iterate(): Datum[] {
    return this.members.items;
  }

  override contains(item: Datum): boolean {
    return this.members.has(item);
  }

  override attribute(name: string): Datum | undefined {
    return boundMethod(SET_METHODS, this, name);
  }

  override equals(other: Datum): boolean {
    return isSetLike(other) && this.size() === other.size() && isSubset(other, this);
  }

  override repr(): string {
    return this.size() === 0 ? 'set()' : `{${reprOf(this.iterate()).slice(1, -1)}}`;
  }
}
