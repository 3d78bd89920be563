import { isDict, isList, type Value } from '@muster/values';
import { nested, RULE } from './nested.ts';
import type { Style } from './style.ts';
import { shown, shownLines, sortedEntries, wrapWords } from './text.ts';

const CELL_WIDTH = 50;

function cellLines(value: Value): string[] {
  return shownLines(value).flatMap((line) => (line.length > CELL_WIDTH ? wrapWords(line, CELL_WIDTH) : [line]));
}

function heading(key: Value): string {
  return shown(key)
    .replaceAll('_', ' ')
    .replace(/\p{L}+/gu, (word) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase());
}

/** An odd space goes left in a column of odd width, as with Python's `center`. */
function centered(text: string, width: number): string {
  const spare = width - text.length;
  const left = width % 2 === 1 ? Math.ceil(spare / 2) : Math.floor(spare / 2);
  return (' '.repeat(left) + text).padEnd(width);
}

function rowsOf(items: readonly Value[]): Value[][] {
  if (!items.every(isDict)) return items.map((item) => (isList(item) ? item : [item]));
  const keys = sortedEntries(new Map(items.flatMap((item) => [...item]))).map(([key]) => key);
  return [keys.map(heading), ...items.map((item) => keys.map((key) => (item.has(key) ? (item.get(key) ?? null) : '')))];
}

function grid(items: readonly Value[], { paint }: Style, pad: string): string[] {
  const rows = rowsOf(items).map((row) => row.map(cellLines));
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, column) => {
      widths[column] = cell.reduce((widest, line) => Math.max(widest, line.length), widths[column] ?? 0);
    });
  }
  const border = pad + paint('gray', '-'.repeat(widths.reduce((total, width) => total + width + 3, 1)));
  const drawRow = (row: string[][]): string[] =>
    Array.from({ length: Math.max(1, ...row.map((cell) => cell.length)) }, (_, line) => {
      const cells = widths.map((width, column) => centered(row[column]?.[line] ?? '', width));
      return pad + paint('white', `| ${cells.join(' | ')} |`);
    });
  return [border, ...rows.flatMap((row) => [...drawRow(row), border])];
}

function sections(data: Value, style: Style, depth: number): string[] {
  const pad = ' '.repeat(depth);
  if (isList(data)) return data.length > 0 ? grid(data, style, pad || '    ') : [];
  if (!isDict(data)) return [nested(data, style, depth)];
  return sortedEntries(data).flatMap(([key, member]) => [
    `${pad}${style.paint('darkGray', shown(key))}:`,
    pad + style.paint('darkGray', RULE),
    ...sections(member, style, depth + 4),
  ]);
}

/** Draws each list as a table, with a column for each key of its dictionaries. */
export function table(data: Value, style: Style): string {
  return sections(data, style, 0).join('\n');
}
