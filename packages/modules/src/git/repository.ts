import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { ExecutionError, type Host, operand, publicAddress, refsOf, valued, when } from '@muster/host';
import type { GitReader } from './program.ts';

export interface Remote {
  /** By full name. An annotated tag also has an entry that ends in `^{}`, for its commit. */
  readonly refs: ReadonlyMap<string, string>;
  readonly defaultBranch: string | undefined;
}

export async function localRefs(git: GitReader): Promise<Map<string, string>> {
  return refsOf(await git.read('for-each-ref', '--format=%(objectname) %(refname)'));
}

export async function readRemote(git: GitReader, address: string): Promise<Remote> {
  const listing = await git.in('/').readFrom(address, ['ls-remote', '--symref', publicAddress(address)]);
  return { refs: refsOf(listing), defaultBranch: /^ref: refs\/heads\/(\S+)\s+HEAD$/m.exec(listing)?.[1] };
}

export interface Revision {
  /** Perhaps abbreviated, if that is how it was asked for. */
  readonly commit: string;
  readonly branch?: string | undefined;
  readonly tag?: string;
  /** A ref that an ordinary fetch does not bring, such as that of a pull request. */
  readonly ref?: string;
}

/** Nothing for the HEAD of a repository without commits. */
export function findRevision({ refs, defaultBranch }: Remote, rev: string): Revision | undefined {
  const head = refs.get('HEAD');
  if (rev === 'HEAD') return head === undefined ? undefined : { commit: head, branch: defaultBranch };
  const [branch, tag] = [
    refs.get(`refs/heads/${rev}`),
    refs.get(`refs/tags/${rev}^{}`) ?? refs.get(`refs/tags/${rev}`),
  ];
  if (branch) return { commit: branch, branch: rev };
  if (tag) return { commit: tag, tag: rev };
  for (const ref of [rev, `refs/${rev}`]) {
    const commit = refs.get(`${ref}^{}`) ?? refs.get(ref);
    if (commit) return { commit, ref };
  }
  if (/^[0-9a-f]{4,64}$/i.test(rev)) return { commit: rev.toLowerCase() };
  throw new ExecutionError(`the repository has no branch, tag or commit ${rev}`);
}

export function commitOf(git: GitReader, rev: string): Promise<string | undefined> {
  return git.ask('rev-parse', '--quiet', '--verify', `${operand(rev, 'revision')}^{commit}`);
}

export function currentBranch(git: GitReader): Promise<string | undefined> {
  // --short would say heads/x where a tag has the branch's name.
  return git.ask('symbolic-ref', '--quiet', 'HEAD').then((ref) => ref?.replace(/^refs\/heads\//, ''));
}

export async function isAncestor(git: GitReader, older: string | undefined, newer: string): Promise<boolean> {
  return older === undefined || (await git.ask('merge-base', '--is-ancestor', older, newer)) !== undefined;
}

/** Those of submodules do not count. */
export async function hasLocalEdits(git: GitReader): Promise<boolean> {
  return (await git.read('status', '--porcelain', '--untracked-files=no', '--ignore-submodules=all')) !== '';
}

/** Whether git's folder holds a repository. One that git refuses or cannot read is an error. */
export async function hasRepository(git: GitReader, isBare = false): Promise<boolean> {
  if (!existsSync(join(git.cwd, isBare ? 'refs' : '.git'))) return false;
  // git passes over a damaged repository, and would work on one in a folder above.
  const found = await git.read('rev-parse', isBare ? '--absolute-git-dir' : '--show-toplevel');
  if (found !== realpathSync(git.cwd)) throw new ExecutionError(`git takes ${git.cwd} for a part of ${found}`);
  return true;
}

export interface Initialization {
  readonly bare: boolean;
  readonly template: string | undefined;
  readonly separate_git_dir: string | undefined;
  readonly shared: string | undefined;
}

export function initOptions({ bare, template, separate_git_dir, shared }: Initialization): string[] {
  return [
    ...when(bare, '--bare'),
    ...valued('--template', template),
    ...valued('--separate-git-dir', separate_git_dir || undefined),
    // YAML reads the mode 0660 as 660.
    ...when(Boolean(shared), `--shared=${shared?.toLowerCase().replace(/^[0-7]{3}$/, '0$&')}`),
  ];
}

export function isOccupied(path: string): boolean {
  return existsSync(path) && readdirSync(path).length > 0;
}

/** The folder itself stays, with its owner and mode. */
export function emptyFolder(host: Host, path: string): void {
  if (join(path, '.') === '/') throw new ExecutionError('the root folder cannot be emptied');
  for (const name of readdirSync(path)) host.removeTree(join(path, name));
}

export function tagsOf(refs: ReadonlyMap<string, string>): Map<string, string> {
  const tags = [...refs].filter(([name]) => name.startsWith('refs/tags/') && !name.endsWith('^{}'));
  return new Map(tags.map(([name, hash]) => [name.slice('refs/tags/'.length), hash]));
}
