import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ExecutionError, type Host, readSystemFile } from '@muster/host';
import {
  type AptSource,
  type Block,
  blockFor,
  editedBlock,
  formatBlocks,
  isSameRepository,
  parseBlocks,
} from './apt-sources.ts';
import { saveRepositoryFile } from './repositories.ts';

export const MAIN_LIST = '/etc/apt/sources.list';
export const LIST_FOLDER = '/etc/apt/sources.list.d';

export interface Entry {
  readonly path: string;
  readonly block: Block;
  readonly source: AptSource;
}

/** The sources lists as they are, and as they are to be. */
export class Lists {
  readonly #files = new Map<string, Block[]>();
  readonly #edited = new Set<string>();

  constructor(extra?: string) {
    const parts = existsSync(LIST_FOLDER)
      ? readdirSync(LIST_FOLDER).filter((name) => /\.(list|sources)$/.test(name))
      : [];
    for (const path of [extra ?? MAIN_LIST, MAIN_LIST, ...parts.sort().map((name) => join(LIST_FOLDER, name))]) {
      this.#files.set(path, parseBlocks(path, readSystemFile(path)));
    }
  }

  get isEdited(): boolean {
    return this.#edited.size > 0;
  }

  entries(): Entry[] {
    return [...this.#files].flatMap(([path, blocks]) =>
      blocks.flatMap((block) => block.sources.map((source) => ({ path, block, source }))),
    );
  }

  matching(wanted: AptSource): Entry[] {
    return this.entries().filter(({ source }) => isSameRepository(source, wanted));
  }

  add(path: string, source: AptSource): void {
    this.#set(path, [...(this.#files.get(path) ?? []), blockFor(path, source)]);
  }

  /** Without a source, removes the entry. */
  replace({ path, block }: Entry, source?: AptSource): void {
    if (block.sources.length > 1) {
      throw new ExecutionError(`${path} has this repository in one paragraph with others; manage that file as a whole`);
    }
    const replacement = source ? [editedBlock(path, block, source)] : [];
    this.#set(path, this.#files.get(path)?.flatMap((each) => (each === block ? replacement : each)) ?? []);
  }

  keepOnly(path: string, kept: Block | undefined): void {
    const isStray = (block: Block): boolean => block !== kept && block.text.trim() !== '';
    if (this.#files.get(path)?.some(isStray)) this.#set(path, kept ? [kept] : []);
  }

  async save(host: Host): Promise<void> {
    for (const path of this.#edited) {
      const contents = formatBlocks(path, this.#files.get(path) ?? []);
      await saveRepositoryFile(host, path, contents.trim() === '' && path !== MAIN_LIST ? undefined : contents);
    }
  }

  #set(path: string, blocks: Block[]): void {
    this.#files.set(path, blocks);
    this.#edited.add(path);
  }
}
