import type { Expression, NodeOf, Statement } from '../syntax/tree.ts';
import { type Guard, guardOf } from './guards.ts';
import { type Constants, descendantsOf } from './nodes.ts';

/** Stands in a sketch for what an expression would write. Each has its own number, so that keys stay distinct. */
export const HOLE = /\ue000\d+\ue001/;

export interface SketchLine {
  readonly text: string;
  /** In the template. */
  readonly line: number;
  /** The `if`s and `for`s around it, as a path. A line is written whenever one whose path starts with its own is. */
  readonly branch: string;
  readonly guard: Guard;
  /** Here an expression or an include writes whole lines. The text is only the indentation of its tag. */
  readonly isGap: boolean;
}

/** What a template might write, with one branch of each `if` and one round of each loop. */
export type Sketch = readonly SketchLine[];

type Setting = Pick<SketchLine, 'branch' | 'guard'>;
type Piece = Setting & { readonly kind: 'text' | 'hole' | 'gap'; readonly text: string; readonly line: number };

/** Bounds the work on a chain of very many `elif`s. */
const MOST_SKETCHES = 200;

export function plainSketch(text: string): Sketch {
  const setting = { branch: '', guard: undefined, isGap: false };
  return text.split(/\r\n?|\n/).map((content, index) => ({ ...setting, text: content, line: index + 1 }));
}

function linesOf(pieces: readonly Piece[], source: readonly string[]): Sketch {
  const lines: SketchLine[] = [];
  let gaps: SketchLine[] = [];
  let current: SketchLine | undefined;
  const endLine = (): void => {
    lines.push(...(current ? [current] : []), ...gaps);
    [current, gaps] = [undefined, []];
  };
  for (const [index, { kind, text, line, ...setting }] of pieces.entries()) {
    const [, indentation = '', start] = /^(\s*)(\{\{)?/.exec(kind === 'text' ? '' : (source[line - 1] ?? '')) ?? [];
    const next = pieces[index + 1];
    const endsLine = !next || next.line > line || /^[ \t]*[\r\n]/.test(next.text);
    const startsLine = !current?.text.trim() || current.line < line;
    if (kind === 'gap' || (kind === 'hole' && start && startsLine && endsLine)) {
      gaps.push({ ...setting, text: indentation, line, isGap: true });
      continue;
    }
    for (const [offset, part] of text.split(/\r\n?|\n/).entries()) {
      if (offset > 0) endLine();
      // A line belongs where its first visible character was written.
      const place = current?.text.trim() ? current : { ...setting, line: line + offset, isGap: false };
      current = { ...place, text: (current?.text ?? '') + part };
    }
  }
  endLine();
  return lines;
}

/** Enough sketches for every branch to be in one. Nothing is evaluated but `constants`. */
export function sketchesOf(root: Statement, source: string, constants: Constants): Sketch[] {
  const branches = new Map<Statement, number>();
  let [pieces, holes]: [Piece[], number] = [[], 0];

  const isNew = (branch: Statement): boolean => !branches.has(branch) || hasNewBranch(branch);
  function hasNewBranch(node: Statement): boolean {
    if (node.typename === 'If') return isNew(node.body) || (node.else_ ? isNew(node.else_) : false);
    if (node.typename === 'NodeList') return node.children.some(hasNewBranch);
    return ['For', 'With', 'Autoescape', 'Block'].includes(node.typename) && 'body' in node && hasNewBranch(node.body);
  }

  function enter(branch: Statement, outer: Setting, guard?: Guard): void {
    branches.set(branch, branches.get(branch) ?? branches.size);
    write(branch, { branch: `${outer.branch}${branches.get(branch)}/`, guard: outer.guard ?? guard });
  }

  function choose({ cond, body, else_ }: NodeOf<'If'>, setting: Setting): void {
    if (else_ && !isNew(body) && isNew(else_)) enter(else_, setting, guardOf(cond, false));
    else enter(body, setting, guardOf(cond, true));
  }

  function print(node: Expression, setting: Setting): void {
    const text = node.typename === 'TemplateData' ? node.value : constants.textOf(node);
    const line = Math.min(...Array.from(descendantsOf(node), ({ lineno }) => lineno));
    if (text === undefined) pieces.push({ ...setting, line, kind: 'hole', text: `\ue000${holes++}\ue001` });
    else pieces.push({ ...setting, line, kind: 'text', text });
  }

  function write(node: Statement, setting: Setting): void {
    const writesUnknownText =
      ['Include', 'Caller', 'Extends'].includes(node.typename) || (node.typename === 'Capture' && node.target === null);
    if (writesUnknownText) pieces.push({ ...setting, kind: 'gap', text: '', line: node.lineno });
    else if (node.typename === 'NodeList') for (const child of node.children) write(child, setting);
    else if (node.typename === 'Output') for (const child of node.children) print(child, setting);
    else if (node.typename === 'If') choose(node, setting);
    else if (node.typename === 'For') enter(node.body, setting);
    else if (node.typename === 'With' || node.typename === 'Autoescape' || node.typename === 'Block')
      write(node.body, setting);
  }

  const sourceLines = source.split(/\r\n?|\n/);
  const sketches: Sketch[] = [];
  do {
    pieces = [];
    write(root, { branch: '', guard: undefined });
    sketches.push(linesOf(pieces, sourceLines));
  } while (hasNewBranch(root) && sketches.length < MOST_SKETCHES);
  return sketches;
}
