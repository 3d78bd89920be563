#!/bin/bash
# Makes whatever in /proc and /sys reaches the real machine's kernel read-only, such as /proc/sysrq-trigger.
# Sourced by the first process of new mount and PID namespaces.

# Usage: seal_kernel ROOT [own-network]. With own-network, the settings of the network namespace stay writable.
seal_kernel() {
  (($$ == 1)) || { echo 'This must be the first process of a new PID namespace.' >&2; exit 1; }
  local root=${1%/} path
  [[ ${2-} != own-network ]] || mount -n --bind "$root/proc/sys/net" "$root/proc/sys/net"
  # Found, not listed, since each kernel has other files here. The folders of processes belong to the namespace.
  for path in $(find "$root/proc" -mindepth 1 -maxdepth 1 ! -name '[0-9]*' \( -type d -o -type f -perm /222 \)); do
    mount -n --rbind "$path" "$path"
    mount -n -o remount,bind,ro "$path"
  done
  for path in $(awk -v sys="$root/sys/" 'index($2 "/", sys) == 1 && $4 ~ /^rw/ { print $2 }' /proc/self/mounts); do
    mount -n -o remount,bind,ro "$path"
  done
}
