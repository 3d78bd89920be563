import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ExecutionError, hashFile } from '@muster/host';
import type { FileFacts, FileName } from '@muster/protocol';
import type { Files, HeldCopies } from '@muster/runtime';
import { treePath } from '@muster/trees';

export interface PinnedFile extends FileName {
  /** Absent if the server has no such file. */
  readonly facts: FileFacts | undefined;
}

export function addressOf({ path, saltenv }: FileName): string {
  return `salt://${path}${saltenv === 'base' ? '' : `?saltenv=${saltenv}`}`;
}

/** The file server as it was when each file was first asked for. No other contents are handed out. */
export class PinnedFiles {
  readonly #pinned = new Map<string, Promise<PinnedFile>>();
  readonly #held = new Map<PinnedFile, string>();

  constructor(private readonly files: Files) {}

  async pin(given: string, saltenv: string): Promise<PinnedFile | undefined> {
    const path = treePath(given);
    if (path === undefined) return undefined;
    const key = `${saltenv}\0${path}`;
    const file = this.#pinned.get(key) ?? this.files.stat(path, saltenv).then((facts) => ({ path, saltenv, facts }));
    this.#pinned.set(key, file);
    return file;
  }

  /** Fetches a file now, so that the run has it whatever happens on the server or in the cache. */
  async hold(file: PinnedFile, copies: HeldCopies): Promise<void> {
    const path = copies.hold(await this.#fetch(file));
    if ((await hashFile(path, 'sha256')) !== file.facts?.hash) throw changedError(file);
    this.#held.set(file, path);
  }

  /** The path of the cached copy, which any other job may have replaced since it was last looked at. */
  async #fetch(file: PinnedFile): Promise<string> {
    const { path, saltenv, facts } = file;
    for (const isLastTry of [false, true]) {
      const copy = await this.files.cache(path, saltenv);
      if (copy && (await hashFile(copy, 'sha256').catch(() => undefined)) === facts?.hash) return copy;
      if (!isLastTry) this.files.discard(path, saltenv);
    }
    const held = this.#held.get(file);
    if (held) return held;
    throw changedError(file);
  }

  /** `onUse` hears of each file that is asked for, and may refuse it by throwing. */
  view(onUse: (file: PinnedFile) => void): Files {
    const { files } = this;
    const used = async (path: string, saltenv: string): Promise<PinnedFile | undefined> => {
      const file = await this.pin(path, saltenv);
      if (file) onUse(file);
      return file?.facts && file;
    };
    return {
      stat: async (path, saltenv) => (await used(path, saltenv))?.facts,
      read: (path, saltenv) => used(path, saltenv).then((file) => file && this.#read(file)),
      cache: (path, saltenv) => used(path, saltenv).then((file) => file && this.#fetch(file)),
      heldCopy: (path, saltenv) => used(path, saltenv).then((file) => file && this.#held.get(file)),
      // The client remembers its listings for as long as it is not told to forget.
      forget() {},
      envs: () => files.envs(),
      list: (saltenv, prefix) => files.list(saltenv, prefix),
      localPath: (path, saltenv) => files.localPath(path, saltenv),
      cachePath: (path, saltenv) => files.cachePath(path, saltenv),
      discard: (path, saltenv) => files.discard(path, saltenv),
      finish: () => files.finish(),
    };
  }

  async #read(file: PinnedFile): Promise<Buffer> {
    const held = this.#held.get(file);
    if (held) return readFileSync(held);
    const isPinned = (bytes: Buffer): boolean => createHash('sha256').update(bytes).digest('hex') === file.facts?.hash;
    // With roots of its own, the minion reads the original and makes no copy.
    const direct = await this.files.read(file.path, file.saltenv).catch(() => undefined);
    if (direct && isPinned(direct)) return direct;
    const copied = readFileSync(await this.#fetch(file));
    if (isPinned(copied)) return copied;
    throw changedError(file);
  }
}

function changedError(file: PinnedFile): ExecutionError {
  return new ExecutionError(`${addressOf(file)} has changed on the file server during this run. Make a new plan`);
}
