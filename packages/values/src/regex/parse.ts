import { once } from '../once.ts';
import { readCharacter, readClass, singleSet } from './parse-characters.ts';
import { type Alternatives, type Anchor, type Mode, type RegexNode, Scanner } from './syntax.ts';

const MAX_DEPTH = 200;
const identifier = once(() => /^[\p{XID_Start}_]\p{XID_Continue}*$/u);

class Parser {
  private readonly scanner: Scanner;
  private readonly groupNumbers = new Map<string, number>();
  private readonly openGroups = new Set<number>();
  private groupCount = 0;
  private depth = 0;
  /** The letters of every `(?i)` seen. They apply to the whole pattern, wherever they stand. */
  globalFlags = '';

  constructor(pattern: string) {
    this.scanner = new Scanner(pattern);
  }

  pattern(mode: Mode): Alternatives {
    const alternatives = this.alternatives(mode);
    return this.scanner.atEnd ? alternatives : this.scanner.fail('this ) closes nothing');
  }

  private alternatives(mode: Mode): Alternatives {
    const alternatives = [this.sequence(mode)];
    while (this.scanner.take('|')) alternatives.push(this.sequence(this.depth > 0 ? mode : mode + this.globalFlags));
    return alternatives;
  }

  private sequence(outerMode: Mode): RegexNode[] {
    const { scanner } = this;
    const items: RegexNode[] = [];
    let mode = outerMode;
    let isRepeated = false;
    while (!scanner.atEnd && !scanner.sees('|') && !scanner.sees(')')) {
      if (mode.includes('x') && scanner.takeMatch(/[ \t-\r]+|#[^\n]*/y)) continue;
      if (scanner.takeMatch(/\(\?#(?:\\.|[^\\)])*\)/sy)) continue;
      const flags = scanner.takeMatch(/\(\?([aimsux]+)\)/y)?.[1];
      if (flags !== undefined) {
        this.globalFlags += flags;
        mode += flags;
        continue;
      }
      const start = scanner.offset;
      const quantifier = this.quantifier();
      if (quantifier === undefined) items.push(this.atom(mode));
      else if (isRepeated) scanner.fail('a repeat is repeated', start);
      else items.push(this.repeat(items.pop(), quantifier, start));
      isRepeated = quantifier !== undefined;
    }
    return items;
  }

  /** Braces that do not form a count are ordinary characters. */
  private quantifier(): string | undefined {
    const start = this.scanner.offset;
    const match = this.scanner.takeMatch(/[*+?]|\{(?!\})(\d*)(?:,(\d*))?\}/y);
    if (!match) return undefined;
    const [text, least, most = least] = match;
    if (least === undefined) return text;
    if (most && Number(most) < Number(least)) this.scanner.fail(`the counts in ${text} are in the wrong order`, start);
    return `{${least || 0},${most}}`;
  }

  private repeat(item: RegexNode | undefined, quantifier: string, start: number): RegexNode {
    if (item === undefined || item.kind === 'anchor') return this.scanner.fail('nothing to repeat', start);
    if (this.scanner.take('+')) return { kind: 'atomic', body: [[{ kind: 'repeat', item, quantifier }]] };
    return { kind: 'repeat', item, quantifier: this.scanner.take('?') ? `${quantifier}?` : quantifier };
  }

  private atom(mode: Mode): RegexNode {
    const { scanner } = this;
    const start = scanner.offset;
    if (scanner.take('(')) return this.group(mode, start);
    if (scanner.take('[')) return readClass(scanner, mode);
    if (scanner.take('.')) {
      return { kind: 'set', ranges: mode.includes('s') ? [] : [[10, 10]], categories: [], negated: true, mode };
    }
    const anchor = scanner.takeMatch(/[$^]|\\[AZbB]/y)?.[0].at(-1);
    if (anchor !== undefined) return { kind: 'anchor', anchor: anchor as Anchor, mode };
    const group = scanner.takeMatch(/\\(?![0-7]{3})([1-9]\d?)/y)?.[1];
    if (group !== undefined) return this.reference(Number(group), mode, start);
    return singleSet(readCharacter(scanner), mode);
  }

  private reference(group: number, mode: Mode, offset: number): RegexNode {
    if (group > this.groupCount) this.scanner.fail(`there is no group ${group} before this reference`, offset);
    if (this.openGroups.has(group)) this.scanner.fail('a group cannot refer to itself', offset);
    return { kind: 'reference', group, mode, offset };
  }

  private body(mode: Mode, start: number): Alternatives {
    if (++this.depth > MAX_DEPTH) this.scanner.fail(`groups are nested more than ${MAX_DEPTH} deep`, start);
    const body = this.alternatives(mode);
    this.depth--;
    return this.scanner.take(')') ? body : this.scanner.fail('this ( is never closed', start);
  }

  private capture(name: string | undefined, mode: Mode, start: number): RegexNode {
    const number = ++this.groupCount;
    if (name !== undefined) {
      if (!identifier().test(name)) this.scanner.fail(`'${name}' cannot be the name of a group`, start);
      if (this.groupNumbers.has(name)) this.scanner.fail(`two groups are named '${name}'`, start);
      this.groupNumbers.set(name, number);
    }
    this.openGroups.add(number);
    const body = this.body(mode, start);
    this.openGroups.delete(number);
    return { kind: 'capture', name, body };
  }

  private group(mode: Mode, start: number): RegexNode {
    const { scanner } = this;
    if (!scanner.take('?')) return this.capture(undefined, mode, start);
    const name = scanner.takeMatch(/P<([^>]*)>/y)?.[1];
    if (name !== undefined) return this.capture(name, mode, start);
    const referred = scanner.takeMatch(/P=([^)]*)\)/y)?.[1];
    if (referred !== undefined) {
      const group = this.groupNumbers.get(referred) ?? scanner.fail(`no group is named '${referred}'`, start);
      return this.reference(group, mode, start);
    }
    const opener = scanner.takeMatch(/:|<?[=!]/y)?.[0];
    if (opener !== undefined) return { kind: 'group', opener, body: this.body(mode, start) };
    if (scanner.take('>')) return { kind: 'atomic', body: this.body(mode, start) };
    if (scanner.sees('(')) scanner.fail('conditional groups are not supported', start);
    const [, added = '', removed = ''] =
      scanner.takeMatch(/([aimsux]*)(?:-([imsx]+))?:/y) ?? scanner.fail('unknown kind of group', start);
    const dropped = added.includes('u') ? `${removed}a` : removed;
    const inner = [...mode, ...added].filter((letter) => !dropped.includes(letter)).join('');
    return { kind: 'group', opener: ':', body: this.body(inner, start) };
  }
}

export function parseRegex(pattern: string, mode: Mode): Alternatives {
  const parser = new Parser(pattern);
  const tree = parser.pattern(mode);
  const late = [...parser.globalFlags].filter((letter) => !mode.includes(letter)).join('');
  return late === '' ? tree : parseRegex(pattern, mode + late);
}
