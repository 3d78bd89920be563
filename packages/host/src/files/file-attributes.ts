import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { once } from '@muster/values';
import { ExecutionError } from '../errors.ts';
import { runProcess } from '../processes/run-process.ts';
import { findProgram, SYSTEM_PATH } from '../processes/which.ts';

const ACL = 'system.posix_acl_access';
const ACL_VERSION = 2;
/** The ACL is treated apart. The others were granted to the old contents, or describe them. */
const NOT_COPIED = /^(system\.posix_acl_|security\.(capability|ima|evm)$|trusted\.overlay\.)/;
/** Linux's limit for a value, and for the list of names. */
const LARGEST_BYTES = 65_536;

/** Node has no calls for extended attributes, and what `cp` does with them differs from release to release. */
const systemCalls = once(async () => {
  const { default: koffi } = await import('koffi');
  const libc = koffi.load(null);
  return {
    errno: () => koffi.errno(),
    list: libc.func('long listxattr(const char *, void *, size_t)'),
    get: libc.func('long getxattr(const char *, const char *, void *, size_t)'),
    set: libc.func('int fsetxattr(int, const char *, const void *, size_t, int)'),
    remove: libc.func('int fremovexattr(int, const char *)'),
  };
});

/**
 * Gives an open file the extended attributes and SELinux label of another, and with `withAcl` its ACL. The ACL that the
 * file got from its folder goes either way. A descriptor, unlike a name, cannot be swapped for a link.
 */
export async function copyAttributes(from: string, descriptor: number, withAcl: boolean): Promise<void> {
  const { errno, list, get, set, remove } = await systemCalls();
  const buffer = Buffer.alloc(LARGEST_BYTES);
  const names = buffer.toString('utf8', 0, Math.max(0, list(from, buffer, buffer.length))).split('\0');
  const copy = (name: string): boolean => {
    const size: number = get(from, name, buffer, buffer.length);
    return size >= 0 && set(descriptor, name, buffer, size, 0) === 0;
  };
  // A user may lack the right to set some, which is no reason to keep the old contents.
  for (const name of names) if (name !== '' && !NOT_COPIED.test(name)) copy(name);
  const { ENODATA, ENOTSUP, ENOSYS } = constants.errno;
  const isSettled =
    withAcl && names.includes(ACL)
      ? copy(ACL)
      : remove(descriptor, ACL) === 0 || [ENODATA, ENOTSUP, ENOSYS].includes(errno());
  if (!isSettled) throw new ExecutionError(`the ACL of ${from} cannot be kept: ${getSystemErrorName(-errno())}`);
}

/** Lets one more user read a private file, by an ACL. Unlike a change of owner, that needs no root. */
export async function shareWithUser(descriptor: number, uid: number): Promise<void> {
  const { errno, set } = await systemCalls();
  const [READ, WRITE, NOBODY] = [4, 2, 0xffff_ffff];
  // The owner, the user, the group, the mask and the others, by Linux's tags.
  const entries = [
    [0x01, READ | WRITE, NOBODY],
    [0x02, READ, uid],
    [0x04, 0, NOBODY],
    [0x10, READ, NOBODY],
    [0x20, 0, NOBODY],
  ] as const;
  const acl = Buffer.alloc(4 + 8 * entries.length);
  let at = acl.writeUInt32LE(ACL_VERSION);
  for (const [tag, rights, id] of entries)
    at = acl.writeUInt32LE(id, acl.writeUInt16LE(rights, acl.writeUInt16LE(tag, at)));
  if (set(descriptor, ACL, acl, acl.length, 0) !== 0)
    throw new ExecutionError(`an ACL cannot be set: ${getSystemErrorName(-errno())}`);
}

/** A file made under a temporary name lacks the label that the policy has for its own. */
export async function labelNewFile(path: string): Promise<void> {
  const restorecon = existsSync('/sys/fs/selinux/enforce') && findProgram('restorecon', SYSTEM_PATH);
  if (restorecon) await runProcess({ argv: [restorecon, '--', path], cwd: '/' });
}
