import { compareText, MusterError } from '@muster/values';
import { holdsObjects, reprOf } from './convert.ts';
import { type Datum, isMapping, isTuple, type Mapping, tupleOf, typeOf } from './datum.ts';
import { order } from './equality.ts';
import { lengthOf, splitLines } from './text.ts';

const WIDTH = 80;

/** Keys that cannot be compared go by the names of their types. */
function keyOrder(a: Datum, b: Datum): number {
  try {
    return order(a, b);
  } catch (error) {
    if (error instanceof MusterError) return compareText(typeOf(a), typeOf(b));
    throw error;
  }
}

function withSortedKeys(value: Datum): Datum {
  if (Array.isArray(value)) return isTuple(value) ? tupleOf(value.map(withSortedKeys)) : value.map(withSortedKeys);
  return isMapping(value)
    ? new Map([...value].sort(([a], [b]) => keyOrder(a, b)).map(([key, item]) => [key, withSortedKeys(item)]))
    : value;
}

/** Cuts a long string at line ends, and then between words, into literals that Python would join again. */
function textPieces(text: string, room: number, reserved: number): string[] {
  const lines = splitLines(text, true);
  return lines.flatMap((line, lineIndex) => {
    const words = line.match(/\S*\s*/g)?.slice(0, -1) ?? [];
    const pieces = [''];
    for (const [index, word] of words.entries()) {
      const isLast = lineIndex === lines.length - 1 && index === words.length - 1;
      const current = pieces.at(-1) ?? '';
      if (current !== '' && lengthOf(reprOf(current + word)) > room - (isLast ? reserved : 0)) pieces.push(word);
      else pieces[pieces.length - 1] = current + word;
    }
    return pieces.map(reprOf);
  });
}

function mappingLines(mapping: Mapping, column: number, reserved: number): string[] {
  return Array.from(mapping, ([key, item], index) => {
    const label = `${reprOf(key)}: `;
    return label + layOut(item, column + lengthOf(label), index === mapping.size - 1 ? reserved : 1);
  });
}

/** `column` is where the value starts, and `reserved` is the room for what follows it on its last line. */
function layOut(value: Datum, column: number, reserved: number): string {
  const flat = reprOf(value);
  if (lengthOf(flat) <= WIDTH - column - reserved) return flat;
  const separator = `,\n${' '.repeat(column + 1)}`;
  if (isMapping(value)) return `{${mappingLines(value, column + 1, reserved + 1).join(separator)}}`;
  if (Array.isArray(value)) {
    const closer = isTuple(value) ? (value.length === 1 ? ',)' : ')') : ']';
    const lines = value.map((item, index) =>
      layOut(item, column + 1, index === value.length - 1 ? reserved + closer.length : 1),
    );
    return flat.charAt(0) + lines.join(separator) + closer;
  }
  if (typeof value !== 'string' || value === '') return flat;
  if (column > 0) return textPieces(value, WIDTH - column, reserved).join(`\n${' '.repeat(column)}`);
  const pieces = textPieces(value, WIDTH - 1, 1);
  return pieces.length === 1 ? flat : `(${pieces.join('\n ')})`;
}

/** Python's `pprint.pformat`. */
export function prettyPrinted(value: Datum): string {
  // Bounds the size of what is about to be walked.
  holdsObjects(value);
  return layOut(withSortedKeys(value), 0, 0);
}
