import { existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { when } from '@muster/host';
import { matchingConfig } from './config.ts';
import type { Git, GitReader } from './program.ts';
import { commitOf, hasLocalEdits, hasRepository } from './repository.ts';

/**
 * `hollow`: cloned, but never checked out. git leaves the others so when the clone of one submodule fails, and does not
 * mend it later. `edited`: it has edits or commits of its own.
 */
type Condition = 'current' | 'missing' | 'hollow' | 'behind' | 'edited';

async function conditionOf(git: GitReader, pinned: string): Promise<Condition> {
  if (!(await hasRepository(git))) return 'missing';
  const head = await commitOf(git, 'HEAD');
  if (!head) return 'missing';
  if (
    readdirSync(git.cwd).length === 1 &&
    (await git.read('ls-files')) === '' &&
    (await git.read('ls-tree', head)) !== ''
  )
    return 'hollow';
  if (await hasLocalEdits(git)) return 'edited';
  if (head === pinned) return 'current';
  return (await git.read('rev-list', '-1', head, '--not', '--remotes', '--tags')) === '' ? 'behind' : 'edited';
}

/** All the way down, without those that `update = none` leaves out. */
async function* submodulesOf(
  git: GitReader,
): AsyncGenerator<{ git: GitReader; condition: Condition; parent: GitReader }> {
  if (!existsSync(join(git.cwd, '.gitmodules'))) return;
  const pattern = '^submodule\\..*\\.(path|update)$';
  const settings = new Map([
    ...(await matchingConfig(git, '--file=.gitmodules', pattern)),
    ...(await matchingConfig(git, undefined, pattern)),
  ]);
  for (const [key, [path = '']] of settings) {
    if (!key.endsWith('.path') || settings.get(key.replace(/path$/, 'update'))?.at(-1) === 'none') continue;
    const [, pinned] = /^160000 (\w+)/.exec(await git.read('ls-files', '--stage', '--', `:(literal)${path}`)) ?? [];
    if (!pinned) continue;
    const inner = git.in(join(git.cwd, path));
    const condition = await conditionOf(inner, pinned);
    yield { git: inner, condition, parent: git };
    if (condition === 'current' || condition === 'edited') yield* submodulesOf(inner);
  }
}

export interface Submodules {
  /** The paths of those that an update brings to their commit without losing anything. */
  readonly stale: string[];
  readonly hasEdits: boolean;
}

export async function inspectSubmodules(top: GitReader): Promise<Submodules> {
  const stale: string[] = [];
  let hasEdits = false;
  for await (const { git, condition } of submodulesOf(top)) {
    if (condition === 'edited') hasEdits = true;
    else if (condition !== 'current') stale.push(relative(top.cwd, git.cwd));
  }
  return { stale, hasEdits };
}

/** An edited submodule stays as it is, unless edits are to be discarded. */
export async function updateSubmodules(top: Git, address: string, discards: boolean): Promise<void> {
  const update = ['submodule', 'update', '--init', '--recursive'];
  if (discards) await top.reach(address, [...update, '--force']);
  else {
    for await (const { git, condition, parent } of submodulesOf(top)) {
      if (condition === 'current' || condition === 'edited') continue;
      const path = `:(literal)${relative(parent.cwd, git.cwd)}`;
      await top.in(parent.cwd).reach(address, [...update, ...when(condition === 'hollow', '--force'), '--', path]);
    }
  }
}
