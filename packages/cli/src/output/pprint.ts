import { isDict, isList, repr, Tuple, tuple, type Value } from '@muster/values';
import type { Style } from './style.ts';
import { sortedEntries } from './text.ts';

const WIDTH = 80;

/** Where a value starts on its line, and how many closing characters follow it. */
interface Place {
  readonly column: number;
  readonly trailing: number;
}

function withSortedKeys(value: Value): Value {
  if (isDict(value)) return new Map(sortedEntries(value).map(([key, member]) => [key, withSortedKeys(member)]));
  if (!isList(value)) return value;
  return value instanceof Tuple ? tuple(value.map(withSortedKeys)) : value.map(withSortedKeys);
}

/** Cuts text after line ends and spaces into literals that fit. */
function textPieces(text: string, { column, trailing }: Place): string[] {
  const pieces: string[] = [];
  const lines = text.split(/(?<=\n)/);
  lines.forEach((line, lineIndex) => {
    const words = line.split(/(?<=\s)(?=\S)/);
    let piece = '';
    words.forEach((word, wordIndex) => {
      const isLast = lineIndex === lines.length - 1 && wordIndex === words.length - 1;
      if (piece !== '' && column + repr(piece + word).length + (isLast ? trailing : 0) > WIDTH) {
        pieces.push(repr(piece));
        piece = '';
      }
      piece += word;
    });
    pieces.push(repr(piece));
  });
  return pieces;
}

function stacked(parts: readonly string[], separator: string, column: number): string {
  return parts.join(`${separator}\n${' '.repeat(column)}`);
}

function layOut(value: Value, place: Place, step: number): string {
  const flat = repr(value);
  if (place.column + flat.length + place.trailing <= WIDTH) return flat;
  if (typeof value === 'string') return stacked(textPieces(value, place), '', place.column);

  const column = place.column + step;
  const gap = ' '.repeat(Math.max(step - 1, 0));
  if (isDict(value)) {
    const members = [...value].map(([key, member], index) => {
      const label = `${repr(key)}: `;
      const trailing = index === value.size - 1 ? place.trailing + 1 : 1;
      return label + layOut(member, { column: column + label.length, trailing }, step);
    });
    return members.length > 0 ? `{${gap}${stacked(members, ',', column)}}` : flat;
  }
  if (!isList(value) || value.length === 0) return flat;
  const [open, close] = value instanceof Tuple ? ['(', value.length === 1 ? ',)' : ')'] : ['[', ']'];
  const items = value.map((item, index) =>
    layOut(item, { column, trailing: index === value.length - 1 ? place.trailing + close.length : 1 }, step),
  );
  return open + gap + stacked(items, ',', column) + close;
}

/** The layout of Python's `pprint`. */
export function pprint(data: Value, { indent }: Style): string {
  if (typeof data === 'string' && repr(data).length > WIDTH) {
    const pieces = textPieces(data, { column: 1, trailing: 1 });
    return pieces.length > 1 ? `(${stacked(pieces, '', 1)})` : repr(data);
  }
  const step = typeof indent === 'number' && indent >= 0 ? indent : 1;
  return layOut(withSortedKeys(data), { column: 0, trailing: 0 }, step);
}
