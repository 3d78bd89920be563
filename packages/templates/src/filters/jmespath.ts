import {
  compile,
  isRegistered,
  type JSONValue,
  register,
  TreeInterpreter,
  TYPE_ANY,
} from '@jmespath-community/jmespath';
import { compare } from '@muster/values';

/** Not a name that a query could spell. */
const IN_ORDER = 'in order';
const SIGNS: Readonly<Record<string, number[]>> = { LT: [-1], LTE: [-1, 0], GT: [1], GTE: [1, 0] };

function isInOrder([a, b, comparison]: unknown[]): boolean | null {
  if (typeof a !== typeof b || (typeof a !== 'string' && typeof a !== 'number')) return null;
  return SIGNS[String(comparison)]?.includes(compare(a, b as typeof a)) ?? null;
}

/** The standard orders only numbers. Python's JMESPath orders strings too, and queries on dates rely on that. */
function orderStringsToo(node: unknown): void {
  if (typeof node !== 'object' || node === null) return;
  const { type, name, left, right } = node as Record<string, unknown>;
  if (type === 'Literal') return;
  for (const child of Object.values(node)) orderStringsToo(child);
  if (type === 'Comparator' && String(name) in SIGNS) {
    Object.assign(node, {
      type: 'Function',
      name: IN_ORDER,
      children: [left, right, { type: 'Literal', value: name }],
    });
  }
}

export function search(data: JSONValue, expression: string): JSONValue {
  if (!isRegistered(IN_ORDER)) register(IN_ORDER, isInOrder, [{ types: [TYPE_ANY], variadic: true }]);
  const tree = compile(expression, { enable_legacy_literals: true });
  orderStringsToo(tree);
  return TreeInterpreter.search(tree, data);
}
