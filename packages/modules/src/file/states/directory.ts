import {
  type Access,
  type AccessChanges,
  accessChanges,
  fileMode,
  isEmpty,
  lookAt,
  lookThrough,
  missingAccount,
  walk,
} from '@muster/host';
import {
  blankable,
  count,
  defineState,
  flag,
  makedirs,
  type Plan,
  type PlanContext,
  planSteps,
  type State,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, type Plain, t } from '@muster/values';
import { pathPatterns } from '../selection.ts';
import { strangersIn } from './clean.ts';
import { backupStep, obstacleParameters } from './obstacle.ts';
import { ownerFrom, ownership, targetPath, windowsAccess } from './parameters.ts';
import { missingParent, unlessBlocked } from './plans.ts';

const params = {
  name: targetPath,
  ...ownership,
  dir_mode: blankable(fileMode),
  mode: blankable(fileMode).about('Another name for dir_mode.'),
  file_mode: blankable(fileMode).about('The mode that recurse gives to files. By default, dir_mode.'),
  recurse: blankable(t.list(t.oneOf(['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent']))).about(
    'What to enforce on everything inside: user, group, mode; with ignore_files, ignore_dirs or silent.',
  ),
  max_depth: count.optional().about('How deep recurse goes. 1 is what is directly inside.'),
  makedirs,
  clean: flag.default(false).about('Removes everything inside that no required state manages.'),
  exclude_pat: pathPatterns.about('What clean spares: globs, or regular expressions after E@.'),
  follow_symlinks: flag.default(false).about('Corrects what links lead to, and not the links.'),
  ...obstacleParameters,
  allow_symlink: flag.default(true).about('A link to a directory counts as the directory.'),
  children_only: flag.default(false).about('Leaves the owner and mode of the directory itself alone.'),
  ...windowsAccess,
};

type Arguments = InferFields<typeof params>;

interface Correction {
  readonly path: string;
  readonly access: Access;
  readonly changes: AccessChanges;
}

function correctionOf(path: string, wanted: Access, followLinks: boolean, found = lookAt(path)): Correction[] {
  const stats = followLinks && found?.isSymbolicLink() ? lookThrough(path) : found;
  if (!stats) return [];
  const access = stats.isSymbolicLink() ? { ...wanted, mode: undefined } : wanted;
  const changes = accessChanges(access, stats);
  return isEmpty(changes) ? [] : [{ path, access, changes }];
}

function innerCorrections(args: Arguments, { user, uid, group, gid, mode }: Access): Correction[] {
  const { name, recurse = [], max_depth = Number.POSITIVE_INFINITY, follow_symlinks } = args;
  if (recurse.length === 0) return [];
  const owner = { ...(recurse.includes('user') && { user, uid }), ...(recurse.includes('group') && { group, gid }) };
  const corrections: Correction[] = [];
  for (const { path, stats } of walk(name, max_depth)) {
    const isFolder = (stats.isSymbolicLink() ? lookThrough(path) : stats)?.isDirectory();
    if (recurse.includes(isFolder ? 'ignore_dirs' : 'ignore_files')) continue;
    const ownMode = isFolder ? mode : (args.file_mode ?? mode);
    const access = recurse.includes('mode') ? { ...owner, mode: ownMode } : owner;
    corrections.push(...correctionOf(path, access, follow_symlinks, stats));
  }
  return corrections;
}

function planCreation(args: Arguments, access: Access, isOccupied: boolean): Plan {
  const { name } = args;
  const moveAside = isOccupied ? backupStep(name, args) : undefined;
  const what = lookThrough(name)?.isFile() ? 'File' : 'Symlink';
  const changes = (verb: string): Record<string, Plain | undefined> => ({
    forced: isOccupied && !moveAside ? `${what} ${verb} forcibly replaced` : undefined,
    [name]: { directory: 'new' },
  });
  const aside = moveAside && {
    forced: lookAt(moveAside.to) && `Existing file at backup path ${moveAside.to} would be removed`,
    backup: `${name} would be renamed to ${moveAside.to}`,
  };
  const plan = planSteps(name, [
    {
      verb: 'created',
      changes: { ...changes('would be'), ...aside },
      async apply({ host }) {
        if (moveAside) await moveAside.run(host);
        else if (isOccupied) host.removePath(name);
        host.makeFolders(name, access);
        return { changes: changes('was') };
      },
    },
  ]);
  return unlessBlocked(missingParent(name, args.makedirs), plan);
}

async function planCorrections(args: Arguments, access: Access, context: PlanContext): Promise<Plan> {
  const { name, follow_symlinks } = args;
  const { tops, all } = args.clean ? await strangersIn(name, [], args.exclude_pat, context) : { tops: [], all: [] };
  const doomed = new Set(all);
  const corrections = [
    ...(args.children_only ? [] : correctionOf(name, access, follow_symlinks)),
    ...innerCorrections(args, access).filter(({ path }) => !doomed.has(path)),
  ];
  if (corrections.length + all.length === 0) return unchanged(`${name} is as it should be`);
  const byPath = Object.fromEntries<Plain>([
    ...corrections.map(({ path, changes }) => [path, changes] as const),
    ...all.map((path) => [path, { removed: 'Removed due to clean' }] as const),
  ]);
  return planSteps(name, [
    {
      verb: 'updated',
      changes: byPath,
      apply({ host }) {
        const summary: AccessChanges = {};
        for (const correction of corrections) {
          host.setAccess(correction.path, correction.access, follow_symlinks);
          Object.assign(summary, correction.changes);
        }
        for (const path of tops) host.removePath(path);
        const details = args.recurse?.includes('silent') ? { recursion: 'Changes silenced' } : byPath;
        return {
          changes: { ...details, ...summary, removed: tops.length > 0 ? tops : undefined },
        };
      },
    },
  ]);
}

async function planDirectory(args: Arguments, context: PlanContext): Promise<Plan> {
  const { name, recurse = [] } = args;
  if (args.clean && args.max_depth !== undefined) return failed('clean and max_depth cannot be used together');
  if (recurse.includes('ignore_files') && recurse.includes('ignore_dirs')) {
    return failed('recurse cannot have both ignore_files and ignore_dirs');
  }
  const access = { ...(await ownerFrom(args, context)), mode: args.dir_mode ?? args.mode };
  for (const part of ['user', 'group'] as const) {
    if (recurse.includes(part) && access[part] === undefined) return failed(`recurse has ${part}, but none is given`);
  }
  const found = lookAt(name);
  const acceptsLink = found?.isSymbolicLink() && args.allow_symlink && !args.force;
  const isThere = (acceptsLink ? lookThrough(name) : found)?.isDirectory();
  const plan = isThere ? await planCorrections(args, access, context) : planCreation(args, access, found !== undefined);
  return unlessBlocked(missingAccount(access), plan);
}

export function directoryState(): State {
  return defineState({
    name: 'file.directory',
    summary: 'Make sure a directory exists, with its owner and mode.',
    params,
    plan: planDirectory,
  });
}
