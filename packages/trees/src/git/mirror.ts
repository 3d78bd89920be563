import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createFolders, type GitOptions, type GitRemote } from '@muster/config';
import {
  complaintOf,
  describeToolRoute,
  ExecutionError,
  guardedUrl,
  httpVariables,
  isHttp,
  type ProxyRuntime,
  publicAddress,
  refsOf,
  SecretTexts,
  sshVariables,
  systemRunner,
  type ToolOptions,
  type ToolResult,
  type ToolRuntime,
  tryTool,
  withLock,
  withoutCredentials,
} from '@muster/host';
import { makePrivateFolder } from '@muster/protocol';
import { codeOf, messageOf, parseJson, str, t } from '@muster/values';

/** Of the folder's layout and of `refs.json`. */
const FORMAT_VERSION = 1;
const stored = t.record({ version: t.int, refs: t.dict });
/** A job that still wants a removed tree has it unpacked again. */
const UNUSED_TREE_MS = 3_600_000;
/** Files are served as they were committed, whatever the repository's own attributes ask for. */
const RAW_FILES = '* -text -eol -ident -filter -working-tree-encoding\n';
const SETTINGS = [
  'gc.autoDetach=false',
  'maintenance.autoDetach=false',
  'core.hooksPath=/dev/null',
  'core.symlinks=true',
];

export type MirrorConfig = GitOptions & ProxyRuntime['config'] & { readonly cachedir: string };

/** Objects by full ref name. An annotated tag stands for its commit. */
export type Refs = ReadonlyMap<string, string>;

/**
 * The local copy of one repository, shared by all processes with this `cachedir`. A fetch ends by replacing
 * `refs.json`, and the folder of a commit never changes, so whoever has read the refs has one whole version.
 */
export class Mirror {
  /** Fit to show. */
  readonly address: string;
  readonly folder: string;
  readonly #secrets = new SecretTexts();
  readonly #runtime: ToolRuntime<'run'>;
  readonly #unpacking = new Map<string, Promise<void>>();

  constructor(
    private readonly config: MirrorConfig,
    private readonly remote: GitRemote,
    private readonly signal?: AbortSignal,
  ) {
    this.address = withoutCredentials(remote.address);
    const key = createHash('sha256').update(isHttp(remote.address) ? this.address : remote.address);
    this.folder = join(
      config.cachedir,
      'muster',
      remote.purpose,
      `v${FORMAT_VERSION}-${key.digest('hex').slice(0, 24)}`,
    );
    const add = (texts: Iterable<string>): void => {
      for (const text of texts) this.#secrets.add(text);
    };
    add([remote.password]);
    this.#runtime = { config, host: systemRunner, services: { secrets: { add } } };
    guardedUrl(this.#runtime, remote.address);
  }

  /** As of the last fetch that succeeded. Nothing if none has. */
  async refs(): Promise<Refs | undefined> {
    try {
      const { version, refs } = stored.read(parseJson(await readFile(join(this.folder, 'refs.json'), 'utf8')));
      return version === FORMAT_VERSION
        ? new Map(Array.from(refs, ([name, hash]) => [str(name), str(hash)]))
        : undefined;
    } catch (error) {
      // A damaged list is as good as none, and the next fetch writes it again.
      if (error instanceof Error && 'syscall' in error && codeOf(error) !== 'ENOENT') throw error;
      return undefined;
    }
  }

  /** Says whether anything changed. */
  async fetch(): Promise<boolean> {
    makePrivateFolder(this.folder);
    return withLock(join(this.folder, 'lock'), async () => {
      await this.#prepare();
      await this.#download();
      const format = '--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end) %(refname)';
      const [before, refs] = [await this.refs(), refsOf(await this.#run(['for-each-ref', format]))];
      const changed = before?.size !== refs.size || [...refs].some(([name, hash]) => before.get(name) !== hash);
      if (changed) {
        const path = join(this.folder, 'refs.json');
        const text = JSON.stringify({ version: FORMAT_VERSION, refs: Object.fromEntries(refs) });
        await writeFile(`${path}.new`, text, { flush: true });
        await rename(`${path}.new`, path);
      }
      await this.#removeUnusedTrees(new Set(refs.values()));
      return changed;
    });
  }

  /** The commit that a hash, perhaps abbreviated, stands for. */
  async commitOf(hash: string): Promise<string | undefined> {
    if (!/^[0-9a-f]{4,64}$/i.test(hash)) return undefined;
    const { retcode, stdout } = await this.#try(['rev-parse', '--quiet', '--verify', `${hash}^{commit}`]);
    // git would take a branch of that name too.
    return retcode === 0 && stdout.startsWith(hash.toLowerCase()) ? stdout.trim() : undefined;
  }

  /** The folder with a commit's files. It is unpacked on first use, since most branches and tags are never asked for. */
  async tree(commit: string): Promise<string> {
    const folder = join(this.folder, 'trees', commit);
    if (existsSync(folder)) await utimes(folder, new Date(), new Date());
    else {
      const unpacking =
        this.#unpacking.get(commit) ?? this.#unpack(commit, folder).finally(() => this.#unpacking.delete(commit));
      this.#unpacking.set(commit, unpacking);
      await unpacking;
    }
    return folder;
  }

  async #try(args: readonly string[], options: ToolOptions = {}): Promise<ToolResult> {
    // The caller may itself be a git hook, with variables that point at another repository.
    const inherited = { GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined, GIT_OBJECT_DIRECTORY: undefined };
    const env = { ...inherited, GIT_DIR: join(this.folder, 'repository'), GIT_TERMINAL_PROMPT: '0', ...options.env };
    const argv = ['git', ...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
    const timeoutMs = this.config.git_fetch_timeout * 1000;
    return tryTool(this.#runtime, argv, { ...options, env, timeoutMs, signal: this.signal });
  }

  async #run(args: readonly string[], options?: ToolOptions): Promise<string> {
    const result = await this.#try(args, options);
    if (result.retcode !== 0) throw new ExecutionError(complaintOf(result).replace(/\s*\n\s*/g, ' '));
    return result.stdout;
  }

  async #prepare(): Promise<void> {
    const repository = join(this.folder, 'repository');
    if (!existsSync(join(repository, 'info/attributes'))) {
      await rm(repository, { recursive: true, force: true });
      await this.#run(['init', '--quiet', '--bare', '--template=']);
      createFolders(join(repository, 'info'));
      await writeFile(join(repository, 'info/attributes'), RAW_FILES);
    }
    // A git that was killed leaves its locks, which would fail every later fetch.
    const refs = await readdir(join(repository, 'refs'), { recursive: true });
    const locks = ['packed-refs.lock', ...refs.filter((name) => name.endsWith('.lock')).map((name) => `refs/${name}`)];
    for (const lock of locks) await rm(join(repository, lock), { force: true });
  }

  async #download(): Promise<void> {
    const { address, user, password, insecure_auth, privkey, ssl_verify } = this.remote;
    if (password && /^http:/i.test(address) && !insecure_auth)
      throw new ExecutionError('a password is sent over plain HTTP only with insecure_auth: True');
    const refspecs = ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*'];
    try {
      const env = {
        ...httpVariables(this.#runtime, address, { user: user || undefined, password: password || undefined }),
        ...(privkey ? sshVariables([privkey]) : {}),
        GIT_SSL_NO_VERIFY: ssl_verify ? undefined : '1',
      };
      await this.#run(['fetch', '--quiet', '--prune', '--no-tags', publicAddress(address), ...refspecs], { env });
    } catch (error) {
      const route = isHttp(address) ? ` ${describeToolRoute(this.#runtime, new URL(address), 'git')}` : '';
      throw new ExecutionError(this.#secrets.mask(`the fetch${route} failed: ${messageOf(error)}`));
    }
  }

  /** git refuses a tree with `..` or `.git` in a path, and writes through no link. */
  async #unpack(commit: string, folder: string): Promise<void> {
    createFolders(join(this.folder, 'trees'));
    const scratch = await mkdtemp(join(this.folder, 'trees', 'partial-'));
    try {
      const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_WORK_TREE: join(scratch, 'files') };
      await mkdir(env.GIT_WORK_TREE);
      await this.#run(['read-tree', commit], { env, cwd: env.GIT_WORK_TREE });
      await this.#run(['checkout-index', '--all'], { env, cwd: env.GIT_WORK_TREE });
      await rename(env.GIT_WORK_TREE, folder);
    } catch (error) {
      // Another process may have been quicker.
      if (!existsSync(folder))
        throw new ExecutionError(`cannot unpack ${commit} of ${this.address}: ${messageOf(error)}`);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  async #removeUnusedTrees(current: ReadonlySet<string>): Promise<void> {
    const trees = join(this.folder, 'trees');
    for (const name of existsSync(trees) ? await readdir(trees) : []) {
      const stats = current.has(name) ? undefined : await stat(join(trees, name)).catch(() => undefined);
      if (!stats || Date.now() - stats.mtimeMs < UNUSED_TREE_MS) continue;
      // Moved first, so that no reader finds part of it.
      const doomed = join(trees, name.startsWith('old-') ? name : `old-${name}-${Date.now()}`);
      await rename(join(trees, name), doomed);
      await rm(doomed, { recursive: true, force: true });
    }
  }
}
