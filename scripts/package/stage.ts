import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CHECKOUT, type Manifest, PREFIX } from './release.ts';
import { copyDependencies, copyNode } from './runtime.ts';

const CONTENTS = ['dist', 'docs', 'examples', 'packaging', 'package.json', 'LICENSE', 'README.md', 'CHANGELOG.md'];
const NODE_FROM_PATH = 'exec node "$0" "$@"';
/** By its path, so that the commands of jobs still find the machine's own Node, or none. */
const NODE_FROM_PACKAGE = `set -- "$(readlink -f "$0")" "$@"; exec "\${1%/*}/../../runtime/node" "$@"`;

export const UNIT_FOLDER = '/usr/lib/systemd/system';
export const COMMAND_LINK = '/usr/bin/muster';
/** Files that an operator may edit, each with its source in `packaging`. */
export const SETTINGS = { '/etc/logrotate.d/muster': 'logrotate', '/etc/profile.d/muster.sh': 'profile.sh' };

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
}

function useOwnNode(launcher: string): void {
  const parts = readFileSync(launcher, 'utf8').split(NODE_FROM_PATH);
  if (parts.length !== 2) throw new Error(`${launcher} does not start Node with: ${NODE_FROM_PATH}`);
  writeFileSync(launcher, parts.join(NODE_FROM_PACKAGE));
}

/** Lays out all files under `root`. None has a path that Salt's packages own. */
export function stage(root: string, manifest: Manifest): void {
  const prefix = join(root, PREFIX);
  copyNode(join(prefix, 'runtime'));
  copyDependencies(CHECKOUT, prefix);
  const filter = (path: string): boolean => path !== join(CHECKOUT, 'dist/cache');
  for (const name of CONTENTS) cpSync(join(CHECKOUT, name), join(prefix, name), { recursive: true, filter });
  for (const [command, launcher] of Object.entries(manifest.bin)) {
    useOwnNode(join(prefix, launcher));
    link(join('..', launcher), join(prefix, 'bin', command));
  }

  link(join(PREFIX, 'bin/muster'), join(root, COMMAND_LINK));
  cpSync(join(CHECKOUT, 'packaging/systemd'), join(root, UNIT_FOLDER), { recursive: true });
  for (const [path, source] of Object.entries(SETTINGS)) cpSync(join(CHECKOUT, 'packaging', source), join(root, path));
  // Whatever the umask of the checkout was.
  execFileSync('chmod', ['-R', 'u=rwX,go=rX,a-s', root]);
}
