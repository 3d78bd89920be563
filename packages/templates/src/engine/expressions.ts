import { fail } from '../errors.ts';
import { findFilter, findTest } from '../filters/index.ts';
import { after, mapInOrder, type Pending } from '../pending.ts';
import { getAttribute, getItem, getSlice } from '../python/access.ts';
import { asMapping, asText, escaped, reprOf } from '../python/convert.ts';
import {
  type Datum,
  type Keywords,
  listOf,
  type Mapping,
  Markup,
  TemplateObject,
  truth,
  tupleOf,
  typeOf,
  Undefined,
  unmarked,
} from '../python/datum.ts';
import { setAt } from '../python/equality.ts';
import { type Native, NO_KEYWORDS } from '../python/native.ts';
import { COMPARISONS, OPERATORS, signed } from '../python/operators.ts';
import type { Application, Arguments, Expression, NodeOf } from '../syntax/tree.ts';
import { Loop } from './loop.ts';
import { FunctionTable } from './salt-functions.ts';
import type { Evaluate, Scope } from './scope.ts';

/** How the template wrote a variable or a part of one, for errors. */
function labelOf(node: Expression): string | undefined {
  if (node.typename === 'Symbol') return node.value;
  if (node.typename !== 'Attribute' && node.typename !== 'LookupVal') return undefined;
  const owner = labelOf(node.target);
  if (owner === undefined) return undefined;
  if (node.typename === 'Attribute') return `${owner}.${node.name}`;
  return `${owner}[${node.val.typename === 'Literal' ? reprOf(node.val.value) : (labelOf(node.val) ?? '...')}]`;
}

/** Evaluates `operand`, then applies an operation whose failure belongs to `line`. */
export function applying<T, Result>(
  operand: Evaluate<T>,
  line: number,
  operate: (value: T, scope: Scope) => Pending<Result>,
): Evaluate<Result> {
  const apply = (value: T, scope: Scope): Pending<Result> => {
    scope.run.line = line;
    return operate(value, scope);
  };
  return (scope) => {
    const value = operand(scope);
    return value instanceof Promise ? value.then((settled) => apply(settled, scope)) : apply(value, scope);
  };
}

function combining<A, B>(
  left: Evaluate<A>,
  right: Evaluate<B>,
  line: number,
  operate: (a: A, b: B, scope: Scope) => Pending<Datum>,
): Evaluate {
  return applying(left, line, (a, scope) =>
    after(right(scope), (b) => {
      scope.run.line = line;
      return operate(a, b, scope);
    }),
  );
}

export function compileAll(nodes: readonly Expression[]): Evaluate<Datum[]> {
  const parts = nodes.map(compileExpression);
  return parts.length === 0 ? () => [] : (scope) => mapInOrder(parts, (part) => part(scope));
}

interface Given {
  readonly args: Datum[];
  readonly keywords: Keywords;
}

function compileArguments({ positional, keywords: named, spread, keywordSpread }: Arguments): Evaluate<Given> {
  const extras = [...named.map(([, value]) => value), spread, keywordSpread].filter((node) => node !== undefined);
  const all = compileAll([...positional, ...extras]);
  if (extras.length === 0) return (scope) => after(all(scope), (args) => ({ args, keywords: NO_KEYWORDS }));
  return (scope) =>
    after(all(scope), (values) => {
      const mapping = keywordSpread ? asMapping(values.pop() ?? null) : [];
      const list = spread ? listOf(values.pop() ?? null) : [];
      const keywords = new Map(named.map(([name], index) => [name, values[positional.length + index] ?? null]));
      for (const [key, value] of mapping) {
        if (keywords.has(asText(key))) fail(`the argument '${asText(key)}' is given twice`);
        keywords.set(asText(key), value);
      }
      return { args: [...values.slice(0, positional.length), ...list], keywords };
    });
}

/** `caller` gives the body of a `call` block. */
export function compileCall({ target, args, lineno }: NodeOf<'FunCall'>, caller?: (scope: Scope) => Datum): Evaluate {
  return combining(compileExpression(target), compileArguments(args), lineno, (callee, given, scope) => {
    if (!(callee instanceof TemplateObject && callee.call)) {
      return fail(`'${labelOf(target) ?? 'the value'}' (${typeOf(callee)}) cannot be called`);
    }
    const keywords = caller ? new Map([...given.keywords, ['caller', caller(scope)]]) : given.keywords;
    return after(callee.call(given.args, keywords, scope.run), (result) => scope.run.checked(result));
  });
}

/** An unknown filter or test fails only when it is reached, since trees guard those of newer versions with `if`. */
export function compileApplication(
  { name, args, lineno }: Application,
  find: (name: string) => Native,
): (value: Datum, scope: Scope) => Pending<Datum> {
  const evaluateArguments = compileArguments(args);
  let apply: Native | undefined;
  return (value, scope) =>
    after(evaluateArguments(scope), (given) => {
      const { run } = scope;
      run.line = lineno;
      apply ??= find(name);
      return after(apply([value, ...given.args], given.keywords, run), (result) => run.checked(result));
    });
}

function compileComparison({ expr, ops, lineno }: NodeOf<'Compare'>): Evaluate {
  type Link = (left: Datum, scope: Scope) => Pending<Datum>;
  const chain = ops.reduceRight<Link | undefined>((rest, [operator, operand]) => {
    const [holds, right] = [COMPARISONS[operator], compileExpression(operand)];
    const compare = (a: Datum, b: Datum, scope: Scope): Pending<Datum> => {
      scope.run.line = lineno;
      return holds(a, b) && (rest ? rest(b, scope) : true);
    };
    return (a, scope) =>
      after(right(scope), (b) =>
        b instanceof FunctionTable ? after(b.prepare(a), () => compare(a, b, scope)) : compare(a, b, scope),
      );
  }, undefined);
  return applying(compileExpression(expr), lineno, chain ?? ((value) => value));
}

function compileOperation({ operator, left, right, lineno }: NodeOf<'BinOp'>): Evaluate {
  const operate = OPERATORS[operator];
  return combining(compileExpression(left), compileExpression(right), lineno, (a, b, scope) => {
    const joinsMarkup = scope.escapes && operator === '~' && (a instanceof Markup || b instanceof Markup);
    const result = joinsMarkup ? OPERATORS['+'](escaped(a), escaped(b)) : operate(a, b);
    scope.run.checked(unmarked(result));
    return result;
  });
}

function dictOf(keysAndValues: Datum[]): Mapping {
  const mapping: Mapping = new Map();
  for (let index = 0; index < keysAndValues.length; index += 2) {
    setAt(mapping, keysAndValues[index] ?? null, keysAndValues[index + 1] ?? null);
  }
  return mapping;
}

export function compileExpression(node: Expression): Evaluate {
  const { lineno } = node;
  switch (node.typename) {
    case 'Literal':
    case 'TemplateData': {
      const { value } = node;
      return () => value;
    }
    case 'Symbol': {
      const name = node.value;
      return (scope) => {
        const value = scope.get(name);
        return value === undefined ? scope.run.missing(`'${name}' is undefined`) : value;
      };
    }
    case 'Array':
      return compileAll(node.children);
    case 'Tuple':
      return applying(compileAll(node.children), lineno, tupleOf);
    case 'Dict':
      return applying(compileAll(node.pairs.flat()), lineno, dictOf);
    case 'Attribute': {
      const [{ name }, label] = [node, labelOf(node.target)];
      return applying(compileExpression(node.target), lineno, (target, { run }) =>
        target instanceof Loop || target instanceof FunctionTable
          ? after(target.prepare(name), () => getAttribute(target, name, run, label))
          : getAttribute(target, name, run, label),
      );
    }
    case 'LookupVal': {
      const label = labelOf(node.target);
      return combining(compileExpression(node.target), compileExpression(node.val), lineno, (target, key, { run }) =>
        target instanceof FunctionTable
          ? after(target.prepare(key), () => getItem(target, key, run, label))
          : getItem(target, key, run, label),
      );
    }
    case 'Slice':
      return combining(compileExpression(node.target), compileAll(node.bounds), lineno, (target, bounds, { run }) =>
        run.checked(getSlice(target, bounds)),
      );
    case 'FunCall':
      return compileCall(node);
    case 'Filter':
      return applying(compileExpression(node.target), lineno, compileApplication(node.filter, findFilter));
    case 'Is':
      return applying(compileExpression(node.target), lineno, compileApplication(node.test, findTest));
    case 'InlineIf': {
      const body = compileExpression(node.body);
      const nothing = new Undefined(`the inline 'if' on line ${lineno} is false and has no 'else'`, false);
      const otherwise = node.else_ ? compileExpression(node.else_) : () => nothing;
      return applying(compileExpression(node.cond), lineno, (cond, scope) => (truth(cond) ? body : otherwise)(scope));
    }
    case 'Or':
    case 'And': {
      const [right, decisive] = [compileExpression(node.right), node.typename === 'Or'];
      return applying(compileExpression(node.left), lineno, (left, scope) =>
        truth(left) === decisive ? left : right(scope),
      );
    }
    case 'Not':
      return applying(compileExpression(node.target), lineno, (value) => !truth(value));
    case 'Sign':
      return applying(compileExpression(node.target), lineno, (value) => signed(node.operator, value));
    case 'BinOp':
      return compileOperation(node);
    case 'Compare':
      return compileComparison(node);
  }
}
