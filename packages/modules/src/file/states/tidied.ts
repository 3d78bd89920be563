import type { Stats } from 'node:fs';
import { basename } from 'node:path';
import { type Entry, entriesOf, isFolder, nativePath, pruningOf, realPath } from '@muster/host';
import { blankable, count, defineState, flag, neverEmpty, planChange, type State, texts } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, pythonRegex, t } from '@muster/values';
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

/** An empty expression would match every name. */
const patterns = texts.refined('regular expressions', (list) => list.filter(Boolean));

const params = {
  name: targetPath,
  age: neverEmpty(count.default(0).about('Removes what is at least this many days old.')),
  size: neverEmpty(size.default(0).about('Removes files that are at least this large.')),
  matches: patterns.default(['.*']).about('Regular expressions, one of which the start of a name must match.'),
  exclude: patterns.default([]).about('Regular expressions for names to spare.'),
  full_path_match: flag.default(false).about('The expressions see the whole path.'),
  rmdirs: flag.default(false).about('Removes directories too, unless they hold something that is to be spared.'),
  rmlinks: flag.default(true),
  followlinks: flag.default(false).about('Tidies the directories that links lead to as well.'),
  time_comparison: word(['atime', 'mtime', 'ctime']).defaultIfEmpty('atime'),
  age_size_logical_operator: word(['OR', 'AND']).default('OR'),
  age_size_only: blankable(word(['age', 'size'])),
};

type Arguments = InferFields<typeof params>;

function isPastLimits(stats: Stats, args: Arguments): boolean {
  const isOld = args.age === 0 || Date.now() - stats[`${args.time_comparison}Ms`] >= args.age * DAY_MS;
  const isLarge = (stats.isFile() ? stats.size : 0) >= args.size;
  // A limit that was not given is no reason to remove anything.
  const only = args.age_size_only ?? (args.size === 0 ? 'age' : args.age === 0 ? 'size' : undefined);
  if (only) return only === 'age' ? isOld : isLarge;
  return args.age_size_logical_operator === 'AND' ? isOld && isLarge : isOld || isLarge;
}

/** Innermost first. A directory that matches goes with all that it holds, unless some of that is fresh or excluded. */
function unwantedPaths(args: Arguments): string[] {
  const [matches = [], exclude = []] = [args.matches, args.exclude].map((list) =>
    list.map((each) => pythonRegex(each)),
  );
  const isNamedBy = (expressions: readonly RegExp[], path: string): boolean =>
    expressions.some((expression) => expression.exec(args.full_path_match ? path : basename(path))?.index === 0);
  const unwanted: string[] = [];
  const visited = new Set<string>();
  /** Says whether the folder holds something that must stay. */
  const visit = (folder: string): boolean => {
    const place = args.followlinks ? realPath(folder) : folder;
    // What was met through another link has not been judged from here.
    if (visited.has(place)) return true;
    visited.add(place);
    return entriesOf(folder).map(mustStay).includes(true);
  };
  const mustStay = ({ path, stats }: Entry): boolean => {
    const [isDirectory, isLink] = [stats.isDirectory(), stats.isSymbolicLink()];
    if (isLink && args.followlinks && isFolder(path)) visit(path);
    if ((isDirectory && visit(path)) || (isLink && !args.rmlinks) || isNamedBy(exclude, path)) return true;
    // Listing a directory, as a dry run does, is an access to it. That says nothing of the one that holds it.
    if (!isPastLimits(stats, args)) return !(isDirectory && args.time_comparison === 'atime');
    if (isNamedBy(matches, path) && (args.rmdirs || !isDirectory)) unwanted.push(path);
    return false;
  };
  visit(args.name);
  return unwanted;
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
        const removed = unwantedPaths(args);
        if (removed.length === 0) return unchanged(`${name} holds nothing to remove`);
        return planChange(
          { would: `${removed.length} paths would be removed`, done: `${removed.length} paths were removed` },
          {
            changes: { removed },
            apply({ host }) {
              for (const path of removed) host.removePath(path);
            },
          },
        );
      },
    }),
    defineState({
      name: 'file.pruned',
      summary: 'Remove a directory if it is empty.',
      params: {
        name: targetPath,
        recurse: flag.default(false).about('First removes the empty directories under it.'),
        ignore_errors: flag.default(false).about('It is no failure if a directory is not empty. It implies recurse.'),
        older_than: count.optional().about('Only directories unchanged for this many days.'),
      },
      plan({ name, recurse, ignore_errors, older_than }) {
        if (!isFolder(name)) return unchanged(`${name} does not exist`);
        const isDeep = recurse || ignore_errors;
        const { deleted, errors } = pruningOf(name, isDeep, older_than);
        const result = ignore_errors || errors.length === 0;
        const changes = result ? { deleted: isDeep ? deleted.toSorted() : name } : { deleted, errors };
        const comment = `${name} ${deleted.includes(name) ? 'was removed' : errors.length > 0 ? 'is not empty' : 'is not old enough'}`;
        if (deleted.length === 0) return result ? unchanged(comment) : { ...failed(comment), changes };
        return planChange(
          { would: 'Empty directories would be removed', done: comment },
          {
            changes,
            apply({ host }) {
              for (const path of deleted) host.fs.rmdirSync(nativePath(path));
              return { result, changes };
            },
          },
        );
      },
    }),
  ];
}
