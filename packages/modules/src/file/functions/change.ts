import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import {
  absolutePath,
  account,
  anyPath,
  contentsOf,
  ExecutionError,
  existing,
  existingOwner,
  fileMode,
  isFolder,
  lookAt,
  modeText,
  nativePath,
  normalPath,
  pruningOf,
} from '@muster/host';
import {
  blankable,
  count,
  defineFunction,
  type ExecutionFunction,
  flag,
  type MinionRuntime,
  moot,
} from '@muster/runtime';
import { t } from '@muster/values';

function permissions(): ExecutionFunction[] {
  const owning = (name: string, summary: string, setOwner: 'chownSync' | 'lchownSync'): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: '/srv/www www-data www-data',
      params: { path: anyPath, user: account.optional(), group: account.optional() },
      async run({ path, user, group }, context) {
        const { uid = -1, gid = -1 } = await existingOwner(context, { user, group });
        context.host.fs[setOwner](path, uid, gid);
        return null;
      },
    });
  return [
    owning('file.chown', 'Set the owner and group of a path.', 'chownSync'),
    owning('file.lchown', 'Set the owner and group of a path, without following a link.', 'lchownSync'),
    defineFunction({
      name: 'file.chgrp',
      summary: 'Set the group of a path.',
      params: { path: anyPath, group: account },
      async run({ path, group }, context) {
        context.host.fs.chownSync(path, -1, (await existingOwner(context, { group })).gid ?? -1);
        return null;
      },
    }),
    defineFunction({
      name: 'file.set_mode',
      summary: 'Set the mode of a path, and return it.',
      example: '/etc/passwd 0644',
      params: { path: anyPath, mode: fileMode },
      run({ path, mode }, context) {
        context.host.fs.chmodSync(path, mode);
        return modeText(existing(path).mode);
      },
    }),
  ];
}

function folders(): ExecutionFunction[] {
  const access = { user: account.optional(), group: account.optional(), mode: blankable(fileMode) };
  return [
    defineFunction({
      name: 'file.mkdir',
      summary: 'Create a directory and its missing parents.',
      example: '/srv/www www-data mode=750',
      params: { dir_path: anyPath, ...access },
      async run(args, context) {
        context.host.makeFolders(normalPath(args.dir_path), {
          ...(await existingOwner(context, args)),
          mode: args.mode,
        });
        return true;
      },
    }),
    defineFunction({
      name: 'file.makedirs',
      summary: 'Create the directories up to the last slash of a path.',
      example: '/srv/www/',
      params: { path: anyPath, ...access },
      async run(args, context) {
        const folder = normalPath(dirname(`${args.path}x`));
        if (isFolder(folder)) return `Directory '${folder}' already exists`;
        context.host.makeFolders(folder, { ...(await existingOwner(context, args)), mode: args.mode });
        return null;
      },
    }),
    defineFunction({
      name: 'file.rmdir',
      summary: 'Remove a directory if it is empty.',
      params: {
        path: absolutePath,
        recurse: flag.default(false).about('First removes the empty directories under it.'),
        verbose: flag.default(false),
        older_than: count.optional().about('Only directories unchanged for this many days.'),
      },
      run({ path, recurse, verbose, older_than }, context) {
        if (!isFolder(path)) throw new ExecutionError(`${path} is not a directory`);
        const { deleted, errors } = pruningOf(normalPath(path), recurse, older_than);
        for (const folder of deleted) context.host.fs.rmdirSync(nativePath(folder));
        const result = errors.length === 0 && (recurse || deleted.length > 0);
        return verbose ? { deleted, errors, result } : result;
      },
    }),
  ];
}

async function copy(
  context: MinionRuntime,
  from: string,
  to: string,
  recurse: boolean,
  removeExisting: boolean,
): Promise<void> {
  const { uid, gid, mode } = existing(from);
  const keepOwner = process.geteuid?.() === 0;
  if (!isFolder(from)) {
    await context.host.replaceFile(to, contentsOf(from), { ...(keepOwner && { uid, gid }), mode: mode & 0o7777 });
    return;
  }
  if (!recurse) throw new ExecutionError(`${from} is a directory. recurse=True copies it`);
  context.host.makeFolders(dirname(to));
  const copyTo = (path: string): Promise<void> => context.host.copyTree(realpathSync(from), path, { keepTimes: true });
  await (removeExisting ? context.host.buildInPlaceOf(to, copyTo) : copyTo(to));
  if (keepOwner) context.host.fs.chownSync(to, uid, gid);
}

export function changingFunctions(): ExecutionFunction[] {
  const ends = { src: absolutePath, dst: anyPath };
  return [
    ...permissions(),
    ...folders(),
    defineFunction({
      name: 'file.remove',
      summary: 'Remove a file, a link or a whole directory, and say whether there was one.',
      params: { path: absolutePath },
      run: ({ path }, context) => context.host.removePath(path),
    }),
    defineFunction({
      name: 'file.copy',
      summary: 'Copy a file with its owner and mode, or a directory.',
      example: '/etc/nginx /root/nginx recurse=True',
      params: {
        ...ends,
        recurse: flag.default(false),
        remove_existing: flag.default(false).about('Replaces a directory at dst rather than adding to it.'),
      },
      async run({ src, dst, recurse, remove_existing }, context) {
        await copy(context, src, normalPath(dst), recurse, remove_existing);
        return true;
      },
    }),
    defineFunction({
      name: 'file.rename',
      summary: 'Rename a path within its file system.',
      params: ends,
      run({ src, dst }, context) {
        context.host.fs.renameSync(src, dst);
        return true;
      },
    }),
    defineFunction({
      name: 'file.move',
      summary: 'Move a path, into dst if that is a directory.',
      params: { ...ends, disallow_copy_and_unlink: flag.default(false).about('Refuses to move between file systems.') },
      async run({ src, dst, disallow_copy_and_unlink }, context) {
        const to = isFolder(dst) ? join(dst, basename(src)) : dst;
        if (to !== dst && lookAt(to)) throw new ExecutionError(`${to} already exists`);
        if (disallow_copy_and_unlink) context.host.fs.renameSync(src, to);
        else await context.host.movePath(normalPath(src), to);
        return { result: true, comment: `'${src}' moved to '${dst}'` };
      },
    }),
    defineFunction({
      name: 'file.link',
      summary: 'Create a hard link to a file.',
      params: { src: absolutePath, path: anyPath },
      run({ src, path }, context) {
        context.host.fs.linkSync(src, path);
        return true;
      },
    }),
    defineFunction({
      name: 'file.symlink',
      summary: 'Create a symbolic link.',
      example: '/srv/releases/2 /srv/current force=True',
      params: {
        src: t.text.about('What the link points to.'),
        path: absolutePath,
        force: flag.default(false).about('Replaces what is at the path, unless it is a directory.'),
        atomic: flag.default(false).about('Replaces a link.'),
        follow_symlinks: moot('A link at the path is never followed, by Salt either.'),
      },
      async run({ src, path, force, atomic }, context) {
        const found = lookAt(path);
        if (found?.isSymbolicLink() && normalPath(readlinkSync(path)) === normalPath(src)) return true;
        if (found && (found.isDirectory() || !(force || atomic))) throw new ExecutionError(`${path} already exists`);
        await context.host.buildInPlaceOf(path, (temporary) => context.host.fs.symlinkSync(src, temporary));
        return true;
      },
    }),
  ];
}
