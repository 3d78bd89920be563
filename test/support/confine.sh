#!/bin/bash
# Process 1 of new mount and PID namespaces: hides the real machine's /run, seals its kernel, and runs a program.
# Usage: confine.sh own-network|shared-network PROGRAM...
set -euo pipefail
source "$(dirname "$0")/seal-kernel.sh"
seal_kernel / "$1"
shift
mount -n -t tmpfs -o mode=755 tmpfs /run
mkdir -m 1777 /run/lock
# Not `exec`: the first process inherits the orphans, and a shell reaps them.
"$@"
exit
