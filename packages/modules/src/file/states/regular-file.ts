import { createHash, randomBytes } from 'node:crypto';
import type { Stats } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import {
  type Access,
  accessChanges,
  complaintOf,
  creatorAt,
  ExecutionError,
  existing,
  folderModeFor,
  hashFile,
  isEmpty,
  keepsBackups,
  lookAt,
  lookThrough,
  missingAccount,
  quoteWord,
  tryTool,
} from '@muster/host';
import {
  type Body,
  bytesOf,
  type Contents,
  describeReplacement,
  fromFile,
  type MinionRuntime,
  type Observer,
  obfuscatedDiff,
  type Plan,
  planSteps,
  refuseBarredCommand,
  streamOf,
} from '@muster/runtime';
import { failed, unchanged } from '@muster/states';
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
  const { host } = context;
  const setting = context.tables.restrictions?.barringState('cmd.run');
  if (setting) throw new ExecutionError(`check_cmd cannot run, since commands are barred by ${setting}`);
  const copy = join(check.tmp_dir ?? tmpdir(), `muster-check-${randomBytes(8).toString('hex')}${check.tmp_ext ?? ''}`);
  try {
    await host.fs.promises.writeFile(copy, streamOf(body), { flag: 'wx', mode: PRIVATE });
    host.setAccess(copy, access);
    for (const command of check.check_cmd) {
      const line = `${command.trimEnd()} ${quoteWord(copy)}`;
      refuseBarredCommand(context.tables, line);
      const result = await tryTool(context, [shellFor({}), '-c', line]);
      if (result.retcode !== 0)
        throw new ExecutionError(`check_cmd refused the new contents\n${complaintOf(result)}`.trim());
    }
  } finally {
    await host.fs.promises.rm(copy, { force: true });
  }
}

function planNewFile(wanted: WantedFile): Plan {
  const { path, contents, access, followLinks = true } = wanted;
  const plan = planSteps(path, [
    {
      verb: 'created',
      changes: { newfile: path },
      async apply(context) {
        const { host } = context;
        const body = (await contents?.body()) ?? Buffer.alloc(0);
        await runChecks(body, wanted, context);
        if (wanted.makedirs)
          host.makeFolders(dirname(path), { ...access, mode: wanted.dirMode ?? folderModeFor(access.mode) });
        if (wanted.replacesFolder) host.removePath(path);
        await host.replaceFile(path, streamOf(body), { ...access, followLinks });
        const mode = access.mode ?? (wanted.isFromSource ? existing(path).mode & 0o7777 : undefined);
        const shown = wanted.showNewFile && wanted.showChanges !== false && !obfuscatedDiff(context);
        const made = contents
          ? { diff: shown ? fromFile(context, path, describeReplacement(Buffer.alloc(0), body)) : 'New file' }
          : { new: `file ${path} created` };
        return {
          changes: { ...made, ...accessChanges({ ...access, mode }, { ...creatorAt(path), mode: PRIVATE }) },
        };
      },
    },
  ]);
  return unlessBlocked(missingParent(path, wanted.makedirs), plan);
}

async function planExistingFile(wanted: WantedFile, stats: Stats, context: Observer): Promise<Plan> {
  const { path, contents, access, followLinks = true, showChanges = true } = wanted;
  const link = followLinks || !contents ? undefined : lookAt(path);
  const replacesLink = link?.isSymbolicLink() ?? false;
  const differs = contents !== undefined && !(await contents.isHeldBy(path, stats));
  if (!contents || !(differs || replacesLink)) {
    const held = followLinks ? stats : existing(path, false);
    const changes = accessChanges(held.isSymbolicLink() ? { ...access, mode: undefined } : access, held);
    if (isEmpty(changes)) return unchanged(`${path} is as it should be`);
    return planSteps(path, [
      { verb: 'updated', changes, apply: ({ host }) => host.setAccess(path, access, followLinks) },
    ]);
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
  return planSteps(path, [
    {
      verb: 'updated',
      changes: preview,
      async apply(acting) {
        const { host } = acting;
        await runChecks(body, wanted, acting);
        if (keepsBackups(context, wanted.backup)) await host.backUpInCache(context, path);
        const { uid = stats.uid, gid = stats.gid, mode = replacesLink ? stats.mode & 0o777 : undefined } = access;
        await host.replaceFile(path, streamOf(body), { uid, gid, mode, followLinks });
        return { changes: { diff, ...accessChanges(access, stats) } };
      },
    },
  ]);
}

async function replacementOf(path: string, contents: Contents, stats: Stats | undefined): Promise<Value> {
  if (stats && (await contents.isHeldBy(path, stats))) return null;
  const wanted =
    (await contents.version?.()) ??
    createHash('sha256')
      .update(bytesOf(await contents.body()))
      .digest('hex');
  return [path, stats ? await hashFile(path, 'sha256') : null, wanted];
}

/** The one way in which a state gives a file its whole contents. */
export async function planRegularFile(wanted: WantedFile, context: Observer): Promise<Plan> {
  const found = lookThrough(wanted.path);
  if (found?.isDirectory() && !wanted.replacesFolder) return failed(`${wanted.path} is a directory`);
  const stats = found?.isDirectory() ? undefined : found;
  if (stats && !stats.isFile() && wanted.contents) return failed(`${wanted.path} is not a regular file`);
  const { contents } = wanted;
  // A diff may be hidden, or only say that the file is new, large or binary.
  if (contents) context.services.witness?.restsOn(() => replacementOf(wanted.path, contents, stats));
  const plan = stats ? await planExistingFile(wanted, stats, context) : planNewFile(wanted);
  return unlessBlocked(missingAccount(wanted.access), plan);
}
