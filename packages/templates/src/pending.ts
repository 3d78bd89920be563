/** A result that is a promise only if something had to wait, so that the usual case costs no turn of the event loop. */
export type Pending<T> = T | Promise<T>;

export function after<T, U>(value: Pending<T>, next: (value: T) => Pending<U>): Pending<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

async function repeatAfter(first: Promise<boolean>, step: () => Pending<boolean>): Promise<void> {
  let goesOn = await first;
  while (goesOn) {
    const result = step();
    goesOn = result instanceof Promise ? await result : result;
  }
}

/** Runs `step` until it gives false. */
export function repeat(step: () => Pending<boolean>): Pending<void> {
  for (;;) {
    const result = step();
    if (result instanceof Promise) return repeatAfter(result, step);
    if (!result) return;
  }
}

/** `map`, where an item is begun only when the one before has its result. */
export function mapInOrder<T, U>(items: readonly T[], convert: (item: T) => Pending<U>): Pending<U[]> {
  const results: U[] = [];
  for (const item of items) {
    const result = convert(item);
    if (result instanceof Promise) return mapRest(items, convert, results, result);
    results.push(result);
  }
  return results;
}

async function mapRest<T, U>(
  items: readonly T[],
  convert: (item: T) => Pending<U>,
  results: U[],
  waiting: Promise<U>,
): Promise<U[]> {
  results.push(await waiting);
  for (const item of items.slice(results.length)) results.push(await convert(item));
  return results;
}
