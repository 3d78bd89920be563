import { decodeText, isBinary, linesOf } from './text.ts';

const CONTEXT_LINES = 3;
/** In a text of this many lines, one that makes up over a hundredth of it starts no match. */
const LONG_TEXT = 200;
/** Bounds the time spent on texts that repeat themselves. What is left unmatched shows as removed and added. */
const COMPARISONS = 20_000_000;

/** Old lines `[a, aEnd)` and new lines `[b, bEnd)`. */
interface Span {
  readonly a: number;
  readonly aEnd: number;
  readonly b: number;
  readonly bEnd: number;
}

function placesOf(lines: readonly string[]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  lines.forEach((line, index) => {
    if (!places.get(line)?.push(index)) places.set(line, [index]);
  });
  if (lines.length < LONG_TEXT) return places;
  return new Map([...places].filter(([, found]) => found.length <= Math.floor(lines.length / 100) + 1));
}

/**
 * The stretches that differ, by Ratcliff and Obershelp's method: keep the longest common run, then treat what lies
 * on each side of it alike. Diff libraries find a shortest edit, which is often not the diff that Salt reports.
 */
function differences(before: readonly string[], after: readonly string[]): Span[] {
  const places = placesOf(after);
  let budget = COMPARISONS;
  const longestRun = ({ a, aEnd, b, bEnd }: Span): Span => {
    let [start, other, length] = [a, b, 0];
    let runs = new Map<number, number>();
    for (let row = a; row < aEnd && budget > 0; row++) {
      const longer = new Map<number, number>();
      const columns = places.get(before[row] ?? '') ?? [];
      budget -= columns.length + 1;
      for (const column of columns) {
        if (column < b || column >= bEnd) continue;
        const run = (runs.get(column - 1) ?? 0) + 1;
        longer.set(column, run);
        if (run > length) [start, other, length] = [row - run + 1, column - run + 1, run];
      }
      runs = longer;
    }
    while (start > a && other > b && before[start - 1] === after[other - 1])
      [start, other, length] = [start - 1, other - 1, length + 1];
    while (start + length < aEnd && other + length < bEnd && before[start + length] === after[other + length]) length++;
    return { a: start, aEnd: start + length, b: other, bEnd: other + length };
  };
  const found: Span[] = [];
  const pending: Span[] = [{ a: 0, aEnd: before.length, b: 0, bEnd: after.length }];
  for (let span = pending.pop(); span; span = pending.pop()) {
    if (span.a === span.aEnd && span.b === span.bEnd) continue;
    const run = longestRun(span);
    if (run.a === run.aEnd) found.push(span);
    else pending.push({ ...span, a: run.aEnd, b: run.bEnd }, { ...span, aEnd: run.a, bEnd: run.b });
  }
  return found;
}

/** Bytes that are not UTF-8 show as Latin-1. */
function legible(line: string): string {
  return line.replace(/[\udc80-\udcff]/gu, (byte) => String.fromCharCode(byte.charCodeAt(0) & 0xff)).toWellFormed();
}

function rangeText(start: number, end: number): string {
  return end - start === 1 ? `${end}` : `${end === start ? start : start + 1},${end - start}`;
}

/** The rows of a unified diff. Those that come from a line end as the line does. */
export function diffRows(before: readonly string[], after: readonly string[], names = ['', '']): string[] {
  const hunks: Span[][] = [];
  for (const span of differences(before, after)) {
    const last = hunks.at(-1)?.at(-1);
    if (last && span.a - last.aEnd <= 2 * CONTEXT_LINES) hunks.at(-1)?.push(span);
    else hunks.push([span]);
  }
  const marked = (mark: string, lines: readonly string[], start: number, end: number): string[] =>
    lines.slice(start, end).map((line) => mark + legible(line));
  const rows = hunks.flatMap((spans) => {
    const [first, last] = [spans[0], spans.at(-1)];
    if (!first || !last) return [];
    const lead = Math.min(CONTEXT_LINES, first.a);
    const trail = Math.min(CONTEXT_LINES, before.length - last.aEnd);
    return [
      `@@ -${rangeText(first.a - lead, last.aEnd + trail)} +${rangeText(first.b - lead, last.bEnd + trail)} @@\n`,
      ...marked(' ', before, first.a - lead, first.a),
      ...spans.flatMap(({ a, aEnd, b, bEnd }, index) => [
        ...marked('-', before, a, aEnd),
        ...marked('+', after, b, bEnd),
        ...marked(' ', before, aEnd, spans[index + 1]?.a ?? aEnd + trail),
      ]),
    ];
  });
  return rows.length === 0 ? [] : [`--- ${names[0]}\n`, `+++ ${names[1]}\n`, ...rows];
}

export function textDiff(before: string, after: string, names?: string[]): string {
  return diffRows(linesOf(before), linesOf(after), names).join('');
}

export function bytesDiff(before: Buffer, after: Buffer, names?: string[]): string {
  const [was, is] = [isBinary(before), isBinary(after)];
  if (was) return is ? 'Replace binary file' : 'Replace binary file with text file';
  return is ? 'Replace text file with binary file' : textDiff(decodeText(before), decodeText(after), names);
}
