import type { Category, Range } from './characters.ts';
import type { CharacterSet, Mode, Scanner } from './syntax.ts';

const CONTROL_ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

/** Reads one character as itself or as an escape, or else a category such as `\d`. */
export function readCharacter(scanner: Scanner): number | Category {
  const start = scanner.offset;
  if (!scanner.take('\\')) return scanner.takeCodePoint();
  if (scanner.atEnd) scanner.fail('a backslash ends the pattern', start);
  const category = scanner.takeMatch(/[dDsSwW]/y);
  if (category) return category[0] as Category;
  const numeric = scanner.takeMatch(/[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}/y)?.[0];
  if (numeric !== undefined) {
    const isOctal = /^\d/.test(numeric);
    const code = isOctal ? Number.parseInt(numeric, 8) : Number.parseInt(numeric.slice(1), 16);
    return code > (isOctal ? 0xff : 0x10ffff) ? scanner.fail(`the escape \\${numeric} is out of range`, start) : code;
  }
  const letter = scanner.takeMatch(/[A-Za-z\d]/y)?.[0];
  if (letter === undefined) return scanner.takeCodePoint();
  if (letter === 'N') scanner.fail('characters by name (\\N) are not supported', start);
  return (
    CONTROL_ESCAPES[letter] ??
    scanner.fail(`${'xuU'.includes(letter) ? 'incomplete' : 'bad'} escape \\${letter}`, start)
  );
}

export function singleSet(member: number | Category, mode: Mode): CharacterSet {
  return typeof member === 'number'
    ? { kind: 'set', ranges: [[member, member]], categories: [], negated: false, mode }
    : { kind: 'set', ranges: [], categories: [member], negated: false, mode };
}

/** Reads a class whose `[` has just been taken. */
export function readClass(scanner: Scanner, mode: Mode): CharacterSet {
  const start = scanner.offset - 1;
  const negated = scanner.take('^');
  const ranges: Range[] = [];
  const categories: Category[] = [];
  const readMember = (): number | Category =>
    scanner.atEnd ? scanner.fail('this [ is never closed', start) : readCharacter(scanner);
  do {
    const memberStart = scanner.offset;
    const low = readMember();
    if (!scanner.sees('-]') && scanner.take('-')) {
      const high = readMember();
      if (typeof low !== 'number' || typeof high !== 'number' || high < low) {
        scanner.fail(`bad character range ${scanner.pattern.slice(memberStart, scanner.offset)}`, memberStart);
      }
      ranges.push([low, high]);
    } else if (typeof low === 'number') ranges.push([low, low]);
    else categories.push(low);
  } while (!scanner.take(']'));
  return { kind: 'set', ranges, categories, negated, mode };
}
