import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bareLinesOf, ExecutionError, isFile, isFolder, readTextFile } from '@muster/host';
import { type Dict, t, type Value } from '@muster/values';
import { type Block, type Directive, parseLogrotate } from './syntax.ts';

export const confFile = t.text.default('/etc/logrotate.conf');

/** A directive or a block, with the file that holds it. */
export type Placed<Item = Directive | Block> = Item & { readonly path: string };

/** What logrotate skips in a folder, unless `tabooext` says otherwise. */
const LEFT_OVER =
  /(,v|~|\.(bak|cfsaved|disabled|dpkg-(bak|del|dist|new|old|tmp)|rhn-cfg-tmp-.*|rpm(new|orig|save)|swp|ucf-(dist|new|old)))$/;

/** logrotate's own limit. */
const DEEPEST_INCLUDE = 16;

function includedBy(path: string): string[] {
  if (!isFolder(path)) return [path];
  return readdirSync(path)
    .sort()
    .filter((name) => !LEFT_OVER.test(name))
    .map((name) => join(path, name))
    .filter((each) => isFile(each));
}

export const isBlock = (item: Placed): item is Placed<Block> => 'logs' in item;
export const isDirective = (item: Placed): item is Placed<Directive> => !isBlock(item);

/** All that a file and its includes hold, in the order in which logrotate reads it. */
export function readConfiguration(path: string, above: readonly string[] = []): Placed[] {
  if (above.includes(path) || above.length > DEEPEST_INCLUDE) throw new ExecutionError(`${path} includes itself`);
  return parseLogrotate(bareLinesOf(readTextFile(path).text), path).flatMap((item) => {
    const included = 'name' in item && item.name === 'include' ? includedBy(String(item.value)) : [];
    return [{ ...item, path }, ...included.flatMap((each) => readConfiguration(each, [...above, path]))];
  });
}

/** As Salt shows it. Of two directives of one name, the later one stands. */
export function shown(items: readonly Placed[], main: string): Dict {
  const all: Dict = new Map();
  const includes = new Map<Value, Value[]>();
  for (const item of items) {
    const keys = isBlock(item) ? item.logs : [item.name];
    for (const key of keys)
      all.set(key, isBlock(item) ? new Map(item.directives.map(({ name, value }) => [name, value])) : item.value);
    if (isDirective(item) && item.name === 'include') all.set('include files', includes);
    const file = item.path.replace(/.*\//, '');
    if (item.path !== main) includes.set(file, [...(includes.get(file) ?? []), ...keys]);
  }
  return all;
}
