import { readlinkSync, statSync } from 'node:fs';

/**
 * A script that only looks. It prints a line for each way in which the place that it runs in reaches this machine:
 * the same processes, the same /run, or something of the kernel's that may be written.
 * Root passes the access check even for files that only report, such as /proc/uptime, so the mode counts too.
 */
export const EXPOSURE = `
[ "$(readlink /proc/self/ns/pid)" != '${readlinkSync('/proc/self/ns/pid')}' ] || echo processes
[ "$(stat -c %d /run)" != ${statSync('/run').dev} ] || echo /run
[ ! -w /proc/sysrq-trigger ] || echo /proc/sysrq-trigger
find /proc /sys \\( -path '/proc/[0-9]*' -o -path /sys/fs/cgroup \\) -prune -o -type f -perm /222 -writable -print 2>/dev/null |
  sed 's|^/proc/sys/net/.*|/proc/sys/net|' | sort -u || true
[ -z "$(find /sys/fs/cgroup -type f -writable -print -quit 2>/dev/null)" ] || echo /sys/fs/cgroup
`;
