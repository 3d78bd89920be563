import { existsSync } from 'node:fs';
import { runProcess } from './run-process.ts';
import { findProgram, SYSTEM_PATH } from './which.ts';

const hasSelinux = (): boolean => existsSync('/sys/fs/selinux/enforce');

/** The program may be missing or lack the option, as in BusyBox, and the file system may have no such attributes. */
async function attempt(program: string, ...args: string[]): Promise<void> {
  const path = findProgram(program, SYSTEM_PATH);
  if (path) await runProcess({ argv: [path, ...args], cwd: '/' });
}

/**
 * Gives an open file the extended attributes and SELinux label of another, and with `withAcl` its mode and ACL.
 * Node has no call for these. A descriptor, unlike a name, cannot be swapped for a link.
 */
export function copyAttributes(from: string, descriptor: number, withAcl: boolean): Promise<void> {
  const kept = ['xattr', ...(withAcl ? ['mode'] : []), ...(hasSelinux() ? ['context'] : [])];
  const to = `/proc/${process.pid}/fd/${descriptor}`;
  return attempt('cp', '--attributes-only', `--preserve=${kept.join(',')}`, '--', from, to);
}

/** A file made under a temporary name lacks the label that the policy has for its own. */
export async function labelNewFile(path: string): Promise<void> {
  if (hasSelinux()) await attempt('restorecon', '--', path);
}
