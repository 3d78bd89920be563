import { createHash } from 'node:crypto';
import { existsSync, statSync, symlinkSync } from 'node:fs';
import type { Plain } from '@muster/values';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

type Case = [fun: string, name: string, args: Record<string, Plain>];

const FILES = { 'out/f': 'S\na=1\nE\n', 'salt/t/a': 'a\n' };

test.each<Case>([
  ['file.managed', 'f', { contents: 'x', replace: null }],
  ['file.managed', 'new', { contents: 'x', create: null }],
  ['file.recurse', '.', { source: 'salt://t', create: false }],
  ['file.line', 'f', { mode: 'delete', content: '' }],
  ['file.tidied', '.', { matches: '' }],
  ['ini.options_present', 'f', { sections: null, strict: true }],
])('%s of %s with %j has nothing to do', async (fun, name, args) => {
  const minion = new FileMinion(FILES);
  expect(await minion.state(fun, name, args)).toMatchObject({ result: true });
  expect(minion.tree()).toEqual({ f: FILES['out/f'] });
});

test.each<[...Case, reason: string]>([
  ['file.tidied', '.', { age: null }, 'age is empty'],
  ['file.blockreplace', 'f', { marker_start: 'S', marker_end: 'E', content: null }, 'content is empty'],
  ['file.decode', 'f', { encoded_data: '' }, 'Give one of'],
  ['file.recurse', 'd', { source: 'salt://t', mode: '0600' }, 'file_mode'],
  ['file.append', 'f', { text: '€', encoding: 'latin1' }, 'latin1 lacks'],
  ['file.managed', 'f', { contents: 'x', encoding: 'klingon' }, 'character encoding'],
  ['file.managed', 'f', { contents: 'x', selinux: { type: 'etc_t' } }, 'setype'],
  ['file.serialize', 'f', { dataset: { a: 1 }, merge_if_exists: true, deserializer_opts: [{ x: 1 }] }, 'not take x'],
  ['file.symlink', 'f', { target: 'x' }, 'force'],
])('%s of %s with %j is refused', async (fun, name, args, reason) => {
  expect(await new FileMinion(FILES).refusal(fun, name, args)).toContain(reason);
});

test('an empty show_changes shows nothing, and an empty backup makes none', async () => {
  const minion = new FileMinion(FILES);
  const { changes } = await minion.converge('file.replace', 'f', {
    pattern: '1',
    repl: 2,
    show_changes: null,
    backup: null,
  });
  expect([changes, Object.keys(minion.tree())]).toEqual([{ diff: true }, ['f']]);
});

test('a dictionary is written as contents only where the state itself has it', async () => {
  const minion = new FileMinion();
  minion.pillar.set('tls', new Map([['key', 'secret']]));
  await minion.converge('file.managed', 'f', { contents: {} });
  expect(await minion.refusal('file.managed', 'f', { contents_pillar: 'tls' })).toContain('file.serialize');
  expect(minion.read('out/f')).toBe('{}\n');
});

test('an atomic link replaces a file', async () => {
  const minion = new FileMinion(FILES);
  await minion.converge('file.symlink', 'f', { target: 'x', atomic: true });
  expect(minion.tree()).toEqual({ f: '-> x' });
});

test('file.recurse fails for a link that is blocked, and makes the rest', async () => {
  const minion = new FileMinion({ 'salt/t/a': 'a', 'salt/t/s/.keep': '', 'out/link': 'mine' });
  for (const link of ['link', 's/link']) symlinkSync(link === 'link' ? 'a' : '../a', minion.path(`salt/t/${link}`));
  const args = { source: 'salt://t', keep_symlinks: true, exclude_pat: '*.keep', sym_mode: 700 };
  for (const test of [true, false])
    expect((await minion.state('file.recurse', '.', { ...args, test })).result).toBe(false);
  expect(minion.tree()).toEqual({ a: 'a', link: 'mine', 's/': '', 's/link': '-> ../a' });
  expect(statSync(minion.path('out/s')).mode & 0o777).toBe(0o700);
});

test.each<Case>([
  ['file.managed', 'a', { source: 'salt://t/a' }],
  ['file.recurse', 'd', { source: 'salt://t' }],
])('%s with keep_source: False leaves nothing in the cache', async (fun, name, args) => {
  const minion = new FileMinion(FILES);
  await minion.converge(fun, name, args);
  expect(existsSync(String(await minion.returnOf('cp.is_cached', 'salt://t/a')))).toBe(true);
  await minion.converge(fun, `${name}2`, { ...args, keep_source: false });
  expect(await minion.returnOf('cp.is_cached', 'salt://t/a')).toBe('');
});

test('file.find does not take an empty test for none', async () => {
  const minion = new FileMinion(FILES);
  expect(await minion.job('file.find', minion.out, 'name=', 'delete=f')).toMatchObject({ retcode: 1 });
  expect(Object.keys(minion.tree())).toEqual(['f']);
});

test('file.rename expands variables', async () => {
  const minion = new FileMinion(FILES);
  vi.stubEnv('OUT', minion.out);
  onTestFinished(() => void vi.unstubAllEnvs());
  await minion.converge('file.rename', 'g', { source: '$OUT/f' });
  expect(Object.keys(minion.tree())).toEqual(['g']);
});

test('file.absent removes a link that leads nowhere', async () => {
  const minion = new FileMinion();
  symlinkSync('nowhere', minion.path('out/link'));
  await minion.converge('file.absent', 'link');
  expect(minion.tree()).toEqual({});
});

test('file.copy takes a stray word for recurse, as formulas pass one', async () => {
  const minion = new FileMinion(FILES);
  const path = minion.path('out/f');
  expect(await minion.returnOf('file.copy', path, `${path}.bak`, 'remove_existing=true', '/tmp/copy')).toBe(true);
  expect(minion.read('out/f.bak')).toBe(FILES['out/f']);
});

test('file.rmdir and file.pruned name the directories that are not empty', async () => {
  const minion = new FileMinion({ 'out/d/full/f': '' });
  await minion.job('file.mkdir', minion.path('out/d/empty/inner'));
  const paths = (names: string): string[] => names.split(' ').map((name) => minion.path(`out/${name}`));
  const { changes } = await minion.converge('file.pruned', 'd', { ignore_errors: true });
  expect(changes).toEqual({ deleted: paths('d/empty d/empty/inner') });
  expect(await minion.returnOf('file.rmdir', minion.path('out/d'), 'recurse=True', 'verbose=True')).toEqual({
    result: false,
    deleted: [],
    errors: paths('d/full d').map((path) => [path, 'it is not empty']),
  });
});

test('the steps of file.managed can be called one by one', async () => {
  const minion = new FileMinion({ 'salt/f': '{{ word }}\n', 'out/f': 'old\n' });
  minion.serveFiles();
  const path = minion.path('out/f');
  expect(await minion.returnOf('file.source_list', '[salt://no, salt://f]', 'sum', 'base')).toEqual([
    'salt://f',
    'sum',
  ]);
  const request = [path, 'source=salt://f', 'template=jinja', 'context={word: new}'];
  const diff = '--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n';
  expect(await minion.returnOf('file.check_managed_changes', ...request)).toEqual({ diff });
  const [copy, sum, problem] = (await minion.returnOf('file.get_managed', ...request)) as [string, object, string];
  expect([sum, problem]).toEqual([
    { hash_type: 'sha256', hsum: createHash('sha256').update('new\n').digest('hex') },
    '',
  ]);
  const fetched = [path, `sfn=${copy}`, `source_sum=${JSON.stringify(sum)}`, 'mode=0600'];
  expect(await minion.returnOf('file.check_file_meta', ...fetched)).toEqual({ diff, mode: '0600' });
  expect(minion.read('out/f')).toBe('old\n');
  expect(await minion.returnOf('file.manage_file', ...fetched)).toMatchObject({ result: true, changes: { diff } });
  expect(minion.read('out/f')).toBe('new\n');
  expect(await minion.job('file.get_managed', path, 'source=salt://no')).toMatchObject({ retcode: 1 });
});

test.for(['options', 'grains', 'pillar'])(
  'obfuscate_templates in the %s hides the diff of a whole file',
  async (place) => {
    const minion = new FileMinion({ ...FILES, other: 'other\n' });
    const difference = (...more) =>
      minion.returnOf('file.get_diff', minion.path('out/f'), minion.path('other'), ...more);
    ({ options: minion.config.opts, grains: minion.grains, pillar: minion.pillar })[place].set(
      'obfuscate_templates',
      true,
    );
    const hidden = { diff: '<Obfuscated Template>' };
    expect((await minion.state('file.managed', 'f', { contents: 'secret', test: true })).changes).toEqual(hidden);
    expect((await minion.converge('file.managed', 'f', { contents: 'secret' })).changes).toEqual(hidden);
    expect(await difference('template=True')).toBe(hidden.diff);
    expect(await difference()).toContain('+other');
  },
);
