import { readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  accessChanges,
  existing,
  fileMode,
  folderModeFor,
  hashFile,
  isFolder,
  isWithin,
  lookAt,
  lookThrough,
  missingAccount,
  placeOf,
  walk,
} from '@muster/host';
import {
  blankable,
  defineState,
  flag,
  makedirs,
  type Plan,
  type PlanContext,
  planSteps,
  routine,
  type State,
  sameContents,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { linkOwner } from './links.ts';
import { ownerFrom, ownership, targetPath } from './parameters.ts';
import { missingParent, unlessBlocked } from './plans.ts';

const ends = {
  name: targetPath,
  source: targetPath.about('A path on the minion.'),
  force: flag.default(false).about('Replaces what is already there.'),
  makedirs,
};

const params = {
  ...ends,
  preserve: flag.default(false).about("The copy has the source's owner and mode, whatever user, group and mode say."),
  ...ownership,
  mode: blankable(fileMode).about("By default, the source's."),
  dir_mode: blankable(fileMode).about('The mode of directories that makedirs creates.'),
  subdir: flag.default(false).about('If name is a directory, a file is copied into it.'),
};

/** By the names, and by what the regular files hold. */
async function isCopyOf(source: string, copy: string): Promise<boolean> {
  const [one, other] = [lookAt(source), lookAt(copy)];
  if (!one || !other || one.isFile() !== other.isFile() || one.isDirectory() !== other.isDirectory()) return false;
  if (!one.isDirectory()) return !one.isFile() || sameContents(source, copy);
  const names = readdirSync(source);
  for (const name of names) if (!(await isCopyOf(join(source, name), join(copy, name)))) return false;
  return names.length === readdirSync(copy).length;
}

async function planCopy(args: InferFields<typeof params>, context: PlanContext): Promise<Plan> {
  const { source, preserve } = args;
  const original = lookThrough(source);
  if (!original) return failed(`The source ${source} does not exist`);
  const name = args.subdir && original.isFile() && isFolder(args.name) ? join(args.name, basename(source)) : args.name;
  if (lookAt(name) && !args.force) return unchanged(`${name} exists, and force is not set`);
  const from = realpathSync(source);
  if (isWithin(placeOf(name), from)) return failed(`${name} is the source, or holds it`);
  const owner = preserve
    ? { uid: original.uid, gid: original.gid }
    : await linkOwner(await ownerFrom(args, context), context);
  const mode = preserve ? undefined : args.mode;
  context.services.witness?.restsOn(async () => {
    const hashes: string[] = [];
    for (const path of original.isDirectory() ? [...walk(from)].map((entry) => entry.path).sort() : [from])
      hashes.push(path, lookAt(path)?.isFile() ? await hashFile(path, 'sha256') : '');
    return hashes;
  });
  const plan = planSteps(source, [
    {
      verb: `copied to ${name}`,
      changes: { [name]: source },
      async apply({ host }) {
        host.makeFolders(dirname(name), { ...owner, mode: args.dir_mode ?? folderModeFor(mode ?? original.mode) });
        let corrections = {};
        await host.buildInPlaceOf(name, async (copy) => {
          await host.copyTree(from, copy, { keepOwner: preserve, keepTimes: original.isDirectory() });
          if (preserve) return;
          corrections = accessChanges({ ...owner, mode }, existing(copy));
          for (const { path } of original.isDirectory() ? walk(copy) : []) host.setAccess(path, owner);
          host.setAccess(copy, { ...owner, mode });
        });
        return { changes: { [name]: source, ...corrections } };
      },
    },
  ]);
  return unlessBlocked(
    missingAccount(owner) ?? missingParent(name, args.makedirs),
    routine(plan, await isCopyOf(from, name).catch(() => false)),
  );
}

/** As in Salt, `$NAME` and `${NAME}` stand for the variables that are set in the minion's environment. */
const expandedPath = t.text.refined('an absolute path', (text) =>
  targetPath.traits.convert(
    text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, bare, braced) => process.env[bare ?? braced] ?? whole),
  ),
);

export function copyStates(): State[] {
  return [
    defineState({
      name: 'file.copy',
      previewsAside: true,
      summary: 'Copy a file or directory within the minion.',
      params,
      plan: planCopy,
    }),
    defineState({
      name: 'file.rename',
      previewsAside: true,
      summary: 'Move a file or directory, if it has not been moved.',
      params: { ...ends, name: expandedPath, source: expandedPath.about('A path on the minion.') },
      plan({ name, source, force, makedirs }) {
        if (!lookAt(source) || placeOf(source) === placeOf(name))
          return unchanged(`There is nothing at ${source} to move`);
        if (lookAt(name) && !force) return unchanged(`${name} exists, and force is not set`);
        const plan = planSteps(source, [
          {
            verb: `moved to ${name}`,
            changes: { [name]: source },
            async apply({ host }) {
              host.makeFolders(dirname(name));
              await host.movePath(source, name);
            },
          },
        ]);
        return unlessBlocked(missingParent(name, makedirs), plan);
      },
    }),
  ];
}
