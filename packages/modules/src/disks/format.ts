import { ExecutionError, operand, runTool, valued, when } from '@muster/host';
import { count, flag, type MinionRuntime } from '@muster/runtime';
import { type InferFields, t } from '@muster/values';
import { type Contents, fileSystemOn } from './contents.ts';

export const formatParameters = {
  fs_type: t.text.refined('a type of file system', (text) => /^\w[\w.-]*$/.exec(text)?.[0]).default('ext4'),
  inode_size: count.optional().about('ext and xfs only: in bytes.'),
  lazy_itable_init: flag.optional().about('ext only.'),
  fat: count.optional().about('FAT only: 12, 16 or 32.'),
  force: flag.default(false).about('Formats a device that holds something else, which is then lost.'),
};

/** The types whose mkfs distributions package, so that an earlier state may be about to install it. */
export const PACKAGED_TYPES =
  /^(ext[234]|xfs|btrfs|v?fat|msdos|exfat|ntfs|f2fs|jfs|reiserfs|nilfs2|udf|minix|ocfs2|gfs2|bcachefs|hfsplus)$/;

type Format = InferFields<typeof formatParameters>;

/** blkid has one name for every kind of FAT. */
export function probedName(type: string): string {
  return type.replace(/^(fat|msdos)$/, 'vfat');
}

/** Why the device must not be formatted. */
export function objection(device: string, { occupant }: Contents, { force }: Format): string | undefined {
  return occupant && !force ? `${device} holds ${occupant}. Only force: True would format it.` : undefined;
}

function optionsFor({ fs_type, inode_size, lazy_itable_init: lazy, fat, force }: Format): string[] {
  if (fs_type.startsWith('ext')) {
    const extended = lazy === undefined ? undefined : `lazy_itable_init=${Number(lazy)}`;
    return [...valued('-I', inode_size), ...valued('-E', extended), ...when(force, '-F')];
  }
  if (fs_type === 'xfs') return [...valued('-i', inode_size && `size=${inode_size}`), ...when(force, '-f')];
  if (probedName(fs_type) === 'vfat') return valued('-F', fat);
  return when(force && ['btrfs', 'f2fs'].includes(fs_type), '-f');
}

export async function format(runtime: MinionRuntime, device: string, wanted: Format): Promise<void> {
  await runTool(runtime, [`mkfs.${wanted.fs_type}`, ...optionsFor(wanted), operand(device, 'device')]);
  await runTool(runtime, ['sync', device]);
  const type = await fileSystemOn(runtime, device);
  if (type !== probedName(wanted.fs_type))
    throw new ExecutionError(`mkfs reported no error, but ${device} holds ${type || 'no file system'}`);
}
