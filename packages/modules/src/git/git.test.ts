import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import type { StateResult } from '@muster/cli';
import type { Plain } from '@muster/values';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

/** A minion with the repository `up`, which states clone to `out/app`. */
class GitMinion extends FileMinion {
  constructor() {
    super();
    const settings = '[user]\nname = a\nemail = a@example.com\n[protocol "file"]\nallow = always\n';
    this.write('gitconfig', `${settings}[init]\ndefaultBranch = main\n`);
    vi.stubEnv('GIT_CONFIG_GLOBAL', this.path('gitconfig'));
    this.create('up');
  }

  git(folder: string, ...words: string[]): string {
    return execFileSync('git', words, { cwd: this.path(folder), encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  create(folder: string): void {
    this.git('.', 'init', folder);
    this.commit('one', folder);
  }

  commit(text: string, folder = 'up'): void {
    this.write(`${folder}/f`, text);
    this.git(folder, 'add', 'f');
    this.git(folder, 'commit', '-m', text);
  }

  apply(fun: string, args: Record<string, Plain> = {}): Promise<StateResult> {
    return this.state(`git.${fun}`, '', { name: this.path('up'), target: this.path('out/app'), ...args });
  }

  async changes(fun: string, args: Record<string, Plain> = {}): Promise<Record<string, unknown>> {
    const { result, comment, changes } = await this.apply(fun, args);
    expect(result, comment).toBe(true);
    return changes;
  }

  async failure(fun: string, args: Record<string, Plain> = {}): Promise<string> {
    const { result, comment } = await this.apply(fun, args);
    expect(result, comment).toBe(false);
    return comment;
  }

  call(fun: string, ...words: string[]): Promise<unknown> {
    return this.returnOf(`git.${fun}`, this.path('up'), ...words);
  }
}

let minion: GitMinion;
beforeEach(() => {
  minion = new GitMinion();
});
afterEach(() => {
  vi.unstubAllEnvs();
});

describe('states', () => {
  test('a repository that git refuses is no answer', async () => {
    await minion.changes('cloned');
    vi.stubEnv('GIT_TEST_ASSUME_DIFFERENT_OWNER', '1');
    for (const fun of ['cloned', 'latest', 'detached'])
      expect(await minion.failure(fun, { rev: 'main' })).toContain('safe.directory');
    for (const fun of ['is_worktree', 'current_branch']) expect(await minion.call(fun)).toContain('safe.directory');
    expect(await minion.call('merge_base', 'HEAD,HEAD', 'is_ancestor=True')).toContain('safe.directory');
  });

  test('a damaged clone is not taken for the repository above it, nor for that of a hook', async () => {
    minion.create('out');
    mkdirSync(minion.path('out/app/.git'), { recursive: true });
    expect(await minion.failure('latest', { force_reset: true })).toContain('a part of');
    await minion.failure('present', { name: minion.path('out/app'), bare: false });
    vi.stubEnv('GIT_DIR', minion.path('out/.git'));
    expect(await minion.call('rev_parse', 'opts=--absolute-git-dir')).toBe(minion.path('up/.git'));
  });

  test.each(['latest', 'detached'])('git.%s completes submodules after a failed fetch', async (fun) => {
    for (const name of ['a', 'b']) {
      minion.create(name);
      minion.git('up', 'submodule', 'add', minion.path(name));
    }
    minion.commit('two');
    const args = { rev: 'main', submodules: true };
    renameSync(minion.path('b'), minion.path('away'));
    await minion.failure(fun, args);
    await minion.failure(fun, args);
    renameSync(minion.path('away'), minion.path('b'));
    expect(await minion.changes(fun, args)).toEqual({ submodules: ['b'] });
    expect([minion.read('out/app/a/f'), minion.read('out/app/b/f')]).toEqual(['one', 'one']);
    minion.commit('mine', 'out/app/a');
    expect(await minion.changes(fun, args)).toEqual({});
    expect(minion.read('out/app/a/f')).toBe('mine');
  });

  test('renamed branches and moved tags do not stop an update', async () => {
    for (const words of ['branch fix', 'branch old/x', 'tag nightly']) minion.git('up', ...words.split(' '));
    await minion.changes('latest', { rev: 'main' });
    minion.commit('two');
    for (const words of ['branch -m fix fix/login', 'branch -m old/x old', 'tag -f nightly', 'tag v2'])
      minion.git('up', ...words.split(' '));
    expect(await minion.changes('latest', { rev: 'main' })).toMatchObject({ new_tags: ['v2'] });
    minion.commit('three');
    minion.git('up', 'tag', '-f', 'nightly');
    await minion.changes('latest', { rev: 'nightly' });
    expect(minion.read('out/app/f')).toBe('three');
  });

  test('refspec_tag chooses the tags', async () => {
    await minion.changes('latest');
    for (const tag of ['v1', 'test']) minion.git('up', 'tag', tag);
    expect(await minion.changes('latest', { refspec_tag: 'v*' })).toEqual({ new_tags: ['v1'] });
    expect(minion.git('out/app', 'tag')).toBe('v1');
  });

  test('without a default branch, rev must be given', async () => {
    minion.git('up', 'symbolic-ref', 'HEAD', 'refs/heads/gone');
    expect(await minion.failure('latest')).toContain('default branch');
    await minion.changes('latest', { rev: 'main' });
    expect(minion.read('out/app/f')).toBe('one');
  });

  test.each([
    ['bare', 'main\nmine'],
    ['mirror', 'main'],
  ])('a %s clone follows, and has the branches %j', async (kind, branches) => {
    await minion.changes('latest', { [kind]: true });
    minion.git('out/app', 'branch', 'mine');
    minion.commit('two');
    await minion.changes('latest', { [kind]: true });
    expect(minion.git('out/app', 'show', 'main:f')).toBe('two');
    expect(minion.git('out/app', 'branch', '--format=%(refname:short)')).toBe(branches);
  });

  test('git.detached follows a new address, and hard_reset acts at the right commit too', async () => {
    await minion.changes('detached', { rev: 'main' });
    minion.git('.', 'clone', 'up', 'fork');
    minion.commit('two', 'fork');
    const args = { name: minion.path('fork'), rev: 'main', hard_reset: true };
    await minion.changes('detached', args);
    minion.write('out/app/f', 'edited');
    expect(await minion.changes('detached', args)).toEqual({ 'forced update': true });
    expect(minion.read('out/app/f')).toBe('two');
  });
});

describe('functions', () => {
  test('status, commit, diff and stash', async () => {
    minion.write('up/new file', '');
    minion.git('up', 'mv', 'f', 'g h');
    expect(await minion.call('status')).toEqual({ R: ['g h'], untracked: ['new file'] });
    expect(await minion.call('add', 'new file')).toBe("add 'new file'");
    expect(await minion.call('commit', '1.10', 'git_opts=-c user.name=b')).toContain('] 1.10');
    expect(minion.git('up', 'log', '-1', '--format=%an')).toBe('b');
    minion.write('up/g h', 'two\n');
    expect(await minion.call('diff', 'HEAD')).toContain('+two');
    await minion.call('stash');
    expect(await minion.call('status')).toEqual({});
    await minion.call('stash', 'pop');
    await minion.call('discard_local_changes');
    expect(minion.read('up/g h')).toBe('one');
    expect(await minion.call('diff', 'no_index=True', 'paths=g h,absent')).toContain('ERROR');
  });

  test('fetch reports what came, and push sends', async () => {
    const copy = minion.path('copy');
    await minion.returnOf('git.clone', copy, minion.path('up'));
    const old = await minion.call('revision', 'short=True');
    minion.commit('two');
    await minion.call('tag', 'v2', 'message=two');
    await minion.call('branch', 'topic');
    expect(await minion.returnOf('git.fetch', copy)).toEqual({
      'new branches': ['topic'],
      'new tags': ['v2'],
      'updated branches': { main: { old, new: await minion.call('revision', 'short=True') } },
    });
    await minion.returnOf('git.push', copy, 'origin', 'main:back');
    expect(await minion.returnOf('git.ls_remote', copy, 'origin', 'back')).toEqual({
      'refs/heads/back': await minion.call('merge_base', 'back,main'),
    });
  });

  test('remotes hide their logins', async () => {
    const shown = 'https://<redacted>@git.example.com/a';
    const set = await minion.call(
      'remote_set',
      'https://git.example.com/a',
      'https_user=u',
      'https_pass=p%@',
      'push_url=/b',
    );
    expect(set).toEqual({ fetch: shown, push: '/b' });
    expect(await minion.call('remotes', 'redact_auth=None')).toEqual({ origin: set });
    expect(minion.git('up', 'remote', 'get-url', 'origin')).toBe('https://u:p%25%40@git.example.com/a');
    expect(await minion.call('remote_set', '/c')).toEqual({ fetch: '/c', push: '/c' });
  });

  test('config_unset removes several values only with all', async () => {
    const place = `cwd=${minion.path('up')}`;
    await minion.returnOf('git.config_set', 'a.b', '1', place);
    expect(await minion.returnOf('git.config_set', 'a.b', '2', place, 'add=True')).toEqual(['1', '2']);
    expect(await minion.returnOf('git.config_unset', 'a.b', place)).toContain('multiple values');
    expect(await minion.returnOf('git.config_unset', 'a.b', place, 'all=True')).toBe(true);
  });

  test('only the top of a linked work tree is removed', async () => {
    const linked = minion.path('linked');
    await minion.call('worktree_add', linked);
    minion.write('linked/sub/f', '');
    expect(await minion.call('list_worktrees')).toMatchObject({ [linked]: { branch: 'linked', stale: false } });
    for (const folder of ['up', 'linked/sub'])
      expect(await minion.returnOf('git.worktree_rm', minion.path(folder))).toContain('not the top');
    expect(await minion.returnOf('git.worktree_rm', linked)).toBe(true);
    expect(existsSync(linked)).toBe(false);
    expect(await minion.call('worktree_prune')).toContain('linked');
  });
});
