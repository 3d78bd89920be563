import type { Expression } from '../syntax/tree.ts';
import { descendantsOf } from './nodes.ts';

/** A condition around some code, which may keep it from ever being reached under Muster. */
export type Guard = 'system' | 'version' | undefined;

const OTHER_SYSTEMS = /^(?:windows|macos|darwin|\w+bsd|solaris|sunos|smartos|aix)$/i;

/** Whether a condition holds only on a system that Muster does not run on. */
function asksForOtherSystem(cond: Expression): boolean {
  if (cond.typename === 'And') return asksForOtherSystem(cond.left) || asksForOtherSystem(cond.right);
  if (cond.typename === 'Or') return asksForOtherSystem(cond.left) && asksForOtherSystem(cond.right);
  const [operator, operand] = (cond.typename === 'Compare' && cond.ops[0]) || [];
  if (!operand || (operator !== '==' && operator !== 'in')) return false;
  const choices = 'children' in operand ? operand.children : [operand];
  return choices.every((one) => one.typename === 'Literal' && OTHER_SYSTEMS.test(String(one.value)));
}

function asksForVersion(cond: Expression): boolean {
  return [...descendantsOf(cond)].some((node) => {
    const word = node.typename === 'Attribute' ? node.name : node.typename === 'Literal' ? node.value : undefined;
    return word === 'saltversion' || word === 'saltversioninfo';
  });
}

/** The guard of the branch that is taken when `cond` has this outcome. */
export function guardOf(cond: Expression, outcome: boolean): Guard {
  if (outcome && asksForOtherSystem(cond)) return 'system';
  return asksForVersion(cond) ? 'version' : undefined;
}
