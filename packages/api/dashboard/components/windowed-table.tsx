import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** As in styles/tables.css. */
const ROW_HEIGHT = 40;
/** Rows beyond each edge, so that Tab always finds a next one and a fast scroll shows no gap. */
const SPARE_ROWS = 10;

interface Props<Row> {
  label: string;
  class: string;
  columns: readonly string[];
  rows: readonly Row[];
  keyOf(row: Row): string;
  children(row: Row): ComponentChildren;
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as Element).closest('tr');
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const control = next?.querySelector<HTMLElement>('a, button');
  if (!control) return;
  event.preventDefault();
  control.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

function Spacer({ rows }: { rows: number }) {
  return rows > 0 ? <tr class="spacer" style={{ height: `${rows * ROW_HEIGHT}px` }} /> : null;
}

/** Only the rows in view are in the document, so the number of rows costs nothing. */
export function WindowedTable<Row>({ label, class: kind, columns, rows, keyOf, children }: Props<Row>) {
  const [top, setTop] = useState(0);
  const [fitting, setFitting] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setFitting(Math.ceil(innerHeight / ROW_HEIGHT));
    measure();
    addEventListener('resize', measure);
    return () => removeEventListener('resize', measure);
  }, []);
  const first = Math.max(0, Math.min(top, rows.length - fitting) - SPARE_ROWS);
  const shown = rows.slice(first, first + fitting + 2 * SPARE_ROWS);
  return (
    <div class="scroll window" onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}>
      <table class={kind} aria-label={label} aria-rowcount={rows.length + 1} onKeyDown={moveFocus}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          <Spacer rows={first} />
          {shown.map((row, index) => (
            <tr key={keyOf(row)} aria-rowindex={first + index + 2}>
              {children(row)}
            </tr>
          ))}
          <Spacer rows={rows.length - first - shown.length} />
        </tbody>
      </table>
    </div>
  );
}
