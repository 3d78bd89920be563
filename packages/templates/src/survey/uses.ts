import { messageOf } from '@muster/values';
import { findFilter, findTest } from '../filters/index.ts';
import type { Application, Arguments, DataFormat, Expression, Statement } from '../syntax/tree.ts';
import { type Guard, guardOf } from './guards.ts';
import { type AnyNode, type Constants, childrenOf, descendantsOf } from './nodes.ts';

type Subject =
  | { readonly kind: 'filter' | 'test'; readonly problem: string }
  /** A name that is computed is `undefined`. */
  | { readonly kind: 'function'; readonly name: string | undefined; readonly call?: CallShape | undefined }
  | {
      readonly kind: 'import';
      readonly name: string | undefined;
      readonly format: DataFormat | null;
      readonly isOptional: boolean;
    };

export interface CallShape {
  readonly positional: number;
  readonly keywords: readonly string[];
}

/** Something outside itself that a template needs. Of filters and tests, only those that do not exist are listed. */
export type Use = Subject & { readonly line: number; readonly guard: Guard };

/** The filters that take the name of a filter or test, and at which position. */
const APPLIERS = new Map<string, ['filter' | 'test', number]>([
  ['map', ['filter', 0]],
  ['select', ['test', 0]],
  ['reject', ['test', 0]],
  ['selectattr', ['test', 1]],
  ['rejectattr', ['test', 1]],
]);

export function usesIn(root: Statement, constants: Constants): Use[] {
  const uses: Use[] = [];
  const isSalt = (node: AnyNode): boolean =>
    node.typename === 'Symbol' && node.value === 'salt' && !constants.isAssigned('salt');
  const keyOf = (node: AnyNode): [owner: Expression, key: string | undefined] | undefined => {
    if (node.typename === 'Attribute') return [node.target, node.name];
    return node.typename === 'LookupVal' ? [node.target, constants.textOf(node.val)] : undefined;
  };

  /** `salt['a.b']` or `salt.a.b`. */
  function functionIn(node: AnyNode): { name: string | undefined } | undefined {
    const [owner, key] = keyOf(node) ?? [];
    if (!owner) return undefined;
    if (isSalt(owner)) return key === undefined || key.includes('.') ? { name: key } : undefined;
    const [outer, module] = keyOf(owner) ?? [];
    if (!outer || !isSalt(outer) || module?.includes('.')) return undefined;
    return { name: module && key && `${module}.${key}` };
  }

  /** The names whose presence the template asks about, and which it can therefore do without. */
  function probedBy(node: AnyNode): (string | undefined)[] {
    if (node.typename === 'Compare' && node.ops.some(([, operand]) => [...descendantsOf(operand)].some(isSalt)))
      return [constants.textOf(node.expr)];
    if (node.typename !== 'Is') return [];
    if (['filter', 'test'].includes(node.test.name)) return [constants.textOf(node.target)];
    return ['defined', 'undefined'].includes(node.test.name) ? [functionIn(node.target)?.name] : [];
  }
  const probed = new Set([...descendantsOf(root)].flatMap(probedBy).filter((name) => name !== undefined));

  function visit(node: AnyNode, guard: Guard, calledWith?: Arguments): void {
    const add = (subject: Subject, line = node.lineno): number => uses.push({ ...subject, line, guard });
    const lookUp = (kind: 'filter' | 'test', name: string | undefined, line: number): void => {
      try {
        if (name !== undefined && !probed.has(name)) (kind === 'filter' ? findFilter : findTest)(name);
      } catch (error) {
        add({ kind, problem: messageOf(error) }, line);
      }
    };
    const applyFilter = ({ name, args, lineno }: Application): void => {
      lookUp('filter', name, lineno);
      const [kind, position = 0] = APPLIERS.get(name) ?? [];
      const applied = args.positional[position];
      if (kind && applied) lookUp(kind, constants.textOf(applied), lineno);
    };

    const named = functionIn(node);
    if (named) {
      const call = calledWith && {
        positional: calledWith.positional.length,
        keywords: calledWith.keywords.map(([name]) => name),
      };
      if (named.name === undefined || !probed.has(named.name)) add({ kind: 'function', name: named.name, call });
      return;
    }
    if (node.typename === 'Filter') applyFilter(node.filter);
    if (node.typename === 'Capture') node.filters.forEach(applyFilter);
    if (node.typename === 'Is') lookUp('test', node.test.name, node.test.lineno);
    if ('template' in node) {
      const [format, isOptional] = [
        'format' in node ? node.format : null,
        'ignoreMissing' in node && node.ignoreMissing,
      ];
      add({ kind: 'import', name: constants.textOf(node.template), format, isOptional });
    }
    const isBranch = node.typename === 'If' || node.typename === 'InlineIf';
    for (const child of childrenOf(node)) {
      const own = isBranch && child !== node.cond ? guardOf(node.cond, child === node.body) : undefined;
      visit(child, guard ?? own, node.typename === 'FunCall' && child === node.target ? node.args : undefined);
    }
  }
  visit(root, undefined);
  return uses;
}
