import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../model/words.ts';

interface Props<Item> {
  items: readonly Item[];
  first: number;
  children(item: Item): ComponentChildren;
}

/** The first items of a list that may hold thousands, and a button for more. */
export function Limited<Item>({ items, first, children }: Props<Item>) {
  const [limit, setLimit] = useState(first);
  return (
    <>
      {items.slice(0, limit).map((item) => children(item))}
      {items.length > limit && (
        <button type="button" class="more" onClick={() => setLimit(limit * 4)}>
          {formatCount(items.length - limit)} more
        </button>
      )}
    </>
  );
}
