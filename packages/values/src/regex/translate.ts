// Trees and targets hold patterns for Python's `re`, whose syntax and meaning differ from JavaScript's in many small
// ways. So a pattern is parsed into a tree by `parse.ts`, and this file writes the tree out as a JavaScript expression
// that matches the same texts.
import { messageOf } from '../errors.ts';
import { categorySource, rangesSource, withOtherCases } from './characters.ts';
import { parseRegex } from './parse.ts';
import { type Alternatives, type Anchor, type CharacterSet, type Mode, RegexError, type RegexNode } from './syntax.ts';

const TOO_LARGE = 'the pattern is too large';
const ALWAYS_SMALL_ENOUGH = 500;
/** Each takes the engine milliseconds to compile, and nothing can interrupt that. `\w` or `\W` is one, and `\b` four. */
const MAX_UNICODE_CLASSES = 256;

export interface RegexFlags {
  readonly ignoreCase?: boolean;
  readonly multiline?: boolean;
  readonly dotAll?: boolean;
  readonly verbose?: boolean;
  readonly global?: boolean;
  readonly sticky?: boolean;
}

/** Hides the groups that stand in for atomic ones, so that the others keep Python's numbers. */
function withoutHelperGroups(helpers: readonly number[]): new (source: string, flags: string) => RegExp {
  return class extends RegExp {
    override exec(text: string): RegExpExecArray | null {
      const match = super.exec(text);
      for (const number of helpers.toReversed()) match?.splice(number, 1);
      return match;
    }
  };
}

function anchorSource(anchor: Anchor, mode: Mode): string {
  const word = `[${categorySource('w', mode.includes('a'))}]`;
  // JavaScript's own multiline mode would also break lines at \r, U+2028 and U+2029.
  switch (anchor) {
    case 'A':
      return '^';
    case 'Z':
      return '$';
    case '^':
      return mode.includes('m') ? '(?<=^|\\n)' : '^';
    case '$':
      return mode.includes('m') ? '(?=\\n|$)' : '(?=\\n?$)';
    case 'b':
      return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
    case 'B':
      return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word})(?:(?<=[^])|(?=[^])))`;
  }
}

function modesIn(alternatives: Alternatives): Mode[] {
  return alternatives.flat().flatMap((node) => {
    if (node.kind === 'repeat') return modesIn([[node.item]]);
    return 'body' in node ? modesIn(node.body) : [node.mode];
  });
}

class Translator {
  /** JavaScript's number for each of Python's groups. */
  private readonly numbers = [0];
  readonly helpers: number[] = [];

  constructor(
    private readonly pattern: string,
    /** The whole expression gets the `i` flag. Otherwise each part that ignores case lists both cases. */
    private readonly foldsCase: boolean,
  ) {}

  source(alternatives: Alternatives): string {
    return alternatives.map((items) => items.map((item) => this.node(item)).join('')).join('|');
  }

  private set({ ranges, categories, negated, mode }: CharacterSet): string {
    const ascii = mode.includes('a');
    const members = mode.includes('i') && !this.foldsCase ? withOtherCases(ranges, ascii) : ranges;
    const inside = rangesSource(members) + categories.map((category) => categorySource(category, ascii)).join('');
    const isOneCharacter = !negated && categories.length === 0 && members.length === 1 && !inside.includes('-');
    return isOneCharacter ? inside : `[${negated ? '^' : ''}${inside}]`;
  }

  private node(node: RegexNode): string {
    const nextNumber = this.numbers.length + this.helpers.length;
    switch (node.kind) {
      case 'set':
        return this.set(node);
      case 'anchor':
        return anchorSource(node.anchor, node.mode);
      case 'reference':
        if (node.mode.includes('i') && !this.foldsCase) {
          throw new RegexError('a reference can ignore case only if the whole pattern does', this.pattern, node.offset);
        }
        return `\\${this.numbers[node.group]}`;
      case 'capture':
        this.numbers.push(nextNumber);
        return `(${node.name === undefined ? '' : `?<${node.name}>`}${this.source(node.body)})`;
      case 'group':
        return `(?${node.opener}${this.source(node.body)})`;
      case 'atomic':
        // A lookahead is never backtracked into, and the reference then consumes what it saw.
        this.helpers.push(nextNumber);
        return `(?=(${this.source(node.body)}))\\${nextNumber}`;
      case 'repeat':
        return node.item.kind === 'set'
          ? this.node(node.item) + node.quantifier
          : `(?:${this.node(node.item)})${node.quantifier}`;
    }
  }
}

/**
 * The engine finds a pattern too large only when it first runs it. This runs it behind a prefix that fails at once,
 * and that leaves a margin for callers who are deeper in the stack.
 */
function checkSize(source: string, flags: string): void {
  const trial = new RegExp(`${'(?:ab|c)'.repeat(100)}(?:${source})`, `${flags}y`);
  // Text outside Latin-1 needs the most code.
  trial.test('\u0100');
}

/**
 * Compiles a pattern of Python's `re`. Use `sticky` for `re.match`. Two differences are the engine's own: a
 * reference to a group that took no part matches nothing instead of failing, and a group inside a repeat forgets
 * what it captured in earlier rounds.
 */
export function pythonRegex(pattern: string, flags: RegexFlags = {}): RegExp {
  const letter = (isSet: boolean | undefined, name: string): string => (isSet ? name : '');
  const { ignoreCase, multiline, dotAll, verbose, global, sticky } = flags;
  const tree = parseRegex(
    pattern,
    letter(ignoreCase, 'i') + letter(multiline, 'm') + letter(dotAll, 's') + letter(verbose, 'x'),
  );
  const foldsCase = modesIn(tree).every((mode) => mode.includes('i') && !mode.includes('a'));
  const translator = new Translator(pattern, foldsCase);
  const source = translator.source(tree);
  if (source.split(/\\p\{[LM]\}/).length - 1 > MAX_UNICODE_CLASSES) throw new RegexError(TOO_LARGE, pattern, 0);
  const Compiled = translator.helpers.length > 0 ? withoutHelperGroups(translator.helpers) : RegExp;
  const engineFlags = `u${letter(foldsCase, 'i')}`;
  try {
    if (pattern.length > ALWAYS_SMALL_ENOUGH) checkSize(source, engineFlags);
    return new Compiled(source, `${engineFlags}${letter(global, 'g')}${letter(sticky, 'y')}`);
  } catch (error) {
    const reason = messageOf(error).replace(/^.*: /s, '').toLowerCase();
    throw new RegexError(/too large|stack/.test(reason) ? TOO_LARGE : reason, pattern, 0);
  }
}
