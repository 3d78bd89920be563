#!/usr/bin/env bash
# Installs the packed tarball, and the last commit from its git URL, outside the checkout, and uses them as a user would.
set -euo pipefail
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

cd "$checkout"
npm pack --silent --pack-destination "$folder"
commands=$(node -p 'Object.keys(require("./package.json").bin).join(" ")')
version=$(node -p 'require("./package.json").version')

install() {
  npm install --no-audit --no-fund --prefer-offline "$@"
}

# Usage: try_global NAME ARGUMENTS_OF_NPM...
try_global() (
  prefix=$folder/$1
  shift
  mkdir "$prefix"
  cd "$prefix"
  install --global --prefix "$prefix" "$@"

  echo 'Every command starts'
  for command in $commands; do
    "bin/$command" --version | grep -F "$version"
  done

  echo 'A fleet comes up and answers'
  timeout 120 bin/muster up --once | tee up.log
  for minion in minion1 minion2 minion3; do
    grep -A1 "^$minion:" up.log | grep True >/dev/null
  done
)

try_global from-tarball "$folder"/muster-*.tgz
try_global from-git --install-links "git+file://$checkout"

cd "$folder"
echo '{ "private": true, "type": "module" }' >package.json
install ./muster-*.tgz

echo 'A Python module runs'
mkdir solo
echo "{ root_dir: $folder/solo, file_roots: { base: [$folder/node_modules/muster/examples/salt] } }" >solo/minion
node_modules/.bin/salt-call -c solo --local saltutil.sync_modules
node_modules/.bin/salt-call -c solo --local capacity.workers | grep limited_by

echo 'The client and the API of custom modules have types'
cp node_modules/muster/examples/{events/follow.ts,salt/_modules/release.ts,salt/_states/marker.ts} .
cat >uses.ts <<'TS'
import { connect, type Outcome } from 'muster/client';
import { defineFunction, t } from 'muster/module';

// @ts-expect-error: the schema makes `count` a number.
defineFunction({ name: 'a.b', summary: '', params: { count: t.int }, run: ({ count }) => count.trim() });

const client = await connect();
const { outcomes } = await client.run({ tgt: '*', calls: [{ fun: 'test.ping' }] });
export const outcome: Outcome | undefined = outcomes.get('web1')?.outcome;
// @ts-expect-error: a declaration that did not resolve would be `any`, and allow this.
export const wrong: number | undefined = outcomes.get('web1')?.outcome;
TS
cat >tsconfig.json <<JSON
{
  "compilerOptions": {
    "strict": true,
    "noEmit": true,
    "skipLibCheck": false,
    "target": "es2022",
    "module": "nodenext",
    "types": ["node"],
    "typeRoots": ["$checkout/node_modules/@types"]
  },
  "files": ["uses.ts", "follow.ts", "release.ts", "marker.ts"]
}
JSON
"$checkout/node_modules/.bin/tsc" -p .

echo 'The client loads as an ES module and as CommonJS'
# The fleet has stopped, so a client that works reads its configuration and finds no master.
uses_client="assert.rejects(connect({ configDir: 'from-tarball/.muster/etc' }), { code: 'MASTER_UNAVAILABLE' })"
node --input-type=module -e "import assert from 'node:assert'; import { connect } from 'muster/client'; await $uses_client"
node --input-type=commonjs -e "const assert = require('node:assert'), { connect } = require('muster/client'); $uses_client"

echo 'The package works.'
