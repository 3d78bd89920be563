/** An entry is dropped after between one and two generations. */
const GENERATION_MS = 2000;

/**
 * A cache for what several readers want within moments of each other. It has two generations, and drops the older when the
 * newer is full or has lasted its time.
 */
export class Recent<Value> {
  #newer = new Map<string, Value>();
  #older = new Map<string, Value>();
  #newerBytes = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly maxBytes: number) {}

  get(key: string): Value | undefined {
    return this.#newer.get(key) ?? this.#older.get(key);
  }

  set(key: string, value: Value, bytes: number): void {
    if (this.#newerBytes + bytes > this.maxBytes / 2) this.#age();
    this.#newer.set(key, value);
    this.#newerBytes += bytes;
    this.#timer ??= setTimeout(() => this.#age(), GENERATION_MS).unref();
  }

  #age(): void {
    [this.#older, this.#newer, this.#newerBytes] = [this.#newer, new Map(), 0];
    clearTimeout(this.#timer);
    this.#timer = this.#older.size > 0 ? setTimeout(() => this.#age(), GENERATION_MS).unref() : undefined;
  }
}
