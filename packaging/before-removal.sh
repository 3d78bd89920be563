#!/bin/sh
# Keys, configuration, the store and the journal stay.
set -e

# dpkg names the occasion, and rpm counts the versions that will be left. An upgrade stops nothing.
case "${1-remove}" in
  remove | 0) ;;
  *) exit 0 ;;
esac

units='muster-minion.service muster-api.service muster-master.service'
if [ -d /run/systemd/system ]; then systemctl stop $units || true; fi
if command -v systemctl >/dev/null; then systemctl --quiet disable $units || true; fi
rm -rf /opt/muster/dist/cache
