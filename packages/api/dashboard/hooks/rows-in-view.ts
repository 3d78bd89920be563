import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { RefObject } from 'preact';
import { useCallback, useLayoutEffect, useState } from 'preact/hooks';

/** Rows beyond each edge, so that Tab always finds a next one and a fast scroll shows no gap. */
const SPARE_ROWS = 8;
/** Stands in for the height of a row until that has been drawn. */
const USUAL_HEIGHT = 40;

export interface RowsInView {
  readonly first: number;
  readonly end: number;
  /** The heights of the rows that are left out. */
  readonly above: number;
  readonly below: number;
  /** The `ref` of each row, which needs its index in `data-index`. */
  measure(row: Element | null): void;
}

/** Rows differ in height, since they wrap what does not fit. */
export function useRowsInView<Row>(
  scroller: RefObject<HTMLElement | null>,
  rows: readonly Row[],
  keyOf: (row: Row) => string,
  isEnabled: boolean,
): RowsInView {
  const [, setChanges] = useState(0);
  const options = {
    enabled: isEnabled,
    count: rows.length,
    overscan: SPARE_ROWS,
    // A new function makes the library go over all rows.
    getItemKey: useCallback((index: number) => (index < rows.length ? keyOf(rows[index] as Row) : ''), [rows]),
    getScrollElement: () => scroller.current,
    estimateSize: () => USUAL_HEIGHT,
    initialRect: { width: innerWidth, height: innerHeight },
    onChange: () => setChanges((changes) => changes + 1),
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, Element>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());
  if (!isEnabled) return { first: 0, end: rows.length, above: 0, below: 0, measure() {} };
  const items = virtualizer.getVirtualItems();
  const [top, bottom] = [items[0], items.at(-1)];
  return {
    first: top?.index ?? 0,
    end: (bottom?.index ?? -1) + 1,
    above: top?.start ?? 0,
    below: virtualizer.getTotalSize() - (bottom?.end ?? 0),
    measure: virtualizer.measureElement,
  };
}
