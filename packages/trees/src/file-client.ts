import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { ExecutionError } from '@muster/host';
import {
  type Caller,
  environmentName,
  FILE_CHUNK_BYTES,
  type FileFacts,
  type FileListing,
  type FileName,
  type fileMethods,
  MAX_FILES_PER_STAT,
} from '@muster/protocol';
import type { FileCache } from './file-cache.ts';
import { treePath } from './roots.ts';
import type { FileSource } from './source.ts';

/** A file that is being edited on the server may change between its hash and its last chunk. */
const FETCH_ATTEMPTS = 3;
/** A job that asks about more files than this is taken for a state run, which will want what the last one did. */
const LONE_LOOKUPS = 1;

function keyOf({ saltenv, path }: FileName): string {
  return `${saltenv}\0${path}`;
}

function remembered<T>(memory: Map<string, Promise<T>>, key: string, compute: () => Promise<T>): Promise<T> {
  let result = memory.get(key);
  if (!result) {
    result = compute();
    memory.set(key, result);
    // A failure, such as a master that restarts, must not stick.
    result.catch(() => memory.delete(key));
  }
  return result;
}

/** One job's view of the file server. It asks nothing twice, and fetches only what the cache lacks. */
export class FileClient {
  readonly #asked = new Map<string, FileName>();
  readonly #facts = new Map<string, Promise<FileFacts | undefined>>();
  readonly #cached = new Map<string, Promise<string | undefined>>();
  readonly #listings = new Map<string, Promise<FileListing>>();
  readonly #environments = new Map<string, Promise<string[]>>();
  /** Answers from the batch. One gives nothing if the batch failed. */
  readonly #hints = new Map<string, () => Promise<{ facts: FileFacts | undefined } | undefined>>();
  #recent: FileName[] | undefined;
  #viewName: string | undefined;

  /** With `localRoots` the server is this process, and a file that is only read needs no copy. */
  constructor(
    private readonly server: Caller<typeof fileMethods>,
    private readonly copies: FileCache,
    private readonly localRoots?: FileSource,
  ) {}

  envs(): Promise<string[]> {
    return remembered(this.#environments, '', () => this.server.call('files.envs', { view: this.#view }));
  }

  list(saltenv: string, prefix = ''): Promise<FileListing> {
    const params = { saltenv: environmentName.readAt('saltenv', saltenv), prefix, view: this.#view };
    return remembered(this.#listings, keyOf({ saltenv, path: prefix }), () => this.server.call('files.list', params));
  }

  async stat(path: string, saltenv: string): Promise<FileFacts | undefined> {
    const name = this.#nameOf(path, saltenv);
    if (!name) return undefined;
    this.#asked.set(keyOf(name), name);
    if (!this.localRoots && !this.#recent && this.#asked.size > LONE_LOOKUPS) this.#askAboutRecent();
    return remembered(this.#facts, keyOf(name), async () => {
      const hint = await this.#hints.get(keyOf(name))?.();
      return hint ? hint.facts : (await this.server.call('files.stat', { files: [name], view: this.#view }))[0];
    });
  }

  async read(path: string, saltenv: string): Promise<Buffer | undefined> {
    const local = await (this.localRoots ? this.localPath(path, saltenv) : this.cache(path, saltenv));
    return local === undefined ? undefined : readFileSync(local);
  }

  /** The path of an exact, private copy. Nothing if the server has no such file. */
  async cache(path: string, saltenv: string): Promise<string | undefined> {
    const name = this.#nameOf(path, saltenv);
    return name && remembered(this.#cached, keyOf(name), () => this.#fetch(name));
  }

  /** The served file itself, where the server is this process. */
  async localPath(path: string, saltenv: string): Promise<string | undefined> {
    const name = this.#nameOf(path, saltenv);
    return name && (await this.localRoots?.find(name.path, saltenv))?.real;
  }

  /** Where `cache` puts a file, whether or not it has. */
  cachePath(path: string, saltenv: string): string | undefined {
    const name = this.#nameOf(path, saltenv);
    return name && this.copies.pathOf(name);
  }

  /** Removes the copy of a file. A later state that wants it fetches it again. */
  discard(path: string, saltenv: string): void {
    const name = this.#nameOf(path, saltenv);
    if (!name) return;
    this.#cached.delete(keyOf(name));
    this.copies.remove(name);
  }

  /** Has the server asked again about the paths that start with `prefix`. */
  forget(prefix: string): void {
    for (const memory of [this.#facts, this.#cached, this.#listings, this.#hints]) {
      for (const key of memory.keys()) if (key.includes(`\0${prefix}`)) memory.delete(key);
    }
  }

  /** Leaves the next run a list of what this one asked about. */
  finish(): void {
    const recent = new Map(this.#recent?.map((name) => [keyOf(name), name]));
    if (!this.#recent || [...this.#asked.keys()].every((key) => recent.has(key))) return;
    this.copies.rememberNames([...new Map([...this.#asked, ...recent]).values()]);
  }

  get #view(): string {
    this.#viewName ??= randomUUID();
    return this.#viewName;
  }

  #nameOf(path: string, saltenv: string): FileName | undefined {
    const normal = treePath(path);
    return normal === undefined ? undefined : { path: normal, saltenv: environmentName.readAt('saltenv', saltenv) };
  }

  /** One round trip in place of one for each file. */
  #askAboutRecent(): void {
    this.#recent = this.copies.recentNames();
    const files = this.#recent.filter((name) => !this.#facts.has(keyOf(name))).slice(0, MAX_FILES_PER_STAT);
    if (files.length === 0) return;
    const batch = this.server.call('files.stat', { files, view: this.#view }).catch(() => undefined);
    files.forEach((name, position) => {
      // A file that this run may not want could fail the batch. Those that it does want are then asked for alone.
      this.#hints.set(keyOf(name), () => batch.then((facts) => facts && { facts: facts[position] }));
    });
  }

  async #fetch(name: FileName): Promise<string | undefined> {
    for (let attempt = 0; attempt < FETCH_ATTEMPTS; attempt++) {
      const facts = await this.stat(name.path, name.saltenv);
      if (!facts) return undefined;
      const isWhole =
        (await this.copies.holds(name, facts.hash)) ||
        (await this.copies.store(name, facts.hash, this.#chunks(name, facts.size)));
      if (isWhole) return this.copies.pathOf(name);
      this.#facts.delete(keyOf(name));
      this.#hints.delete(keyOf(name));
    }
    throw new ExecutionError(`salt://${name.path} kept changing while it was fetched`);
  }

  /** The next chunk travels while this one is hashed and written. */
  async *#chunks(name: FileName, size: number): AsyncIterable<Uint8Array> {
    const ask = (offset: number): Promise<Uint8Array | undefined> | undefined => {
      if (offset >= size) return undefined;
      const chunk = this.server.call('files.read', { ...name, offset, view: this.#view });
      // It may fail before it is awaited, or after the reader has given up.
      chunk.catch(() => {});
      return chunk;
    };
    for (let offset = 0, next = ask(0); next; ) {
      const chunk = await next;
      offset += FILE_CHUNK_BYTES;
      next = ask(offset);
      yield chunk ?? new Uint8Array();
    }
  }
}
