import { compileTarget, type Minion, type Verdict } from '@muster/targeting';
import { codeOf, type Dict, isDict, str, type Value } from '@muster/values';

/**
 * Whether one target of a top file selects the minion, if its data can tell. `items` is the list under it, where `match:` names the kind of
 * target. One that is malformed selects nobody, as in Salt, so that it does not stop every other minion's run.
 */
export function topEntryMatches(
  expression: Value,
  items: readonly Value[],
  minion: Minion,
  nodegroups: Dict,
  onMalformed: (error: unknown) => void = () => {},
): Verdict {
  const kind =
    items
      .filter(isDict)
      .findLast((item) => item.has('match'))
      ?.get('match') ?? 'compound';
  try {
    return compileTarget(str(expression), str(kind), { nodegroups }).matches(minion);
  } catch (error) {
    if (codeOf(error) !== 'INVALID_TARGET') throw error;
    onMalformed(error);
    return false;
  }
}
