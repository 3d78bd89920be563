import { fail } from '../errors.ts';
import { checkItems } from '../limits.ts';
import { after, type Pending, repeat } from '../pending.ts';
import { type Datum, type Host, type Keywords, TemplateObject } from '../python/datum.ts';
import { same } from '../python/equality.ts';
import { NativeFunction } from '../python/native.ts';

/** Gives the next item, or `undefined` at the end. It waits if the loop's `if` calls a function. */
export type NextItem = () => Pending<Datum | undefined>;

/** How many items each attribute has to see ahead. */
const LOOK_AHEAD = new Map([
  ['last', 1],
  ['nextitem', 1],
  ['length', Infinity],
  ['revindex', Infinity],
  ['revindex0', Infinity],
]);

/** The `loop` variable. It takes items only as needed, since a body may change the list or what the `if` looks at. */
export class Loop extends TemplateObject {
  readonly typeName = 'loop';
  private index = -1;
  private current: Datum | undefined;
  private previous: Datum | undefined;
  private readonly ahead: Datum[] = [];
  private aheadTaken = 0;
  private isExhausted = false;
  private lastChange: Datum[] | undefined;

  constructor(
    private readonly nextItem: NextItem,
    private readonly host: Host,
    private readonly depth: number,
    private readonly recurse: ((items: Datum) => Pending<Datum>) | undefined,
  ) {
    super();
  }

  private get waiting(): number {
    return this.ahead.length - this.aheadTaken;
  }

  advance(): Pending<Datum | undefined> {
    const next = this.waiting > 0 ? this.ahead[this.aheadTaken++] : this.isExhausted ? undefined : this.nextItem();
    return after(next, (item) => {
      this.previous = this.current;
      this.current = item;
      this.index++;
      return item;
    });
  }

  /** Takes as many items as the attribute needs. */
  prepare(name: string): Pending<void> {
    const wanted = LOOK_AHEAD.get(name);
    if (wanted === undefined) return;
    return repeat(() => {
      if (this.isExhausted || this.waiting >= wanted) return false;
      return after(this.nextItem(), (item) => {
        if (item === undefined) this.isExhausted = true;
        else checkItems(this.ahead.push(item));
        return true;
      });
    });
  }

  override attribute(name: string): Datum | undefined {
    const preparing = this.prepare(name);
    if (preparing instanceof Promise) {
      // The render ends with the error below, so nothing waits for these items.
      preparing.catch(() => undefined);
      fail(`write loop.${name} with a dot when the loop's 'if' calls a function`);
    }
    switch (name) {
      case 'index':
        return this.index + 1;
      case 'index0':
        return this.index;
      case 'first':
        return this.index === 0;
      case 'last':
        return this.waiting === 0;
      case 'length':
        return this.index + 1 + this.waiting;
      case 'revindex':
        return this.waiting + 1;
      case 'revindex0':
        return this.waiting;
      case 'depth':
        return this.depth + 1;
      case 'depth0':
        return this.depth;
      case 'previtem':
        return this.index > 0 ? this.previous : this.host.missing('the loop has no previous item');
      case 'nextitem':
        return this.waiting > 0 ? this.ahead[this.aheadTaken] : this.host.missing('the loop has no next item');
      case 'cycle':
        return new NativeFunction(name, (items) =>
          items.length > 0 ? (items[this.index % items.length] ?? null) : fail('loop.cycle needs items'),
        );
      case 'changed':
        return new NativeFunction(name, (values) => this.changed(values));
      default:
        return undefined;
    }
  }

  private changed(values: Datum[]): boolean {
    const hasChanged = this.lastChange === undefined || !same(this.lastChange, values);
    this.lastChange = values;
    return hasChanged;
  }

  override isTruthy(): boolean {
    return true;
  }

  override size(): number {
    return this.attribute('length') as number;
  }

  override repr(): string {
    return `<LoopContext ${this.index + 1}/${this.size()}>`;
  }

  override call([items, ...others]: Datum[], keywords: Keywords): Pending<Datum> {
    if (!this.recurse) fail("a loop can be called only if it is marked 'recursive'");
    return items === undefined || others.length + keywords.size > 0
      ? fail('loop() takes one argument')
      : this.recurse(items);
  }
}
