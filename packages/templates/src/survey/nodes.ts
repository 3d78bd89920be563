import type { Value } from '@muster/values';
import type { Expression, Statement } from '../syntax/tree.ts';

export type AnyNode = Expression | Statement;

function nodesWithin(part: unknown): AnyNode[] {
  if (typeof part !== 'object' || part === null) return [];
  return 'typename' in part ? [part as AnyNode] : Object.values(part).flatMap(nodesWithin);
}

export function childrenOf(node: AnyNode): AnyNode[] {
  return node.typename === 'Literal' ? [] : Object.values(node).flatMap(nodesWithin);
}

export function* descendantsOf(node: AnyNode): Iterable<AnyNode> {
  yield node;
  for (const child of childrenOf(node)) yield* descendantsOf(child);
}

function boundNames(node: AnyNode): unknown[] {
  if (node.typename === 'With') return node.bindings.map(([target]) => target);
  if (node.typename === 'FromImport') return node.names.map(([, alias]) => alias);
  if ('macro' in node) return node.macro.parameters.map(({ name }) => name);
  return 'target' in node ? [node.target] : [];
}

/** The text that is the same in every render: literals, the file's own place, and variables set once from those. */
export class Constants {
  /** By name, each value that it is given. One that is not a plain assignment is `undefined`. */
  readonly #assigned = new Map<string, (Expression | undefined)[]>();
  readonly #texts = new Map<string, string | undefined>();

  constructor(
    root: Statement,
    private readonly variables: ReadonlyMap<string, Value>,
  ) {
    for (const node of descendantsOf(root)) {
      const value = node.typename === 'Set' && typeof node.target === 'string' ? node.value : undefined;
      for (const name of boundNames(node).flat(Number.POSITIVE_INFINITY)) {
        if (typeof name === 'string') this.#assigned.set(name, [...(this.#assigned.get(name) ?? []), value]);
      }
    }
  }

  isAssigned(name: string): boolean {
    return this.#assigned.has(name);
  }

  textOf(node: Expression): string | undefined {
    if (node.typename === 'Literal') return typeof node.value === 'string' ? node.value : undefined;
    if (node.typename === 'Symbol') return this.#variable(node.value);
    if (node.typename === 'LookupVal') return this.#partOfSplit(node.target, node.val);
    if (node.typename !== 'BinOp' || !['~', '+'].includes(node.operator)) return undefined;
    const [left, right] = [this.textOf(node.left), this.textOf(node.right)];
    if (left === undefined || right === undefined) return undefined;
    // Names are short, and a few lines that each double a text would fill the memory.
    return left.length + right.length > 4096 ? undefined : left + right;
  }

  #variable(name: string): string | undefined {
    const values = this.#assigned.get(name);
    const given = this.variables.get(name);
    if (!values) return typeof given === 'string' ? given : undefined;
    if (!this.#texts.has(name)) {
      // Set first, for a variable that is made from itself.
      this.#texts.set(name, undefined);
      const [only, ...others] = values;
      if (only && others.length === 0) this.#texts.set(name, this.textOf(only));
    }
    return this.#texts.get(name);
  }

  /** Formulas find their own name with `tpldir.split('/')[0]`. */
  #partOfSplit(call: Expression, index: Expression): string | undefined {
    if (call.typename !== 'FunCall' || call.target.typename !== 'Attribute' || call.target.name !== 'split') return;
    const [separator, limit] = call.args.positional;
    const by = separator && !limit ? this.textOf(separator) : undefined;
    if (!by || index.typename !== 'Literal' || typeof index.value !== 'number') return undefined;
    return this.textOf(call.target.target)?.split(by)[index.value];
  }
}
