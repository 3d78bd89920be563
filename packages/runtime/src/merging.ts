import { NotSupportedError } from '@muster/host';
import { aggregate, asAggregate, type Dict, deepCopy, equals, isDict, isList, mergeDeep } from '@muster/values';

/** Salt's strategies for laying one dictionary over another. Neither is changed. */
export function mergeByStrategy(base: Dict, update: Dict, strategy: string, mergeLists: boolean): Dict {
  switch (strategy) {
    case 'smart':
    case 'recurse':
    case 'none':
      return mergeDeep(base, update, { mergeLists });
    case 'aggregate':
      return aggregate(asAggregate(base), asAggregate(update)) as Dict;
    case 'overwrite':
      return mergeDeep(new Map([...base, ...update]), new Map());
    case 'list':
      return new Map(
        [...base].map(([key, value]) => [key, update.has(key) ? [value, update.get(key) ?? null] : value]),
      );
    default:
      throw new NotSupportedError(`the merge strategy ${strategy}`);
  }
}

/** `smart` goes by the default renderer. */
export function strategyFor(strategy: string, renderer: string): string {
  return strategy === 'smart' && /(^|\|)\s*yamlex\s*$|^yamlex_/.test(renderer) ? 'aggregate' : strategy;
}

/** Changes `target` itself: `{% do salt['defaults.merge'](a, b) %}` relies on that. */
export function updateInPlace(target: Dict, update: Dict, mergeLists: boolean): Dict {
  for (const [key, value] of update) {
    const old = target.get(key);
    if (isDict(old) && isDict(value)) updateInPlace(old, value, mergeLists);
    else if (mergeLists && isList(old) && isList(value)) {
      target.set(key, [...deepCopy(old), ...value.filter((item) => !old.some((known) => equals(known, item)))]);
    } else target.set(key, value);
  }
  return target;
}
