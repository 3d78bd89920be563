import { rmdirSync } from 'node:fs';
import { basename } from 'node:path';
import { change, failed, unchanged } from '@muster/states';
import { type InferFields, pythonRegex, t } from '@muster/values';
import { texts } from '../../files/parameters.ts';
import { type Entry, isFolder, walk } from '../../files/paths.ts';
import { emptyFolders, removePath } from '../../files/tree.ts';
import { count, flag } from '../../parameters.ts';
import { defineState, type State } from '../define.ts';
import { targetPath } from './parameters.ts';

const DAY_MS = 86_400_000;

const size = t.text.refined('a size such as 10M', (text) => {
  const [, digits, unit = ''] = /^(\d+)\s*([kmgtp]?)(?:i?b)?$/i.exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits) * 1024 ** ' kmgtp'.indexOf(unit.toLowerCase());
});

const word = <const T extends string>(choices: readonly T[]) =>
  t.text.refined(`one of ${choices.join(', ')}`, (text) =>
    choices.find((choice) => choice.toLowerCase() === text.toLowerCase()),
  );

const params = {
  name: targetPath,
  age: count.default(0).about('Removes what is at least this many days old.'),
  size: size.default(0).about('Removes files that are at least this large.'),
  matches: texts.default(['.*']).about('Regular expressions, one of which the start of a name must match.'),
  exclude: texts.default([]).about('Regular expressions for names to spare.'),
  full_path_match: flag.default(false).about('The expressions see the whole path.'),
  rmdirs: flag.default(false).about('Removes directories too, with all that they hold.'),
  rmlinks: flag.default(true),
  time_comparison: word(['atime', 'mtime', 'ctime']).default('atime'),
  age_size_logical_operator: word(['OR', 'AND']).default('OR'),
  age_size_only: word(['age', 'size']).optional(),
};

function unwanted(args: InferFields<typeof params>): (entry: Entry) => boolean {
  const [matches = [], exclude = []] = [args.matches, args.exclude].map((list) =>
    list.map((each) => pythonRegex(each)),
  );
  const isNamedBy = (patterns: readonly RegExp[], path: string): boolean =>
    patterns.some((pattern) => pattern.exec(args.full_path_match ? path : basename(path))?.index === 0);
  return ({ path, stats }) => {
    if ((stats.isDirectory() && !args.rmdirs) || (stats.isSymbolicLink() && !args.rmlinks)) return false;
    if (!isNamedBy(matches, path) || isNamedBy(exclude, path)) return false;
    const isOld = args.age === 0 || Date.now() - stats[`${args.time_comparison}Ms`] >= args.age * DAY_MS;
    const isLarge = (stats.isFile() ? stats.size : 0) >= args.size;
    // A limit that was not given is no reason to remove anything.
    const only = args.age_size_only ?? (args.size === 0 ? 'age' : args.age === 0 ? 'size' : undefined);
    if (only) return only === 'age' ? isOld : isLarge;
    return args.age_size_logical_operator === 'AND' ? isOld && isLarge : isOld || isLarge;
  };
}

export function tidyingStates(): State[] {
  return [
    defineState({
      name: 'file.tidied',
      summary: 'Remove old or large files from a directory.',
      params,
      plan(args) {
        const { name } = args;
        if (!isFolder(name)) return failed(`${name} is not a directory`);
        const removed = [...walk(name)].filter(unwanted(args)).map(({ path }) => path);
        if (removed.length === 0) return unchanged(`${name} holds nothing to remove`);
        return change({ comment: `${removed.length} paths would be removed`, changes: { removed } }, () => {
          for (const path of removed) removePath(path);
          return { comment: `${removed.length} paths were removed`, changes: { removed } };
        });
      },
    }),
    defineState({
      name: 'file.pruned',
      summary: 'Remove a directory if it is empty.',
      params: {
        name: targetPath,
        recurse: flag.default(false).about('First removes the empty directories under it.'),
        ignore_errors: flag.default(false).about('It is no failure if the directory is not empty.'),
        older_than: count.optional().about('Only directories unchanged for this many days.'),
      },
      plan({ name, recurse, ignore_errors, older_than }) {
        if (!isFolder(name)) return unchanged(`${name} does not exist`);
        const deleted = emptyFolders(name, recurse, older_than);
        const result = ignore_errors || older_than !== undefined || deleted.includes(name);
        if (deleted.length === 0) return (result ? unchanged : failed)(`${name} cannot be removed`);
        return change({ comment: 'Empty directories would be removed', changes: { deleted } }, () => {
          for (const path of deleted) rmdirSync(path);
          return {
            result,
            comment: `${name} ${deleted.includes(name) ? 'was removed' : 'is not empty'}`,
            changes: { deleted },
          };
        });
      },
    }),
  ];
}
