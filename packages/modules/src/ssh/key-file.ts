import { randomBytes } from 'node:crypto';
import { closeSync, existsSync, fstatSync, lstatSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { decodeText, ExecutionError, encodeText, type Host, openWithoutFollowing, type User } from '@muster/host';

const MOST_LINKS = 40;

/** Follows links, as far as the path exists, and notes whether anyone but root and this process made one of them. */
function follow(path: string, depth = 0): { real: string; isRedirected: boolean } {
  if (path === '/') return { real: path, isRedirected: false };
  if (depth > MOST_LINKS) throw new ExecutionError(`${path} has too many symbolic links`);
  const parent = follow(dirname(path), depth);
  const real = join(parent.real, basename(path));
  const status = lstatSync(real, { throwIfNoEntry: false });
  if (!status?.isSymbolicLink()) return { real, isRedirected: parent.isRedirected };
  const target = follow(resolve(parent.real, readlinkSync(real)), depth + 1);
  const isForeign = status.uid !== 0 && status.uid !== process.geteuid?.();
  return { real: target.real, isRedirected: parent.isRedirected || isForeign || target.isRedirected };
}

/** Closes the descriptor afterwards. */
function withOpen<T>(fd: number, use: (fd: number) => T): T {
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/**
 * A file of keys that root edits in a folder which a user controls. That user can put links in the way, at any moment,
 * so every step works from an open folder, and a user's link may lead only to a folder of that user.
 */
export class KeyFile {
  constructor(
    readonly path: string,
    private readonly user: User | undefined,
  ) {}

  /** `config` is relative to the home, and may hold sshd's %h, %u and %%. */
  static of(user: User, config: string): KeyFile {
    const tokens: Record<string, string> = { '%h': user.home, '%u': user.name, '%U': String(user.uid), '%%': '%' };
    const expanded = config.replace(/%./g, (token) => {
      if (tokens[token] === undefined) throw new ExecutionError(`${config} has the unknown token ${token}`);
      return tokens[token];
    });
    return new KeyFile(resolve('/', user.home, expanded), user);
  }

  get lacksHome(): boolean {
    return this.user !== undefined && this.#isInHome(this.path) && !existsSync(this.user.home);
  }

  /** Bytes as characters, so that lines in any encoding are written back unchanged. */
  lines(): string[] {
    const text = this.#inFolder(this.path, (entry) => {
      if (!existsSync(entry)) return '';
      return withOpen(openWithoutFollowing(entry), (fd) => {
        if (!fstatSync(fd).isFile()) throw new ExecutionError(`${this.path} is not a regular file`);
        return readFileSync(fd, 'latin1');
      });
    });
    return text ? text.replace(/\n$/, '').split('\n') : [];
  }

  write(host: Host, lines: readonly string[]): void {
    if (this.lacksHome) throw new ExecutionError(`the home ${this.user?.home} does not exist`);
    this.#makeFolder(host, dirname(this.path));
    const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''), 'latin1');
    const isWritten = this.#inFolder(this.path, (entry) => {
      const existing = lstatSync(entry, { throwIfNoEntry: false });
      if (existing && !existing.isFile()) throw new ExecutionError(`${this.path} is not a regular file`);
      if (existing && this.#editInPlace(host, entry, bytes)) return true;
      const temporary = join(dirname(entry), `.muster-${randomBytes(8).toString('hex')}`);
      try {
        withOpen(host.fs.openSync(temporary, 'wx', 0o600), (fd) => {
          host.fs.writeFileSync(fd, bytes);
          const owner = existing ?? this.user;
          if (owner) host.fs.fchownSync(fd, owner.uid, owner.gid);
          host.fs.fchmodSync(fd, existing ? existing.mode & 0o777 : this.user ? 0o600 : 0o644);
          host.fs.fsyncSync(fd);
        });
        host.fs.renameSync(temporary, entry);
      } finally {
        host.fs.rmSync(temporary, { force: true });
      }
      return true;
    });
    if (!isWritten) throw new ExecutionError(`${this.path} is a link into a folder that does not exist`);
  }

  /** A bind mount sees only such an edit. It is not made to another's file in a user's folder, which may be a hard link. */
  #editInPlace(host: Host, entry: string, bytes: Buffer): boolean {
    return withOpen(openWithoutFollowing(entry), (fd) => {
      const [file, folder] = [fstatSync(fd), statSync(dirname(entry))];
      const isFolderSafe = folder.uid === process.geteuid?.() && (folder.mode & 0o022) === 0;
      if (!file.isFile() || (file.uid !== this.user?.uid && !isFolderSafe)) return false;
      host.overwrite(`/proc/self/fd/${fd}`, bytes);
      return true;
    });
  }

  #isInHome(path: string): boolean {
    return this.user !== undefined && path.startsWith(`${resolve('/', this.user.home)}/`);
  }

  /** A folder outside the home may be shared with other users, so it does not become this one's. */
  #makeFolder(host: Host, path: string): void {
    if (existsSync(path)) return;
    this.#makeFolder(host, dirname(path));
    const owner = this.#isInHome(path) ? this.user : undefined;
    this.#inFolder(path, (entry) => {
      host.fs.mkdirSync(entry, { mode: 0o700 });
      withOpen(openWithoutFollowing(entry, 'folder'), (fd) => {
        if (owner) host.fs.fchownSync(fd, owner.uid, owner.gid);
        else host.fs.fchmodSync(fd, 0o755);
      });
    });
  }

  /** Gives `use` a path that stays in the same folder whatever is renamed. Nothing if that folder does not exist. */
  #inFolder<T>(path: string, use: (entry: string) => T): T | undefined {
    const { real, isRedirected } = follow(path);
    if (!existsSync(dirname(real))) return undefined;
    return withOpen(openWithoutFollowing(dirname(real), 'folder'), (fd) => {
      const folder = `/proc/self/fd/${fd}`;
      if (readlinkSync(folder) !== dirname(real) || (isRedirected && fstatSync(fd).uid !== this.user?.uid)) {
        throw new ExecutionError(
          `${this.path} leads through a user's link to ${real}, which is not in a folder of that user`,
        );
      }
      return use(join(folder, basename(real)));
    });
  }
}

/** Text in the form of `lines`, and back. */
export const asBytes = (text: string): string => encodeText(text).toString('latin1');
export const asText = (bytes: string): string => decodeText(Buffer.from(bytes, 'latin1'));
