// JavaScript's own JSON reorders keys that look like numbers, reads `1.0` as `1` and rounds large integers. This parser
// and `dump.ts` keep all three as Python does.
import { MusterError } from '../errors.ts';
import { positionFinder } from '../position.ts';
import { type Dict, float, int, type Value } from '../value.ts';

const MAX_DEPTH = 500;
const NUMBER = /-?(?:0|[1-9]\d*)((?:\.\d+)?(?:[eE][+-]?\d+)?)/y;
const STRING_STOP = /["\\]|[^ -\uffff]/g;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const WORDS: readonly (readonly [string, Value])[] = [
  ['true', true],
  ['false', false],
  ['null', null],
  ['NaN', Number.NaN],
  ['Infinity', Number.POSITIVE_INFINITY],
  ['-Infinity', Number.NEGATIVE_INFINITY],
];

class JsonReader {
  private at = 0;

  constructor(private readonly text: string) {}

  document(): Value {
    const value = this.value(0);
    if (this.peek() !== undefined) this.fail('there is more after the value');
    return value;
  }

  private fail(problem: string, offset = this.at): never {
    const { line, column } = positionFinder(this.text)(offset);
    throw new MusterError('INVALID_JSON', `Invalid JSON at line ${line}, column ${column}: ${problem}`);
  }

  /** The next character that is not white space. */
  private peek(): string | undefined {
    let next = this.text[this.at];
    while (next === ' ' || next === '\n' || next === '\t' || next === '\r') next = this.text[++this.at];
    return next;
  }

  private take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  private value(depth: number): Value {
    if (depth > MAX_DEPTH) this.fail(`values are nested more than ${MAX_DEPTH} deep`);
    if (this.take('{')) return this.dict(depth + 1);
    if (this.take('[')) return this.list(depth + 1);
    if (this.peek() === '"') return this.string();
    NUMBER.lastIndex = this.at;
    const number = NUMBER.exec(this.text);
    if (number) {
      const [digits, fraction] = number;
      this.at += digits.length;
      if (fraction) return float(Number(digits));
      return digits.length < 16 ? Number(digits) || 0 : int(BigInt(digits));
    }
    const [word, value] = WORDS.find(([name]) => this.text.startsWith(name, this.at)) ?? this.fail('expected a value');
    this.at += word.length;
    return value;
  }

  private string(): string {
    const start = this.at++;
    let hasEscapes = false;
    for (;;) {
      STRING_STOP.lastIndex = this.at;
      const stop = STRING_STOP.exec(this.text) ?? this.fail('this string is never closed', start);
      this.at = stop.index;
      if (stop[0] === '"') break;
      if (stop[0] !== '\\') this.fail('a control character in a string must be escaped');
      ESCAPE.lastIndex = this.at;
      if (!ESCAPE.test(this.text)) this.fail('unknown escape');
      this.at = ESCAPE.lastIndex;
      hasEscapes = true;
    }
    this.at++;
    return hasEscapes ? JSON.parse(this.text.slice(start, this.at)) : this.text.slice(start + 1, this.at - 1);
  }

  private list(depth: number): Value[] {
    const list: Value[] = [];
    if (this.take(']')) return list;
    do list.push(this.value(depth));
    while (this.take(','));
    return this.take(']') ? list : this.fail("expected ',' or ']'");
  }

  private dict(depth: number): Dict {
    const dict: Dict = new Map();
    if (this.take('}')) return dict;
    do {
      if (this.peek() !== '"') this.fail('expected a key in double quotes');
      const key = this.string();
      if (!this.take(':')) this.fail("expected ':'");
      dict.set(key, this.value(depth));
    } while (this.take(','));
    return this.take('}') ? dict : this.fail("expected ',' or '}'");
  }
}

/** Python's `json.loads`. */
export function parseJson(text: string): Value {
  return new JsonReader(text.startsWith('\ufeff') ? text.slice(1) : text).document();
}
