import { sortedEntries } from '../compare.ts';
import { repr } from '../repr.ts';
import { type Dict, isDict, isFloat, isList, OrderedDict, Tuple, type Value } from '../value.ts';
import { LINE_BREAK, type TextPlace, writeDoubleQuoted, writeText } from './dump-text.ts';
import { Page } from './page.ts';

export interface DumpYamlOptions {
  /** `true` for flow style, `false` for block style. By default only collections of scalars are in flow style. */
  readonly flow?: boolean | null;
  /** From 2, the default, to 9. */
  readonly indent?: number;
  /** Lines are folded past this column: 80 by default, never if negative. */
  readonly width?: number;
  /** By default keys are sorted, except in an `OrderedDict`. */
  readonly sortKeys?: boolean;
  /** True by default. Otherwise characters outside ASCII are escaped. */
  readonly allowUnicode?: boolean;
}

type Collection = Value[] | Dict;

interface Place {
  /** That of the enclosing collection, or `undefined` at the top. */
  readonly indent: number | undefined;
  readonly inFlow: boolean;
  readonly role: 'item' | 'key' | 'value';
}

const LONGEST_SIMPLE_KEY = 128;

function isCollection(value: Value): value is Collection {
  return isList(value) || isDict(value);
}

function membersOf(collection: Collection): Value[] {
  return isList(collection) ? collection : [...collection].flat();
}

function literal(value: Value): string {
  if (value === null || typeof value === 'boolean') return String(value);
  if (!isFloat(value)) return repr(value);
  // YAML 1.1 reads a float only if it has a dot.
  return repr(value)
    .replace(/inf|nan/, '.$&')
    .replace(/^(-?\d)e/, '$1.0e');
}

function base64Lines(bytes: Uint8Array): string[] {
  const encoded = Buffer.from(bytes).toString('base64');
  return encoded.match(/.{1,76}/g) ?? [];
}

/** Whether a key can be followed by its colon on the same line. Others are introduced by `?`. */
function isSimpleKey(key: Value): boolean {
  if (isCollection(key)) return membersOf(key).length === 0;
  if (key instanceof Uint8Array) return key.length === 0;
  const text = typeof key === 'string' ? key : literal(key);
  return !LINE_BREAK.test(text) && Buffer.byteLength(text) <= LONGEST_SIMPLE_KEY;
}

class Dumper {
  private readonly page: Page;
  private readonly step: number;
  /** Collections that occur more than once are written once, under these names. */
  private readonly anchors = new Map<Value, string>();
  private readonly written = new Set<Value>();

  constructor(private readonly options: DumpYamlOptions) {
    const { indent = 2, width = 80 } = options;
    this.step = indent >= 2 && indent <= 9 ? indent : 2;
    this.page = new Page(width < 0 ? Number.POSITIVE_INFINITY : width > this.step * 2 ? width : 80);
  }

  document(value: Value): string {
    this.nameRepeats(value, new Set());
    this.node(value, { indent: undefined, inFlow: false, role: 'item' });
    this.page.moveTo(0);
    return this.page.text;
  }

  private entries(dict: Dict): [Value, Value][] {
    return (this.options.sortKeys ?? !(dict instanceof OrderedDict)) ? sortedEntries(dict) : [...dict];
  }

  private nameRepeats(value: Value, seen: Set<Value>): void {
    if (!isCollection(value) || (value instanceof Tuple && value.length === 0)) return;
    if (!seen.has(value)) {
      seen.add(value);
      for (const member of isList(value) ? value : this.entries(value).flat()) this.nameRepeats(member, seen);
    } else if (!this.anchors.has(value)) {
      this.anchors.set(value, `id${String(this.anchors.size + 1).padStart(3, '0')}`);
    }
  }

  private node(value: Value, place: Place): void {
    const anchor = this.anchors.get(value);
    if (anchor !== undefined) {
      const isRepeat = this.written.has(value);
      this.page.token(`${isRepeat ? '*' : '&'}${anchor}`);
      if (isRepeat) return;
      this.written.add(value);
    }
    const indent = (place.indent ?? 0) + this.step;
    if (!isCollection(value)) {
      const { allowUnicode = true } = this.options;
      this.scalar(value, { indent, inFlow: place.inFlow, isKey: place.role === 'key', allowUnicode });
    } else if (place.inFlow || this.prefersFlow(value)) this.flowCollection(value, indent);
    else if (isDict(value)) this.blockMapping(value, place.indent === undefined ? 0 : indent);
    else {
      const levelWithKey = place.role === 'value' && !this.page.isInMargin;
      this.blockList(value, place.indent === undefined || levelWithKey ? (place.indent ?? 0) : indent);
    }
  }

  private prefersFlow(collection: Collection): boolean {
    const members = membersOf(collection);
    if (members.length === 0) return true;
    return this.options.flow ?? !members.some((member) => isCollection(member) || member instanceof Uint8Array);
  }

  private scalar(value: Value, place: TextPlace): void {
    if (typeof value === 'string') writeText(this.page, value, place);
    else if (value instanceof Uint8Array) this.bytes(base64Lines(value), place);
    else this.page.token(literal(value));
  }

  private bytes(lines: readonly string[], place: TextPlace): void {
    this.page.token('!!binary');
    if (place.inFlow || lines.length === 0) {
      writeDoubleQuoted(this.page, lines.map((line) => `${line}\n`).join(''), place);
      return;
    }
    this.page.token('|');
    for (const line of lines) {
      this.page.moveTo(place.indent);
      this.page.append(line);
    }
    this.page.lineBreak();
  }

  private flowCollection(collection: Collection, indent: number): void {
    const { page } = this;
    const write = (value: Value, role: Place['role']): void => this.node(value, { indent, inFlow: true, role });
    const wrap = (): void => {
      if (page.isPastWidth) page.moveTo(indent);
    };
    page.openBracket(isList(collection) ? '[' : '{');
    const entries = isList(collection)
      ? collection.map((item) => [undefined, item] as const)
      : this.entries(collection);
    entries.forEach(([key, value], index) => {
      if (index > 0) page.append(',');
      wrap();
      if (key !== undefined && isSimpleKey(key)) {
        write(key, 'key');
        page.append(':');
      } else if (key !== undefined) {
        page.token('?');
        write(key, 'value');
        wrap();
        page.token(':');
      }
      write(value, 'value');
    });
    page.append(isList(collection) ? ']' : '}');
  }

  private blockList(list: readonly Value[], indent: number): void {
    for (const item of list) {
      this.page.moveTo(indent);
      this.page.marginMark('-');
      this.node(item, { indent, inFlow: false, role: 'item' });
    }
  }

  private blockMapping(dict: Dict, indent: number): void {
    const { page } = this;
    for (const [key, value] of this.entries(dict)) {
      page.moveTo(indent);
      if (isSimpleKey(key)) {
        this.node(key, { indent, inFlow: false, role: 'key' });
        page.append(':');
      } else {
        page.marginMark('?');
        this.node(key, { indent, inFlow: false, role: 'value' });
        page.moveTo(indent);
        page.marginMark(':');
      }
      this.node(value, { indent, inFlow: false, role: 'value' });
    }
  }
}

/** The same bytes as Salt's `safe_dump`, final line break included, except that U+2028 and U+2029 are escaped. */
export function dumpYaml(value: Value, options: DumpYamlOptions = {}): string {
  return new Dumper(options).document(value);
}
