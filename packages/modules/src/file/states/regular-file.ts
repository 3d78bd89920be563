import { randomBytes } from 'node:crypto';
import type { Stats } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  type Access,
  accessChanges,
  backUpInCache,
  complaintOf,
  creatorAt,
  ExecutionError,
  existing,
  folderModeFor,
  isEmpty,
  keepsBackups,
  lookAt,
  lookThrough,
  makeFolders,
  missingAccount,
  quoteWord,
  removePath,
  replaceFile,
  setAccess,
  tryTool,
} from '@muster/host';
import type { Plan } from '@muster/runtime';
import {
  type Body,
  type Contents,
  describeReplacement,
  fromFile,
  type MinionRuntime,
  obfuscatedDiff,
  streamOf,
} from '@muster/runtime';
import { change, failed, unchanged } from '@muster/states';
import type { Value } from '@muster/values';
import { shellFor } from '../../cmd/index.ts';
import { missingParent, unlessBlocked } from './plans.ts';

export interface Check {
  readonly check_cmd: readonly string[] | undefined;
  readonly tmp_dir: string | undefined;
  readonly tmp_ext: string | undefined;
}

export interface WantedFile {
  readonly path: string;
  /** Without any, an existing file keeps what it holds and a new one is empty. */
  readonly contents: Contents | undefined;
  readonly access: Access;
  readonly makedirs: boolean;
  readonly dirMode?: number | undefined;
  readonly followLinks?: boolean;
  /** A directory at the path is removed, where otherwise it is a failure. */
  readonly replacesFolder?: boolean;
  readonly showChanges?: boolean;
  readonly showNewFile?: boolean;
  /** Salt reports the mode of a new file that came from a source, even when the state names none. */
  readonly isFromSource?: boolean;
  readonly backup?: string | undefined;
  readonly check?: Check;
  /** Stands in for the line diff. */
  readonly describe?: (() => Value) | undefined;
}

const PRIVATE = 0o600;

/** The commands judge a copy, so that the real file never holds what they refuse. */
async function runChecks(body: Body, { check, access }: WantedFile, context: MinionRuntime): Promise<void> {
  if (!check?.check_cmd?.length) return;
  const copy = join(check.tmp_dir ?? tmpdir(), `muster-check-${randomBytes(8).toString('hex')}${check.tmp_ext ?? ''}`);
  try {
    await writeFile(copy, streamOf(body), { flag: 'wx', mode: PRIVATE });
    setAccess(copy, access);
    for (const command of check.check_cmd) {
      const result = await tryTool(context, [shellFor({}), '-c', `${command.trimEnd()} ${quoteWord(copy)}`]);
      if (result.retcode !== 0)
        throw new ExecutionError(`check_cmd refused the new contents\n${complaintOf(result)}`.trim());
    }
  } finally {
    await rm(copy, { force: true });
  }
}

function planNewFile(wanted: WantedFile, context: MinionRuntime): Plan {
  const { path, contents, access, followLinks = true } = wanted;
  const plan = change({ comment: `${path} would be created`, changes: { newfile: path } }, async () => {
    const body = (await contents?.body()) ?? Buffer.alloc(0);
    await runChecks(body, wanted, context);
    if (wanted.makedirs) makeFolders(dirname(path), { ...access, mode: wanted.dirMode ?? folderModeFor(access.mode) });
    if (wanted.replacesFolder) removePath(path);
    await replaceFile(path, streamOf(body), { ...access, followLinks });
    const mode = access.mode ?? (wanted.isFromSource ? existing(path).mode & 0o7777 : undefined);
    const shown = wanted.showNewFile && wanted.showChanges !== false && !obfuscatedDiff(context);
    const made = contents
      ? { diff: shown ? fromFile(context, path, describeReplacement(Buffer.alloc(0), body)) : 'New file' }
      : { new: `file ${path} created` };
    return {
      comment: `${path} was created`,
      changes: { ...made, ...accessChanges({ ...access, mode }, { ...creatorAt(path), mode: PRIVATE }) },
    };
  });
  return unlessBlocked(missingParent(path, wanted.makedirs), plan);
}

async function planExistingFile(wanted: WantedFile, stats: Stats, context: MinionRuntime): Promise<Plan> {
  const { path, contents, access, followLinks = true, showChanges = true } = wanted;
  const link = followLinks || !contents ? undefined : lookAt(path);
  const replacesLink = link?.isSymbolicLink() ?? false;
  const differs = contents !== undefined && !(await contents.isHeldBy(path, stats));
  if (!contents || !(differs || replacesLink)) {
    const held = followLinks ? stats : existing(path, false);
    const changes = accessChanges(held.isSymbolicLink() ? { ...access, mode: undefined } : access, held);
    if (isEmpty(changes)) return unchanged(`${path} is as it should be`);
    return change({ comment: `${path} would be updated`, changes }, () => {
      setAccess(path, access, followLinks);
      return { comment: `${path} was updated`, changes };
    });
  }
  const body = await contents.body();
  let diff: Value = 'Replace symbolic link with regular file';
  if (differs)
    diff =
      obfuscatedDiff(context) ??
      (showChanges
        ? fromFile(context, path, wanted.describe?.() ?? describeReplacement(path, body), access.mode)
        : '<show_changes=False>');
  const preview = { diff, ...accessChanges(access, link ?? stats) };
  return change({ comment: `${path} would be updated`, changes: preview }, async () => {
    await runChecks(body, wanted, context);
    if (keepsBackups(context, wanted.backup)) await backUpInCache(context, path);
    const { uid = stats.uid, gid = stats.gid, mode = replacesLink ? stats.mode & 0o777 : undefined } = access;
    await replaceFile(path, streamOf(body), { uid, gid, mode, followLinks });
    return { comment: `${path} was updated`, changes: { diff, ...accessChanges(access, stats) } };
  });
}

/** The one way in which a state gives a file its whole contents. */
export async function planRegularFile(wanted: WantedFile, context: MinionRuntime): Promise<Plan> {
  const found = lookThrough(wanted.path);
  if (found?.isDirectory() && !wanted.replacesFolder) return failed(`${wanted.path} is a directory`);
  const stats = found?.isDirectory() ? undefined : found;
  if (stats && !stats.isFile() && wanted.contents) return failed(`${wanted.path} is not a regular file`);
  const plan = stats ? await planExistingFile(wanted, stats, context) : planNewFile(wanted, context);
  return unlessBlocked(missingAccount(wanted.access), plan);
}
