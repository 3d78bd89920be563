#!/bin/bash
# Process 1 of a test machine: moves onto an overlay of the root whose changes live in memory, then acts as its init.
# Usage: boot.sh EMPTY_FOLDER INIT [PATH_TO_SHARE...], in new mount, network, PID, IPC, UTS and cgroup namespaces.
set -euo pipefail
(($$ == 1)) || { echo 'This must be the first process of a new PID namespace.' >&2; exit 1; }
source "$(dirname "$0")/../support/seal-kernel.sh"
folder=$1 init=$2
shift 2
root=$folder/root

mount -t tmpfs tmpfs "$folder"
mkdir "$folder"/{upper,work,root}
mount -t overlay overlay -o "lowerdir=/,upperdir=$folder/upper,workdir=$folder/work" "$root"
mount -t tmpfs -o mode=1777 tmpfs "$root/tmp"
mount -t tmpfs -o mode=755 tmpfs "$root/run"
mkdir "$root/run/lock"

# The kernel is the real machine's, so only the settings of this network namespace can be written.
mount -t proc proc "$root/proc"
mount -t sysfs -o ro sysfs "$root/sys"
seal_kernel "$root" own-network

mount -t tmpfs -o mode=755 tmpfs "$root/dev"
cp -a /dev/{null,zero,full,random,urandom,tty} "$root/dev"
mkdir -m 1777 "$root"/dev/{pts,shm}
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
ln -s pts/ptmx /proc/self/fd "$root/dev"
ln -s fd/0 "$root/dev/stdin"
ln -s fd/1 "$root/dev/stdout"
ln -s fd/2 "$root/dev/stderr"

# These may be on file systems of their own, which an overlay of the root leaves out.
for path in "$@"; do
  mkdir -p "$root$(dirname "$path")"
  if [[ -d $path ]]; then mkdir -p "$root$path"; elif [[ ! -e $root$path ]]; then touch "$root$path"; fi
  mount --bind -o ro "$path" "$root$path"
done

cd "$root"
mkdir .old
pivot_root . .old
umount -l /.old
rmdir /.old
ip link set lo up
hostname testbox
printf '127.0.0.1\tlocalhost\n127.0.1.1\ttestbox\n' >/etc/hosts
rm -f /etc/resolv.conf /etc/environment /usr/sbin/policy-rc.d
echo 'nameserver 127.0.0.1' >/etc/resolv.conf

if [[ $init == systemd ]]; then
  # Nothing that a real boot does to hardware, and none of the real machine's services.
  rm -rf {/etc,/lib}/systemd/system/*.{wants,requires} /etc/rc?.d/*
  for target in sysinit basic multi-user; do echo '[Unit]' >"/etc/systemd/system/$target.target"; done
  printf '[Unit]\nWants=systemd-journald.service\n' >/etc/systemd/system/sysinit.target
  printf '[Unit]\nRequires=sysinit.target\n' >/etc/systemd/system/multi-user.target
  printf '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' >/etc/systemd/journald.conf
  ln -sf /dev/null /etc/systemd/system/systemd-journald-audit.socket
  : >/etc/fstab
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  echo ready
  container=test exec setpriv --bounding-set -sys_module,-sys_time,-sys_rawio /lib/systemd/systemd --unit=multi-user.target
fi
echo ready
# While it waits for cat, the shell reaps orphans too.
cat >/dev/null
exit 0
