#!/bin/bash
# Downloads all that the Dockerfile and its base image install, since the test machine has no network.
# Usage: fetch.sh FOLDER. What the folder holds already is not downloaded again.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/../..")
mkdir -p "$1"/{debs/partial,pnpm-project,npm-project}
cd "$1"

# With an empty status file, apt takes nothing for installed.
read -ra wanted < <(sed -n 's/.*apt-get install -y --no-install-recommends \([^\\]*\).*/\1/p' "$repository/Dockerfile")
: >status
apt-get install -qq --download-only --no-install-recommends -o Debug::NoLocking=1 -o "Dir::State::status=$PWD/status" \
  -o "Dir::Cache::archives=$PWD/debs" -o Dir::Cache::pkgcache= -o APT::Sandbox::User=root \
  '?essential' apt libatomic1 mawk usr-is-merged "${wanted[@]}"
(cd debs && apt-ftparchive packages . >Packages && apt-ftparchive release . >../Release && mv ../Release .)

export npm_config_cache=$PWD/npm
npm config get registry >registry
cp -r "$repository"/{pnpm-lock.yaml,pnpm-workspace.yaml,patches} pnpm-project
(cd pnpm-project && npm exec --yes --prefer-offline -- "$(node -p "require('$repository/package.json').packageManager")" \
  fetch --ignore-scripts --store-dir ../pnpm --config.confirm-modules-purge=false)
node -p "JSON.stringify({ dependencies: require('$repository/package.json').dependencies })" >npm-project/package.json
(cd npm-project && npm install --ignore-scripts --no-audit --no-package-lock --prefer-offline)
rm -rf pnpm-project npm-project
