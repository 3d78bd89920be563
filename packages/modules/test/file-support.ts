import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runJobCall } from '@muster/runtime';
import { localFiles, SERVE_ALL } from '@muster/trees';
import { dict, type Plain } from '@muster/values';
import { expect } from 'vitest';
import { JOB, plain, TestMinion } from './support.ts';

type Arguments = Record<string, Plain | undefined>;

export interface StateResult {
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes: Record<string, unknown>;
  readonly pchanges?: Record<string, unknown>;
}

/** A minion with a file tree in `salt` and a folder `out` to manage. */
export class FileMinion extends TestMinion {
  readonly out = join(this.folder, 'out');

  constructor(files: Record<string, string | Uint8Array> = {}) {
    super({ options: 'file_client: local\nno_proxy: [127.0.0.1]' });
    mkdirSync(this.out);
    for (const [name, contents] of Object.entries(files)) this.write(name, contents);
  }

  path(name: string): string {
    return join(this.folder, name);
  }

  write(name: string, contents: string | Uint8Array): void {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), contents);
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  /** Each path under `out`, with what it holds. */
  tree(): Record<string, string> {
    const listed = (folder: string): [string, string][] =>
      readdirSync(join(this.out, folder)).flatMap((entry): [string, string][] => {
        const name = join(folder, entry);
        const stats = lstatSync(join(this.out, name));
        if (stats.isSymbolicLink()) return [[name, `-> ${readlinkSync(join(this.out, name))}`]];
        return stats.isDirectory() ? [[`${name}/`, ''], ...listed(name)] : [[name, this.read(`out/${name}`)]];
      });
    return Object.fromEntries(listed(''));
  }

  /** Gives the next job a fresh view of the tree. */
  serveFiles(): void {
    const roots = new Map([['base', [this.path('salt')]]]);
    Object.assign(this.services, { files: localFiles(roots, SERVE_ALL, this.path('cache'), this.log) });
  }

  /** Runs one state on a path within `out`. */
  async state(fun: string, name: string, args: Arguments = {}): Promise<StateResult> {
    this.serveFiles();
    const kwargs = dict({ name: fun.startsWith('cmd.') ? name : join(this.out, name), ...args }) as Map<string, never>;
    const { return: returned } = await runJobCall(this, JOB, 'state.single', { args: [fun], kwargs });
    const [result] = Object.values(plain(returned) as Record<string, StateResult>);
    if (typeof result !== 'object') throw new Error(`the state did not run: ${plain(returned)}`);
    return result;
  }

  /** Checks what every state owes: a dry run previews changes and touches nothing, and a second run has nothing to do. */
  async converge(fun: string, name: string, args: Arguments = {}): Promise<StateResult> {
    const before = this.tree();
    const preview = await this.state(fun, name, { ...args, test: true });
    expect(preview).toMatchObject({ result: null });
    expect(preview.pchanges ?? preview.changes).not.toEqual({});
    expect(this.tree()).toEqual(before);
    const first = await this.state(fun, name, args);
    expect(first, first.comment).toMatchObject({ result: true });
    expect(first.changes).not.toEqual({});
    const { result, changes } = await this.state(fun, name, args);
    expect({ result, changes }).toEqual({ result: true, changes: {} });
    return first;
  }

  /** Checks that a state fails and leaves everything as it was, and gives the reason. */
  async refusal(fun: string, name: string, args: Arguments = {}): Promise<string> {
    const before = this.tree();
    const { result, comment } = await this.state(fun, name, args);
    expect(result, comment).toBe(false);
    expect(this.tree()).toEqual(before);
    return comment;
  }
}
