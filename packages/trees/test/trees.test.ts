import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { silentLogger } from '@muster/config';
import { dict } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { plain, temporaryFolder } from '../../modules/test/support.ts';
import { Secrets } from '../../runtime/src/index.ts';
import { FileCache, FileClient, fileServer, Roots, SERVE_ALL } from '../src/index.ts';

function served(files, options = {}) {
  const folder = temporaryFolder();
  const write = (name, contents) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  };
  for (const [name, contents] of Object.entries(files)) write(name, contents);
  const folders = new Map([
    ['base', [join(folder, 'base'), join(folder, 'extra')]],
    ['__env__', [join(folder, 'envs/__env__')]],
  ]);
  const roots = new Roots(folders, { ...SERVE_ALL, ...options }, silentLogger);
  const handlers = fileServer(roots);
  const calls = [];
  const server = {
    async call(name, params) {
      calls.push(name);
      return handlers[name](params);
    },
  };
  const newJob = () => new FileClient(server, new FileCache(join(folder, 'cache')));
  const text = async (path, saltenv = 'base') => (await newJob().read(path, saltenv))?.toString();
  return { folder, write, roots, calls, newJob, text };
}

describe('the roots', () => {
  test.each(['../secret', 'a/../../secret', '/etc/passwd', 'out', 'outdir/secret', '../base-not/file', 'a\0', 'loop'])(
    'do not serve %j',
    async (path) => {
      const { folder, roots } = served({ secret: 's', 'base/a/file': 'a', 'base-not/file': 'n' });
      symlinkSync('../secret', join(folder, 'base/out'));
      symlinkSync('..', join(folder, 'base/outdir'));
      symlinkSync('loop', join(folder, 'base/loop'));
      expect(await roots.find(path, 'base')).toBeUndefined();
      expect((await roots.list('base')).files).toEqual(['a/file']);
    },
  );

  test('follow links that stay inside, and do not circle', async () => {
    const { folder, roots, text } = served({ 'base/a/file': 'a', 'extra/shared': 's' });
    symlinkSync('../extra/shared', join(folder, 'base/link'));
    symlinkSync('..', join(folder, 'base/a/up'));
    expect(await text('link')).toBe('s');
    expect((await roots.list('base')).files).toEqual(['a/file', 'link', 'shared']);
  });

  test('an environment cannot climb out of a root with __env__', async () => {
    const { text } = served({ 'envs/dev/file': 'dev', secret: 's' });
    expect(await text('file', 'dev')).toBe('dev');
    await expect(text('secret', '..')).rejects.toThrow('name of an environment');
  });

  test('an ignored file is hidden, also behind a link', async () => {
    const { folder, roots, text } = served(
      { 'base/.git/config': 'c', 'base/a': 'a' },
      { file_ignore_regex: ['/\\.git($|/)'] },
    );
    symlinkSync('.git/config', join(folder, 'base/link'));
    expect([await text('.git/config'), await text('link')]).toEqual([undefined, undefined]);
    expect((await roots.list('base')).files).toEqual(['a']);
  });
});

describe('the cache', () => {
  test('a second run over the same files fetches nothing, in two round trips', async () => {
    const names = Array.from({ length: 50 }, (_, index) => `file${index}`);
    const { calls, newJob } = served(Object.fromEntries(names.map((name) => [`base/${name}`, name])));
    const run = async () => {
      const files = newJob();
      for (const name of [...names, ...names]) expect(String(await files.read(name, 'base'))).toBe(name);
      expect(await files.read('absent', 'base')).toBeUndefined();
      files.finish();
      return calls.splice(0);
    };
    expect((await run()).filter((name) => name === 'files.read')).toHaveLength(50);
    expect(await run()).toEqual(['files.stat', 'files.stat']);
  });

  test('an edit of the same size, a damaged copy and a file that became a folder are all noticed', async () => {
    const { folder, write, text } = served({ 'base/a': 'one' });
    expect(await text('a')).toBe('one');
    write('base/a', 'two');
    expect(await text('a')).toBe('two');
    write('cache/files/base/a', 'bad');
    expect(await text('a')).toBe('two');
    rmSync(join(folder, 'base/a'));
    write('base/a/b', 'deeper');
    expect(await text('a/b')).toBe('deeper');
  });

  test('a large file comes in chunks, and an empty one comes too', async () => {
    const bytes = Buffer.alloc(2_500_000, 'abcdefg');
    const { calls, newJob, text } = served({ 'base/large': bytes, 'base/empty': '' });
    expect(readFileSync(await newJob().cache('large', 'base')).equals(bytes)).toBe(true);
    expect(calls.filter((name) => name === 'files.read')).toHaveLength(3);
    expect(await text('empty')).toBe('');
  });
});

describe('secrets', () => {
  const secrets = new Secrets(['hunter2', 'first line\nsecond line\n', 'no', "it's\\"]);

  test.each([
    ['password=hunter2;', 'password=**********;'],
    ['+first line\n+second line\n', '+**********\n+**********\n'],
    ['no', '**********'],
    ['nothing', 'nothing'],
    [`not "it's\\\\"`, 'not "**********"'],
  ])('%j is shown as %j', (text, shown) => {
    expect(secrets.mask(text)).toBe(shown);
  });

  test('keys that differ only in a secret stay apart', () => {
    expect(plain(secrets.mask(dict({ 'a hunter2': 1, 'a first line': 2 })))).toEqual({
      'a **********': 1,
      'a ***********': 2,
    });
  });
});
