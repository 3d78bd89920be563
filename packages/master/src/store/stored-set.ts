// An ordered set of texts, kept in the store's marks so that all masters of a cluster share it. One mark, the head,
// lists the set's pages. Each page holds some items, and each item has a mark that names its page. So a change costs
// about the same in a set of any size. Every change replaces the head, which is how two masters notice each other.
import { createHash } from 'node:crypto';
import { MusterError } from '@muster/values';
import type { Store, Write } from './store.ts';
import { Turns } from './turns.ts';

const VERSION = 1;
const PAGE_CHARACTERS = 32 * 1024;
export const SET_LIMITS = { items: 1_000_000, characters: 32 * 1024 * 1024 };

interface Head {
  version: number;
  /** Counts the changes, and numbers new pages. */
  serial: number;
  length: number;
  characters: number;
  pages: number[];
}

export type MarkStore = Pick<Store, 'mark' | 'write'>;

/** The set as one turn sees it, with the writes that store what the turn has changed. */
export class SetView {
  readonly writes: Write[] = [];
  readonly #pages = new Map<number, Set<string>>();
  readonly #changed = new Set<number>();
  readonly #moved = new Map<string, number | undefined>();
  #lastPageSize: number | undefined;

  constructor(
    private readonly store: MarkStore,
    private readonly name: string,
    private readonly head: Head,
  ) {}

  get length(): number {
    return this.head.length;
  }

  async first(quantity = Number.POSITIVE_INFINITY): Promise<string[]> {
    const items: string[] = [];
    for (const number of this.head.pages) {
      if (items.length >= quantity) break;
      for (const item of await this.#page(number)) items.push(item);
    }
    return items.slice(0, quantity);
  }

  /** Says whether it is new. */
  async add(item: string): Promise<boolean> {
    const { head } = this;
    if ((await this.#placeOf(item)) !== undefined) return false;
    if (++head.length > SET_LIMITS.items || head.characters + item.length > SET_LIMITS.characters)
      throw new MusterError(
        'LIMIT_EXCEEDED',
        `It may hold ${SET_LIMITS.items} items of ${SET_LIMITS.characters} characters in all`,
      );
    head.characters += item.length;
    let number = head.pages.at(-1);
    this.#lastPageSize ??= number === undefined ? 0 : [...(await this.#page(number))].join().length;
    if (number === undefined || this.#lastPageSize >= PAGE_CHARACTERS) {
      number = ++head.serial;
      head.pages.push(number);
      this.#lastPageSize = 0;
    }
    (await this.#page(number)).add(item);
    this.#lastPageSize += item.length + 1;
    this.#changed.add(number);
    this.#moved.set(item, number);
    return true;
  }

  /** Says whether it was there. */
  async delete(item: string): Promise<boolean> {
    const number = await this.#placeOf(item);
    if (number === undefined || !(await this.#page(number)).delete(item)) return false;
    this.head.length--;
    this.head.characters -= item.length;
    this.#changed.add(number);
    this.#moved.set(item, undefined);
    return true;
  }

  /** `before` is the head as it was read. */
  allWrites(before: string | undefined): Write[] {
    const { head, name } = this;
    if (this.#changed.size + this.writes.length === 0) return [];
    const mark = (key: string, value: string | undefined): Write => ({ op: 'mark', name: key, value });
    const pages = [...this.#changed].map((number) => {
      const items = [...(this.#pages.get(number) ?? [])];
      return mark(`${name} page ${number}`, items.length > 0 ? JSON.stringify(items) : undefined);
    });
    const kept = head.pages.filter((number) => this.#pages.get(number)?.size !== 0);
    const value = JSON.stringify({ ...head, serial: head.serial + 1, pages: kept });
    const items = Array.from(this.#moved, ([item, number]) => mark(this.#markOf(item), number?.toString()));
    return [{ op: 'mark', name, value, before: { value: before } }, ...pages, ...items, ...this.writes];
  }

  #markOf(item: string): string {
    return `${this.name} item ${createHash('sha256').update(JSON.stringify(item)).digest('base64url')}`;
  }

  async #placeOf(item: string): Promise<number | undefined> {
    if (this.#moved.has(item)) return this.#moved.get(item);
    const stored = await this.store.mark(this.#markOf(item));
    return stored === undefined ? undefined : Number(stored);
  }

  async #page(number: number): Promise<Set<string>> {
    const page =
      this.#pages.get(number) ?? new Set(JSON.parse((await this.store.mark(`${this.name} page ${number}`)) ?? '[]'));
    this.#pages.set(number, page);
    return page;
  }
}

export class StoredSets {
  readonly #turns = new Turns();

  constructor(private readonly store: MarkStore) {}

  /** What `work` changes is stored as a whole. It runs again if another master has changed the set meanwhile. */
  use<T>(path: readonly string[], work: (set: SetView) => Promise<T>): Promise<T> {
    const name = `set ${JSON.stringify(path)}`;
    return this.#turns.take(name, async () => {
      const before = await this.store.mark(name);
      const head: Head = before
        ? JSON.parse(before)
        : { version: VERSION, serial: 0, length: 0, characters: 0, pages: [] };
      if (head.version !== VERSION) throw new MusterError('NOT_SUPPORTED', 'It was stored by a later release');
      const view = new SetView(this.store, name, head);
      const result = await work(view);
      const writes = view.allWrites(before);
      if (writes.length > 0) await this.store.write(writes);
      else if ((await this.store.mark(name)) !== before)
        throw new MusterError('STORE_CONFLICT', 'Other masters kept changing it while it was read');
      return result;
    });
  }
}
