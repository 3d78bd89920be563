import { readlinkSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import {
  type Access,
  accessChanges,
  anyPath,
  fileMode,
  findUser,
  groupName,
  isEmpty,
  lookAt,
  lookThrough,
  missingAccount,
  normalPath,
  observed,
  userName,
} from '@muster/host';
import {
  blankable,
  defineState,
  flag,
  makedirs,
  moot,
  type Plan,
  type PlanContext,
  planChange,
  planSteps,
  type State,
} from '@muster/runtime';
import { blocked, failed, unchanged } from '@muster/states';
import type { InferFields } from '@muster/values';
import { backupStep, type Clearing, obstacleParameters } from './obstacle.ts';
import { ownerFrom, ownership, targetPath, windowsAccess } from './parameters.ts';
import { missingParent, unlessBlocked } from './plans.ts';

const folderMode = blankable(fileMode).about('The mode of directories that makedirs creates.');

const params = {
  name: targetPath,
  target: anyPath.about('What the link points to.'),
  ...obstacleParameters,
  makedirs,
  ...ownership,
  mode: folderMode,
  inherit_user_and_group: flag.default(false).about('A link that exists keeps the owner or group that is not given.'),
  atomic: flag.default(false).about('Replaces a file that is in the way. A link is always replaced in one step.'),
  disallow_copy_and_unlink: flag.default(false).about('Refuses to move a backup to another file system.'),
  follow_symlinks: moot('A link at the path is never followed, by Salt either.'),
  ...windowsAccess,
};

type Arguments = InferFields<typeof params>;

export interface WantedLink extends Clearing, Pick<Arguments, 'name' | 'target' | 'makedirs' | 'mode'> {
  readonly atomic?: boolean;
  readonly owner: Access;
}

/** A link belongs by default to the minion's user, and to the primary group of its user. */
export async function linkOwner(
  given: Access,
  context: PlanContext,
  inherited?: { uid: number; gid: number },
): Promise<Access> {
  if (missingAccount(given)) return given;
  const uid = given.uid ?? inherited?.uid ?? process.geteuid?.() ?? 0;
  const primaryGroup = () => observed(context, `group of user ${uid}`, async () => (await findUser(uid))?.gid);
  const gid = given.gid ?? inherited?.gid ?? (await primaryGroup());
  return {
    uid,
    gid,
    user: given.user ?? (await userName(context, uid)),
    group: given.group ?? (gid === undefined ? undefined : await groupName(context, gid)),
  };
}

export async function planSymlink(wanted: WantedLink, context: PlanContext): Promise<Plan> {
  const { name, target, owner } = wanted;
  const found = lookAt(name);
  const isLink = found?.isSymbolicLink();
  if (found && isLink && normalPath(readlinkSync(name)) === normalPath(target)) {
    if (isEmpty(accessChanges(owner, found))) return unchanged(`${name} points to ${target}`);
    const held = `${await userName(context, found.uid)}:${await groupName(context, found.gid)}`;
    return planSteps(`The owner of ${name}`, [
      {
        verb: 'changed',
        changes: { ownership: held },
        apply({ host }) {
          host.setAccess(name, owner);
          return { changes: { ownership: `${owner.user}:${owner.group}` } };
        },
      },
    ]);
  }
  const isReplaceable = isLink || (wanted.atomic && wanted.backupname === undefined && !found?.isDirectory());
  const moveAside = found && !isReplaceable ? backupStep(name, wanted) : undefined;
  const changes = isLink ? { change: name } : { new: name };
  const plan = planChange(
    { would: `${name} would point to ${target}`, done: `${name} now points to ${target}` },
    {
      changes,
      async apply({ host }) {
        host.makeFolders(dirname(name), { ...owner, mode: wanted.mode });
        await host.buildInPlaceOf(name, async (temporary) => {
          host.fs.symlinkSync(target, temporary);
          host.setAccess(temporary, owner);
          await moveAside?.run(host);
        });
        return { changes: { new: name } };
      },
    },
  );
  return unlessBlocked(missingParent(name, wanted.makedirs), { ...plan, previewsAside: found && !isLink });
}

export function linkStates(): State[] {
  return [
    defineState({
      name: 'file.symlink',
      summary: 'Make sure a symbolic link points to its target.',
      params,
      async plan(args, context) {
        const found = lookAt(args.name);
        const inherited = args.inherit_user_and_group && found?.isSymbolicLink() ? found : undefined;
        const owner = await linkOwner(await ownerFrom(args, context), context, inherited);
        return unlessBlocked(missingAccount(owner), await planSymlink({ ...args, owner }, context));
      },
    }),
    defineState({
      name: 'file.hardlink',
      summary: 'Make sure a path is a hard link to a file.',
      params: {
        name: targetPath,
        target: targetPath,
        force: flag.default(false).about('Replaces a file that is in the way.'),
        makedirs,
        ...ownership,
        dir_mode: folderMode,
      },
      async plan(args, context) {
        const { name, target } = args;
        const [found, original] = [lookAt(name), lookThrough(target)];
        if (!original) return blocked(`The target ${target} does not exist`);
        if (original.isDirectory() || found?.isDirectory()) return failed('A directory cannot be a hard link');
        if (found?.ino === original.ino && found.dev === original.dev)
          return unchanged(`${name} is a link to ${target}`);
        const isLink = found !== undefined && found.nlink > 1;
        if (found && !isLink && !args.force) return failed(`A file is at ${name}. force: True replaces it`);
        const owner = await ownerFrom(args, context);
        const forced = found && !isLink ? 'File for hard link was forcibly replaced' : undefined;
        const plan = planSteps(name, [
          {
            verb: `linked to ${target}`,
            changes: isLink ? { change: name } : { forced, new: name },
            async apply({ host }) {
              host.makeFolders(dirname(name), { ...owner, mode: args.dir_mode });
              await host.buildInPlaceOf(name, (temporary) => host.fs.linkSync(realpathSync(target), temporary));
              return { changes: { forced, new: name } };
            },
          },
        ]);
        const problem = missingAccount(owner) ?? missingParent(name, args.makedirs);
        return { ...unlessBlocked(problem, plan), previewsAside: forced !== undefined };
      },
    }),
  ];
}
