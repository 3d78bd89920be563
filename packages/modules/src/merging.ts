import { type Dict, mergeDeep } from '@muster/values';
import { NotSupportedError } from './errors.ts';

/** Salt's strategies for laying one dictionary over another. Neither is changed. */
export function mergeByStrategy(base: Dict, update: Dict, strategy: string, mergeLists: boolean): Dict {
  switch (strategy) {
    case 'smart':
    case 'recurse':
    case 'none':
      return mergeDeep(base, update, { mergeLists });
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
