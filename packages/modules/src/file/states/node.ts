import { dirname } from 'node:path';
import {
  accessChanges,
  fileMode,
  isEmpty,
  isFolder,
  lookAt,
  lookThrough,
  missingAccount,
  runTool,
  when,
} from '@muster/host';
import { count, defineState, type Observer, type Plan, planSteps, type State } from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
import { type InferFields, t } from '@muster/values';
import { ownerFrom, ownership, targetPath } from './parameters.ts';
import { unlessBlocked } from './plans.ts';

const KINDS = {
  c: { title: 'Character device', test: 'isCharacterDevice' },
  b: { title: 'Block device', test: 'isBlockDevice' },
  p: { title: 'Fifo pipe', test: 'isFIFO' },
} as const;

export const nodeParameters = {
  name: targetPath,
  ntype: t.oneOf(['c', 'b', 'p']).about('A character device, a block device or a named pipe.'),
  major: count.default(0),
  minor: count.default(0),
  user: ownership.user,
  group: ownership.group,
  mode: fileMode.default(0o600),
};

/** Linux keeps the low byte of the minor number below the major number, and the rest above it. */
export function deviceNumbers(rdev: number): [major: number, minor: number] {
  return [(rdev >>> 8) & 0xfff, (rdev & 0xff) | ((rdev >>> 12) & 0xfff00)];
}

export async function planNode(args: InferFields<typeof nodeParameters>, context: Observer): Promise<Plan> {
  const { name, ntype, major, minor, mode } = args;
  const { title, test } = KINDS[ntype];
  const access = { ...(await ownerFrom(args, context)), mode };
  if (!lookAt(name)) {
    const creation = planSteps(name, [
      {
        verb: 'created',
        changes: { new: `${title} ${name} created.` },
        async apply(acting) {
          if (!isFolder(dirname(name))) acting.host.createFolders(dirname(name));
          // Nobody else can open it before it has its owner.
          await runTool(acting, ['mknod', '-m', '600', name, ntype, ...when(ntype !== 'p', `${major}`, `${minor}`)]);
          acting.host.setAccess(name, access);
        },
      },
    ]);
    return unlessBlocked(missingAccount(access), creation);
  }
  const found = lookThrough(name);
  if (!found?.[test]()) return failed(`${name} exists, and is not a ${title.toLowerCase()}`);
  const numbers = deviceNumbers(found.rdev).join('/');
  if (ntype !== 'p' && numbers !== `${major}/${minor}`) return failed(`${name} exists, and is the device ${numbers}`);
  const changes = accessChanges(access, found);
  if (isEmpty(changes)) return unchanged(`${name} is as it should be`);
  if (lookAt(name)?.isSymbolicLink())
    return failed(`${name} is a link. Name the node itself to change its owner or mode.`);
  return unlessBlocked(
    missingAccount(access),
    planSteps(name, [{ verb: 'updated', changes, apply: ({ host }) => host.setAccess(name, access) }]),
  );
}

export function nodeState(): State {
  return defineState({
    name: 'file.mknod',
    summary: 'Make sure that a named pipe or a device node exists. Anything else at the path is left alone.',
    params: nodeParameters,
    plan: planNode,
  });
}
