import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { useRowsInView } from '../hooks/rows-in-view.ts';

/** A longer table scrolls by itself, and has only the rows in view in the document. */
const MAX_WHOLE_ROWS = 100;

export interface Column<Row> {
  readonly name: string;
  /** In pixels. The columns without one share the rest. */
  readonly width?: number;
  /** Where a row is too narrow for columns, this cell begins a line of its own. The first cell always does. */
  readonly isWide?: boolean;
  /** Where a row is too narrow for columns, this goes before the cell in place of its heading. */
  readonly prefix?: string;
  cell(row: Row): ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  keyOf(row: Row): string;
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as Element).closest('tr');
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const control = next?.querySelector<HTMLElement>('a, button, input');
  if (!control) return;
  event.preventDefault();
  control.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

function Spacer({ height }: { height: number }) {
  return height > 0 ? <tr class="spacer" style={{ height: `${height}px` }} /> : null;
}

/** Cells wrap, and are never cut, so two ids that differ always look different. */
export function Table<Row>({ label, columns, rows, keyOf }: Props<Row>) {
  const scroller = useRef<HTMLDivElement>(null);
  const isLong = rows.length > MAX_WHOLE_ROWS;
  const { first, end, above, below, measure } = useRowsInView(scroller, rows, keyOf, isLong);
  return (
    <div ref={scroller} class={isLong ? 'window long' : 'window'}>
      <table aria-label={label} aria-rowcount={rows.length + 1} onKeyDown={moveFocus}>
        <thead>
          <tr>
            {columns.map(({ name, width }) => (
              <th key={name} style={{ width: width && `${width}px` }}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <Spacer height={above} />
          {rows.slice(first, end).map((row, offset) => (
            <tr key={keyOf(row)} ref={measure} data-index={first + offset} aria-rowindex={first + offset + 2}>
              {columns.map(({ name, isWide, prefix, cell }, index) => (
                <td key={name} class={isWide || index === 0 ? 'wide' : undefined} data-prefix={prefix}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
          <Spacer height={below} />
        </tbody>
      </table>
    </div>
  );
}
