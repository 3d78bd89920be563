import {
  appendFileSync,
  chmodSync,
  chownSync,
  closeSync,
  lchownSync,
  linkSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isList, str, t, type Value } from '@muster/values';
import { ExecutionError } from '../../errors.ts';
import { account, existingOwner, fileMode, modeText } from '../../files/access.ts';
import { absolutePath, anyPath, existing, isFolder, lookAt, lookThrough, normalPath } from '../../files/paths.ts';
import { decodeText, encodeText } from '../../files/text.ts';
import { touch } from '../../files/touch.ts';
import {
  buildInPlaceOf,
  contentsOf,
  copyTree,
  emptyFolders,
  makeFolders,
  movePath,
  removePath,
} from '../../files/tree.ts';
import { defineFunction, type ExecutionFunction } from '../../function.ts';
import { replaceFile } from '../../host/replace-file.ts';
import { count, flag, seconds, unused } from '../../parameters.ts';

/** A device, or a setting of the kernel's, cannot be renamed over. */
async function write(path: string, text: string): Promise<void> {
  const stats = lookThrough(path);
  if (stats && (!stats.isFile() || /^\/(proc|sys)\//.test(realpathSync(path)))) writeFileSync(path, encodeText(text));
  else await replaceFile(path, encodeText(text));
}

function endsInsideLine(path: string): boolean {
  const stats = lookThrough(path);
  if (!stats?.isFile() || stats.size === 0) return false;
  const descriptor = openSync(path, 'r');
  try {
    const last = Buffer.alloc(1);
    return readSync(descriptor, last, 0, 1, stats.size - 1) === 1 && last[0] !== 0x0a;
  } finally {
    closeSync(descriptor);
  }
}

function writers(): ExecutionFunction[] {
  const writer = (
    name: string,
    summary: string,
    verb: string,
    put: (path: string, text: string) => void | Promise<void>,
  ) =>
    defineFunction({
      name,
      summary,
      example: "/etc/motd 'first line' 'second line'",
      params: { path: anyPath },
      rest: t.any,
      options: { args: t.any.optional().about('The lines, for those that would be read as keyword arguments.') },
      async run({ path, rest, args }) {
        const lines: Value[] = args === undefined ? rest : isList(args) ? args : [args];
        await put(path, lines.map((line) => `${str(line)}\n`).join(''));
        return `${verb} ${lines.length} lines to "${path}"`;
      },
    });
  return [
    writer('file.write', 'Replace what a file holds with some lines.', 'Wrote', write),
    // In place, since the file may be a log that another process has open.
    writer('file.append', 'Add lines to the end of a file.', 'Wrote', (path, text) =>
      appendFileSync(path, encodeText(endsInsideLine(path) ? `\n${text}` : text)),
    ),
    writer('file.prepend', 'Add lines to the start of a file.', 'Prepended', (path, text) =>
      write(path, lookThrough(path) ? text + decodeText(readFileSync(path)) : text),
    ),
    defineFunction({
      name: 'file.seek_write',
      summary: 'Overwrite some bytes in the middle of a file, and return how many.',
      params: { path: anyPath, data: t.text, offset: count },
      run({ path, data, offset }) {
        const descriptor = openSync(path, 'r+');
        try {
          return writeSync(descriptor, data, offset);
        } finally {
          closeSync(descriptor);
        }
      },
    }),
    defineFunction({
      name: 'file.truncate',
      summary: 'Cut a file to a length.',
      params: { path: anyPath, length: count },
      run({ path, length }) {
        truncateSync(path, length);
        return null;
      },
    }),
    defineFunction({
      name: 'file.touch',
      summary: 'Create an empty file, or set the times of one that exists.',
      params: { name: anyPath, atime: seconds.optional(), mtime: seconds.optional() },
      run({ name, atime, mtime }) {
        touch(name, atime, mtime);
        return true;
      },
    }),
  ];
}

function permissions(): ExecutionFunction[] {
  const owning = (name: string, summary: string, setOwner: typeof chownSync): ExecutionFunction =>
    defineFunction({
      name,
      summary,
      example: '/srv/www www-data www-data',
      params: { path: anyPath, user: account.optional(), group: account.optional() },
      async run({ path, user, group }, context) {
        const { uid = -1, gid = -1 } = await existingOwner(context, { user, group });
        setOwner(path, uid, gid);
        return null;
      },
    });
  return [
    owning('file.chown', 'Set the owner and group of a path.', chownSync),
    owning('file.lchown', 'Set the owner and group of a path, without following a link.', lchownSync),
    defineFunction({
      name: 'file.chgrp',
      summary: 'Set the group of a path.',
      params: { path: anyPath, group: account },
      async run({ path, group }, context) {
        chownSync(path, -1, (await existingOwner(context, { group })).gid ?? -1);
        return null;
      },
    }),
    defineFunction({
      name: 'file.set_mode',
      summary: 'Set the mode of a path, and return it.',
      example: '/etc/passwd 0644',
      params: { path: anyPath, mode: fileMode },
      run({ path, mode }) {
        chmodSync(path, mode);
        return modeText(existing(path).mode);
      },
    }),
  ];
}

function folders(): ExecutionFunction[] {
  const access = { user: account.optional(), group: account.optional(), mode: fileMode.optional() };
  return [
    defineFunction({
      name: 'file.mkdir',
      summary: 'Create a directory and its missing parents.',
      example: '/srv/www www-data mode=750',
      params: { dir_path: anyPath, ...access },
      async run(args, context) {
        makeFolders(normalPath(args.dir_path), { ...(await existingOwner(context, args)), mode: args.mode });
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
        makeFolders(folder, { ...(await existingOwner(context, args)), mode: args.mode });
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
      run({ path, recurse, verbose, older_than }) {
        const deleted = emptyFolders(normalPath(path), recurse, older_than);
        for (const folder of deleted) rmdirSync(folder);
        const result = !lookAt(path);
        if (verbose) return { deleted, errors: result ? [] : [`${path} is not empty`], result };
        return result;
      },
    }),
  ];
}

async function copy(from: string, to: string, recurse: boolean, removeExisting: boolean): Promise<void> {
  const { uid, gid, mode } = existing(from);
  const keepOwner = process.geteuid?.() === 0;
  if (!isFolder(from)) {
    await replaceFile(to, contentsOf(from), { ...(keepOwner && { uid, gid }), mode: mode & 0o7777 });
    return;
  }
  if (!recurse) throw new ExecutionError(`${from} is a directory. recurse=True copies it`);
  makeFolders(dirname(to));
  const copyTo = (path: string): Promise<void> => copyTree(realpathSync(from), path, { keepTimes: true });
  await (removeExisting ? buildInPlaceOf(to, copyTo) : copyTo(to));
  if (keepOwner) chownSync(to, uid, gid);
}

export function changingFunctions(): ExecutionFunction[] {
  const ends = { src: absolutePath, dst: anyPath };
  return [
    ...writers(),
    ...permissions(),
    ...folders(),
    defineFunction({
      name: 'file.remove',
      summary: 'Remove a file, a link or a whole directory, and say whether there was one.',
      params: { path: absolutePath },
      run: ({ path }) => removePath(path),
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
      async run({ src, dst, recurse, remove_existing }) {
        await copy(src, normalPath(dst), recurse, remove_existing);
        return true;
      },
    }),
    defineFunction({
      name: 'file.rename',
      summary: 'Rename a path within its file system.',
      params: ends,
      run({ src, dst }) {
        renameSync(src, dst);
        return true;
      },
    }),
    defineFunction({
      name: 'file.move',
      summary: 'Move a path, into dst if that is a directory.',
      params: { ...ends, disallow_copy_and_unlink: flag.default(false).about('Refuses to move between file systems.') },
      async run({ src, dst, disallow_copy_and_unlink }) {
        const to = isFolder(dst) ? join(dst, basename(src)) : dst;
        if (to !== dst && lookAt(to)) throw new ExecutionError(`${to} already exists`);
        if (disallow_copy_and_unlink) renameSync(src, to);
        else await movePath(normalPath(src), to);
        return { result: true, comment: `'${src}' moved to '${dst}'` };
      },
    }),
    defineFunction({
      name: 'file.link',
      summary: 'Create a hard link to a file.',
      params: { src: absolutePath, path: anyPath },
      run({ src, path }) {
        linkSync(src, path);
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
        follow_symlinks: unused,
      },
      async run({ src, path, force, atomic }) {
        const found = lookAt(path);
        if (found?.isSymbolicLink() && normalPath(readlinkSync(path)) === normalPath(src)) return true;
        if (found && (found.isDirectory() || !(force || atomic))) throw new ExecutionError(`${path} already exists`);
        await buildInPlaceOf(path, (temporary) => symlinkSync(src, temporary));
        return true;
      },
    }),
  ];
}
