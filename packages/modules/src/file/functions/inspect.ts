import { accessSync, constants, readdirSync, readlinkSync, realpathSync, type Stats, statfsSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  absolutePath,
  account,
  anyPath,
  ExecutionError,
  existing,
  expandGlob,
  groupName,
  hashFile,
  isFile,
  isFolder,
  lookAt,
  lookThrough,
  modeText,
  ownerOf,
  userName,
  walk,
} from '@muster/host';
import {
  blankable,
  bufferSize,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  flag,
  hashType,
  moot,
  parseChecksum,
} from '@muster/runtime';
import { float, type Plain, t } from '@muster/values';

const example = '/etc/passwd';
const follow_symlinks = flag.default(true);

const TYPES: Readonly<Record<number, readonly [name: string, letter: string]>> = {
  1: ['pipe', 'p'],
  2: ['char', 'c'],
  4: ['dir', 'd'],
  6: ['block', 'b'],
  8: ['file', 'f'],
  10: ['link', 'l'],
  12: ['socket', 's'],
};

export function typeOf({ mode }: Stats): readonly [name: string, letter: string] {
  return TYPES[mode >> 12] ?? ['unknown', '?'];
}

function realPathOf(path: string): string {
  if (lookThrough(path)) return realpathSync(path);
  return lookAt(path)?.isSymbolicLink() ? resolve(path, '..', readlinkSync(path)) : resolve(path);
}

/** A link that leads nowhere is described itself. */
function statsOf(path: string, followLinks: boolean): Stats {
  return (followLinks ? lookThrough(path) : undefined) ?? existing(path, false);
}

function tests(): ExecutionFunction[] {
  const test = (name: string, what: string, holds: (path: string) => boolean | undefined): ExecutionFunction =>
    defineFunction({
      name,
      summary: `Say whether ${what}.`,
      example,
      params: { path: anyPath },
      run: ({ path }) => holds(path) ?? false,
    });
  const special = (name: string, what: string, letter: string): ExecutionFunction =>
    defineFunction({
      name,
      summary: `Say whether a path is ${what}.`,
      example: '/dev/null',
      params: { name: anyPath },
      run(args) {
        const stats = lookThrough(args.name);
        return stats !== undefined && typeOf(stats)[1] === letter;
      },
    });
  return [
    test('file.file_exists', 'a path leads to a regular file', isFile),
    test('file.directory_exists', 'a path leads to a directory', isFolder),
    test('file.path_exists_glob', 'a glob matches any path', (path) => expandGlob(path).length > 0),
    defineFunction({
      name: 'file.is_link',
      summary: 'Say whether a path is a symbolic link.',
      example,
      params: { path: anyPath, nostat: moot('What the link leads to is never looked at.') },
      run: ({ path }) => lookAt(path)?.isSymbolicLink() ?? false,
    }),
    test('file.is_hardlink', 'a file has more than one name', (path) => (lookAt(path)?.nlink ?? 0) > 1),
    special('file.is_fifo', 'a named pipe', 'p'),
    special('file.is_chrdev', 'a character device', 'c'),
    special('file.is_blkdev', 'a block device', 'b'),
    defineFunction({
      name: 'file.access',
      summary: 'Say whether a path exists (f), or can be read (r), written (w) or run (x).',
      example: '/etc/passwd r',
      params: { path: absolutePath, mode: t.oneOf(['f', 'r', 'w', 'x']) },
      run({ path, mode }) {
        try {
          accessSync(path, { f: constants.F_OK, r: constants.R_OK, w: constants.W_OK, x: constants.X_OK }[mode]);
          return true;
        } catch {
          return false;
        }
      },
    }),
  ];
}

function owners(): ExecutionFunction[] {
  const part = (name: string, what: string, pick: (stats: Stats, context: FunctionContext) => Plain | Promise<Plain>) =>
    defineFunction({
      name,
      summary: `Return the ${what} of a path.`,
      example,
      params: { path: anyPath, follow_symlinks },
      run: (args, context) => pick(statsOf(args.path, args.follow_symlinks), context),
    });
  return [
    part('file.get_mode', 'mode', ({ mode }) => modeText(mode)),
    part('file.get_uid', "owner's id", ({ uid }) => uid),
    part('file.get_gid', "group's id", ({ gid }) => gid),
    part('file.get_user', 'owner', ({ uid }, context) => userName(context, uid)),
    part('file.get_group', 'group', ({ gid }, context) => groupName(context, gid)),
    defineFunction({
      name: 'file.user_to_uid',
      summary: "Return a user's id, or an empty string.",
      params: { user: account },
      run: async ({ user }, context) => (await ownerOf(context, { user })).uid ?? '',
    }),
    defineFunction({
      name: 'file.group_to_gid',
      summary: "Return a group's id, or an empty string.",
      params: { group: account },
      run: async ({ group }, context) => (await ownerOf(context, { group })).gid ?? '',
    }),
    defineFunction({
      name: 'file.uid_to_user',
      summary: "Return a user's name, or the id if it has none.",
      params: { uid: t.int },
      run: ({ uid }, context) => userName(context, uid),
    }),
    defineFunction({
      name: 'file.gid_to_group',
      summary: "Return a group's name, or the id if it has none.",
      params: { gid: t.int },
      run: ({ gid }, context) => groupName(context, gid),
    }),
  ];
}

function hashes(): ExecutionFunction[] {
  return [
    ...['file.get_hash', 'file.get_sum'].map((name) =>
      defineFunction({
        name,
        summary: "Return a file's checksum.",
        example: '/etc/passwd sha512',
        params: { path: anyPath, form: hashType.default('sha256'), chunk_size: bufferSize },
        run: ({ path, form }) => (name === 'file.get_sum' && !isFile(path) ? 'File not found' : hashFile(path, form)),
      }),
    ),
    defineFunction({
      name: 'file.check_hash',
      summary: 'Say whether a file has a checksum.',
      example: '/etc/fstab md5=e138491e9d5b97023cea823fe17bac22',
      params: { path: anyPath, file_hash: t.text.refined('a checksum', parseChecksum) },
      run: async ({ path, file_hash }) => (await hashFile(path, file_hash.algorithm)) === file_hash.digest,
    }),
  ];
}

export function inspectionFunctions(): ExecutionFunction[] {
  return [
    ...tests(),
    ...owners(),
    ...hashes(),
    defineFunction({
      name: 'file.stats',
      summary: "Return a path's type, owner, mode, size and times.",
      example,
      params: { path: anyPath, hash_type: blankable(hashType), follow_symlinks },
      async run({ path, hash_type, follow_symlinks }, context) {
        const stats = statsOf(path, follow_symlinks);
        const { ino: inode, uid, gid, size } = stats;
        return {
          inode,
          uid,
          gid,
          group: await groupName(context, gid),
          user: await userName(context, uid),
          atime: float(stats.atimeMs / 1000),
          mtime: float(stats.mtimeMs / 1000),
          ctime: float(stats.ctimeMs / 1000),
          size,
          mode: modeText(stats.mode),
          sum: hash_type && (await hashFile(path, hash_type)),
          type: typeOf(stats)[0],
          target: realPathOf(path),
        };
      },
    }),
    defineFunction({
      name: 'file.lstat',
      summary: 'Return what lstat says of a path, or nothing if it does not exist.',
      example,
      params: { path: absolutePath },
      run({ path }) {
        const stats = lookAt(path);
        if (!stats) return {};
        return {
          st_atime: float(stats.atimeMs / 1000),
          st_ctime: float(stats.ctimeMs / 1000),
          st_gid: stats.gid,
          st_mode: stats.mode,
          st_mtime: float(stats.mtimeMs / 1000),
          st_nlink: stats.nlink,
          st_size: stats.size,
          st_uid: stats.uid,
        };
      },
    }),
    defineFunction({
      name: 'file.statvfs',
      summary: 'Return the blocks and inodes of the file system that holds a path.',
      example: '/var',
      params: { path: absolutePath },
      run({ path }) {
        const { bavail, bfree, blocks, bsize, ffree, files } = statfsSync(path);
        return {
          f_bavail: bavail,
          f_bfree: bfree,
          f_blocks: blocks,
          f_bsize: bsize,
          f_favail: ffree,
          f_ffree: ffree,
          f_files: files,
          f_frsize: bsize,
        };
      },
    }),
    defineFunction({
      name: 'file.readlink',
      summary: 'Return what a symbolic link points to.',
      example: '/etc/localtime',
      params: { path: absolutePath, canonicalize: flag.default(false).about('Follows every link to the end.') },
      run({ path, canonicalize }) {
        if (canonicalize) return realPathOf(path);
        if (!lookAt(path)?.isSymbolicLink()) throw new ExecutionError(`${path} is not a symbolic link`);
        return readlinkSync(path);
      },
    }),
    defineFunction({
      name: 'file.readdir',
      summary: 'Return the names in a directory, with . and .. first.',
      example: '/etc',
      params: { path: absolutePath },
      run: ({ path }) => ['.', '..', ...readdirSync(path)],
    }),
    defineFunction({
      name: 'file.diskusage',
      summary: 'Return the total size in bytes of the files at or under a path.',
      example: '/var/log',
      params: { path: anyPath },
      run({ path }) {
        if (!isFolder(path)) return lookThrough(path)?.size ?? 0;
        const files = [...walk(path)].filter(({ stats }) => stats.isFile());
        const sizes = new Map(files.map(({ stats }) => [`${stats.dev} ${stats.ino}`, stats.size]));
        return [...sizes.values()].reduce((total, size) => total + size, 0);
      },
    }),
  ];
}
