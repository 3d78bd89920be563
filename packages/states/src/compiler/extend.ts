import { type Dict, isDict, isList, once, str, type Value } from '@muster/values';
import { REQUISITES } from '../keywords.ts';
import { placeOf } from './errors.ts';
import type { Declaration, High } from './high.ts';

function keyOf(item: Value): Value | undefined {
  return isDict(item) ? item.keys().next().value : undefined;
}

function joined(present: Dict, added: Dict, key: Value): Dict {
  const [old, more] = [present.get(key), added.get(key)];
  return REQUISITES.includes(str(key)) && isList(old) && isList(more) ? new Map([[key, [...old, ...more]]]) : added;
}

/** Requisites accumulate. The function and any other argument are replaced. */
function extendItems(items: Value[], additions: readonly Value[]): void {
  for (const added of additions) {
    const key = keyOf(added);
    const isReplaced = (item: Value): boolean =>
      key === undefined
        ? typeof item === 'string' && typeof added === 'string'
        : keyOf(item) === key || (key === 'name' && keyOf(item) === 'names');
    // Of an argument that is given twice, the last counts.
    const position = items.findLastIndex(isReplaced);
    const present = items[position];
    if (present === undefined) items.push(added);
    else items[position] = isDict(present) && isDict(added) ? joined(present, added, key ?? null) : added;
  }
}

function byName({ declarations }: High): Map<string, Declaration[]> {
  const named = new Map<string, Declaration[]>();
  for (const declaration of declarations.values()) {
    for (const [module, items] of declaration.modules) {
      const name = items
        .filter(isDict)
        .findLast((item) => item.has('name'))
        ?.get('name');
      if (typeof name !== 'string') continue;
      const sharing = named.get(`${module} ${name}`) ?? [];
      named.set(`${module} ${name}`, sharing);
      sharing.push(declaration);
    }
  }
  return named;
}

/** Applies each `extend` to the declaration that it names, by ID or else by name. */
export function applyExtensions(
  high: High,
  isExcluded: (sls: string | undefined) => boolean,
  problems: string[],
): void {
  const named = once(() => byName(high));
  for (const extension of high.extensions) {
    if (isExcluded(extension.sls)) continue;
    for (const [module, additions] of extension.modules) {
      const byId = high.declarations.get(extension.id);
      const [target, ...others] = byId ? [byId] : (named().get(`${module} ${extension.id}`) ?? []);
      const items = target?.modules.get(module);
      if (!target || others.length > 0) {
        const reason = target
          ? 'several states have that name'
          : 'no state of this run has that ID. Is its file included?';
        problems.push(`Cannot extend ${placeOf(extension)}: ${reason}`);
      } else if (items) extendItems(items, additions);
      else target.modules.set(module, [...additions]);
    }
  }
}
