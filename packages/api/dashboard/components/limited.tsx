import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatCount } from '../model/words.ts';

interface Props<Item> {
  items: readonly Item[];
  first: number;
  /** Holds the button where the list allows no such child. */
  holder?: 'li' | 'div';
  children(item: Item): ComponentChildren;
}

function focusOn(element: Element | null | undefined): void {
  const target = element?.querySelector(':scope > summary') ?? element;
  if (!(target instanceof HTMLElement)) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/** The first items of a list that may hold thousands, and a button for more. */
export function Limited<Item>({ items, first, holder: Holder, children }: Props<Item>) {
  const [factor, setFactor] = useState(1);
  const limit = first * factor;
  const findNew = useRef<() => Element | null | undefined>(undefined);
  // The button moves or goes, so the keyboard goes on from the first of the new items.
  useLayoutEffect(() => focusOn(findNew.current?.()), [factor]);
  const showMore = ({ currentTarget }: Event) => {
    const button = currentTarget as Element;
    const { previousElementSibling: last, parentElement: list } = (Holder && button.parentElement) || button;
    findNew.current = () => last?.nextElementSibling ?? list;
    setFactor(factor * 4);
  };
  const more = items.length > limit && (
    <button type="button" class="more" onClick={showMore}>
      {formatCount(items.length - limit)} more
    </button>
  );
  return (
    <>
      {items.slice(0, limit).map((item) => children(item))}
      {more && Holder ? <Holder class="bare">{more}</Holder> : more}
    </>
  );
}
