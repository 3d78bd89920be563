// Boots a throw-away copy of this machine, for the system tests and for the benchmarks that change the system.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { signalProcess } from '../support/signals.ts';

const REPOSITORY = realpathSync(fileURLToPath(new URL('../..', import.meta.url)));
const NAMESPACES = ['--mount', '--net', '--pid', '--ipc', '--uts', '--cgroup'];
const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** Nothing of the real machine's environment, such as its proxy, gets in. */
export const ENVIRONMENT = {
  PATH: `${REPOSITORY}/dist/bin:${SYSTEM_PATH}:${dirname(process.execPath)}`,
  HOME: '/root',
  LC_ALL: 'C.UTF-8',
};

/** A control group under this process's own, which systemd may take for the root of its tree. */
function makeControlGroup(name: string): string {
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/mounts', 'utf8'))?.[1];
  const own = /^0::(.*)/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  if (!mount || !own) throw new Error('Booting systemd needs a mounted cgroup2 file system.');
  mkdirSync(join(mount, own, name));
  return join(mount, own, name);
}

function removeControlGroup(path: string): void {
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) removeControlGroup(join(path, entry.name));
  }
  rmdirSync(path);
}

function firstProcessOf({ pid }: ChildProcess): number {
  return Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));
}

export interface Booted {
  /** The arguments with which `nsenter` runs a command in the machine. */
  readonly entry: readonly string[];
  stop(): Promise<void>;
}

/** It needs root. The machine can read the repository, Node and the paths in `shared`, wherever they are mounted. */
export async function boot(init: 'systemd' | undefined, shared: readonly string[] = []): Promise<Booted> {
  if (process.geteuid?.() !== 0) throw new Error('A test machine needs root, to make its namespaces.');
  const folder = mkdtempSync(join(tmpdir(), 'muster-machine-'));
  const group = init && makeControlGroup(basename(folder));
  const paths = [REPOSITORY, process.execPath, ...shared];
  const first = ['bash', join(REPOSITORY, 'test/system/boot.sh'), folder, init ?? 'none', ...paths];
  const unshare = ['setpriv', '--pdeathsig', 'KILL', 'unshare', ...NAMESPACES, '--kill-child', ...first];
  const script = '[ -z "$0" ] || echo $$ >"$0/cgroup.procs" || exit; exec "$@"';
  const child = spawn('sh', ['-c', script, group ?? '', ...unshare], { env: ENVIRONMENT });
  const [complaint, exited] = [text(child.stderr), once(child, 'exit')];
  async function stop(): Promise<void> {
    // The kernel ends every other process of the namespace with its first.
    if (child.exitCode === null) signalProcess(firstProcessOf(child) || (child.pid as number), 'SIGKILL');
    await exited;
    rmdirSync(folder);
    if (group) removeControlGroup(group);
  }
  const isReady = await Promise.race([once(child.stdout, 'data').then(() => true), exited.then(() => false)]);
  if (isReady) return { entry: ['--target', String(firstProcessOf(child)), ...NAMESPACES], stop };
  await stop();
  throw new Error(`The test machine did not start: ${await complaint}`);
}
