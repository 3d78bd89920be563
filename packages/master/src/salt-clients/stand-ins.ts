// `LocalClient` looks into two folders of Salt's master. It gives up on a job that has no folder in the job cache, and
// that of 3008 stops waiting for a slow minion that has no file among the accepted keys. The stand-ins are made so that
// they can be told from Salt's own files, which stay as they are.
import { createHash } from 'node:crypto';
import { chmod, lstat, mkdir, readdir, readFile, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { MasterConfig } from '@muster/config';
import { pack } from '@muster/salt-link';
import { codeOf } from '@muster/values';

/** Every job's folder is a link to this one. */
const SHARED_JOB = '.muster_job';
const LINK_TARGET = `../../${SHARED_JOB}`;
const NOTE = "Muster has put this here for Salt's Python library. It is not a key.\n";

function unless(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
  };
}

/** Other users' clients read these, whatever the master's umask. */
function makeFolder(path: string): Promise<void> {
  return mkdir(path).then(() => chmod(path, 0o755), unless('EEXIST'));
}

function makeFile(path: string, contents: string | Buffer): Promise<void> {
  return writeFile(path, contents, { flag: 'wx' }).then(() => chmod(path, 0o644), unless('EEXIST'));
}

async function entriesOf(folder: string): Promise<{ path: string; isFolder: boolean; isLink: boolean }[]> {
  const entries = (await readdir(folder, { withFileTypes: true }).catch(unless('ENOENT'))) ?? [];
  return entries.map((entry) => ({
    path: join(folder, entry.name),
    isFolder: entry.isDirectory(),
    isLink: entry.isSymbolicLink(),
  }));
}

export class StandIns {
  readonly #jobs: string;
  readonly #minions: string;
  readonly #noted = new Set<string>();

  constructor(private readonly config: MasterConfig) {
    this.#jobs = join(config.cachedir, 'jobs');
    this.#minions = join(config.pki_dir, 'minions');
  }

  async add(jid: string, minions: readonly string[]): Promise<void> {
    const hash = createHash(this.config.hash_type).update(jid).digest('hex');
    const [shared, group] = [join(this.config.cachedir, SHARED_JOB), join(this.#jobs, hash.slice(0, 2))];
    for (const folder of [shared, this.#jobs, group]) await makeFolder(folder);
    await makeFile(join(shared, '.load.p'), pack({ muster: true }));
    await makeFile(join(shared, '.minions.p'), pack([]));
    await symlink(LINK_TARGET, join(group, hash.slice(2))).catch(unless('EEXIST'));
    if (this.config.salt_clients !== 3008) return;
    await makeFolder(this.#minions);
    for (const id of minions.filter((each) => !this.#noted.has(each))) {
      await makeFile(join(this.#minions, id), NOTE);
      this.#noted.add(id);
    }
  }

  /** `before` is in milliseconds since 1970. */
  async removeJobs(before: number): Promise<void> {
    for (const group of (await entriesOf(this.#jobs)).filter(({ isFolder }) => isFolder)) {
      for (const { path, isLink } of await entriesOf(group.path)) {
        if (isLink && (await readlink(path)) === LINK_TARGET && (await lstat(path)).mtimeMs < before) await rm(path);
      }
    }
  }

  /** Also those that a master which was killed has left. */
  async removeAll(): Promise<void> {
    await this.removeJobs(Number.POSITIVE_INFINITY);
    await rm(join(this.config.cachedir, SHARED_JOB), { recursive: true, force: true });
    for (const { path } of await entriesOf(this.#minions)) {
      if ((await lstat(path)).size === NOTE.length && (await readFile(path, 'utf8')) === NOTE) await rm(path);
    }
  }
}
