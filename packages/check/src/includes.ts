import { includedName } from '@muster/states';
import { HOLE } from '@muster/templates';
import { isDict, isList, str, type Value } from '@muster/values';
import type { Outline } from './outline.ts';
import type { Kind, Place } from './report.ts';
import type { Sources } from './sources.ts';
import type { TreeFile } from './tree.ts';

function requireSls(sources: Sources, name: string, saltenv: string, place: Place, kind: Kind): void {
  const { tree, report } = sources;
  if (HOLE.test(name + saltenv))
    report.unchecked(place, kind, `the SLS ${name}, whose name or environment is computed`);
  else if (!tree.hasEnvironment(saltenv))
    report.unchecked(place, kind, `the SLS ${name}, since the environment ${saltenv} was not read`);
  else if (!tree.hasSls(name, saltenv))
    sources.missing(place, kind, `the SLS '${name}' is not in the environment '${saltenv}'`);
}

/** In a state file a dictionary is `environment: name`, and in a pillar file `name: options`. */
export function checkIncludes(sources: Sources, from: TreeFile, { data, placeOf }: Outline, isPillar: boolean): void {
  const entries = isDict(data) ? data.get('include') : undefined;
  for (const [index, entry] of isList(entries) ? entries.entries() : []) {
    const [key = '', value = ''] = isDict(entry) ? ([...entry][0] ?? []) : [];
    const [saltenv, target] = !isDict(entry) ? [from.saltenv, entry] : isPillar ? [from.saltenv, key] : [key, value];
    const place = placeOf(['include', index]);
    const name = includedName(str(target), from.path);
    if (name === undefined) sources.report.error(place, 'include', `'${str(target)}' leads above the root of the tree`);
    // A pillar's pattern may match nothing.
    else if (!(isPillar && /[*?[]/.test(name))) requireSls(sources, name, str(saltenv), place, 'include');
  }
}

/** Whether it is an environment with targets that name state files, as in a further top file for `state.top`. */
export function isTopEntry({ tree }: Sources, id: Value, body: Value): boolean {
  const namesSls = (listed: Value): boolean => isList(listed) && listed.some((item) => tree.hasSls(str(item), str(id)));
  return tree.hasEnvironment(str(id)) && isDict(body) && body.size > 0 && [...body.values()].every(namesSls);
}

export function checkTop(sources: Sources, { data, placeOf }: Outline, isPillar: boolean): void {
  for (const [saltenv, targets] of isDict(data) ? data : []) {
    for (const [target, listed] of isDict(targets) ? targets : []) {
      const items: Value[] = isList(listed) ? listed : [listed];
      if (items.some((item) => isDict(item) && item.get('ignore_missing'))) continue;
      for (const [index, item] of items.entries()) {
        if (item === null || isDict(item) || (isPillar && /[*?[]/.test(str(item)))) continue;
        requireSls(sources, str(item), str(saltenv), placeOf([saltenv, target, index]), 'top');
      }
    }
  }
}
