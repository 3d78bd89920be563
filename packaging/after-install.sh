#!/bin/sh
# Runs once the files are in /opt/muster, at an installation and at an upgrade.
set -e
umask 022

# Not /etc/salt/master and /etc/salt/minion themselves, which Salt's packages would later find in their way.
for role in master minion; do
  if [ ! -e "/etc/salt/$role" ] && [ ! -e "/etc/salt/$role.d" ]; then
    mkdir -p "/etc/salt/$role.d"
    cp "/opt/muster/packaging/defaults/$role.conf" "/etc/salt/$role.d/muster.conf"
  fi
done

# Bytecode depends on the processor, so it is made here. Only root can write it, and without it starts are just slower.
rm -rf /opt/muster/dist/cache
for bundle in /opt/muster/dist/lib/*.bundle.js /opt/muster/dist/lib/job; do
  MUSTER_COMPILE_ONLY=1 /opt/muster/runtime/node "${bundle%.bundle.js}.cjs" || true
done

if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  # A daemon that fails on its configuration must not leave the package half installed.
  systemctl try-restart muster-master.service muster-api.service muster-minion.service || true
fi
