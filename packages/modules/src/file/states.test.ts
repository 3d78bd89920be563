import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { findChecksum } from '@muster/runtime';
import { describe, expect, onTestFinished, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');
const modeOf = (path: string): string => (statSync(path).mode & 0o7777).toString(8);

async function serving(files: Record<string, string>): Promise<{ url: string; requests: string[] }> {
  const requests: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    requests.push(url);
    response.writeHead(files[url] === undefined ? 404 : 200).end(files[url]);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

describe('file.managed', () => {
  test('puts a new file in place of the old one, with its mode', async () => {
    const minion = new FileMinion({ 'out/conf': 'old\n', 'salt/conf': '{{ word }} {{ stray }}\n' });
    chmodSync(minion.path('out/conf'), 0o640);
    const { ino } = statSync(minion.path('out/conf'));
    const args = { source: 'salt://conf', template: 'jinja', context: { word: 'new' }, stray: 1, mdoe: 1 };
    const { changes, warnings } = await minion.converge('file.managed', 'conf', args);
    expect(warnings).toEqual(["file.managed has no argument 'mdoe', which only its template gets. Did you mean mode?"]);
    expect(changes).toEqual({ diff: '--- \n+++ \n@@ -1 +1 @@\n-old\n+new 1\n' });
    expect(modeOf(minion.path('out/conf'))).toBe('640');
    expect(statSync(minion.path('out/conf')).ino).not.toBe(ino);
  });

  test.each([
    [{ contents: 'x', check_cmd: 'grep -q valid' }, 'check_cmd refused'],
    [{ contents: 'x', user: 'no-such-user' }, 'no user no-such-user'],
    [{ contents: 'x', mode: 'u+x' }, 'octal mode'],
    [{ contents: [] }, 'file.serialize'],
    [{ contents: '€', encoding: 'latin-1' }, 'latin-1 lacks'],
    [{ source: 'salt://conf', signature: 'salt://conf.asc' }, 'not supported'],
    [{ source: 'salt://conf', template: 'jinja' }, 'missing'],
    [{ source: 'http://user:secret@127.0.0.1:1/x' }, 'needs a source_hash'],
  ])('leaves the file alone with %j', async (args, reason) => {
    const minion = new FileMinion({ 'out/conf': 'old\n', 'salt/conf': '{{ missing }}' });
    const comment = await minion.refusal('file.managed', 'conf', args);
    expect(comment).toContain(reason);
    expect(comment).not.toContain('secret');
  });

  test('downloads once, and not for a dry run or a file that has the checksum', async () => {
    const { url, requests } = await serving({ '/tool': 'tool\n' });
    const minion = new FileMinion();
    const args = { source: `${url}/tool`, source_hash: sha256('tool\n'), keep_source: false };
    await minion.converge('file.managed', 'tool', args);
    expect(requests).toEqual(['/tool']);
    expect(await minion.refusal('file.managed', 'tool', { ...args, source_hash: sha256('x') })).toContain('expected');
  });

  test('falls back from a source that the server lacks', async () => {
    const { url } = await serving({ '/b': 'b\n' });
    const minion = new FileMinion();
    await minion.converge('file.managed', 'f', { source: [`${url}/a`, `${url}/b`], skip_verify: true });
    expect(minion.tree()).toEqual({ f: 'b\n' });
  });

  test('keeps the old file where only the minion can read it, to be restored', async () => {
    const minion = new FileMinion({ 'out/conf': 'old\n' });
    await minion.converge('file.managed', 'conf', { contents: 'newer', backup: 'minion' });
    const folder = `${minion.config.cachedir}/file_backup${minion.out}`;
    expect(readdirSync(folder)).toEqual([expect.stringMatching(/^conf_\w{3}_\w{3}_\d\d_[\d:]{8}_\d{6}_\d{4}$/)]);
    expect(modeOf(folder)).toBe('700');
    await minion.job('file.restore_backup', minion.path('out/conf'), '0');
    expect(minion.read('out/conf')).toBe('old\n');
    expect(await minion.returnOf('file.list_backups', minion.path('out/conf'))).toMatchObject({
      0: { Size: 6 },
      1: { Size: 4 },
    });
  });

  test('can overlook order, white space and comments', async () => {
    const minion = new FileMinion({ 'out/conf': '# note\nb  = 2\n\na = 1 # why\n' });
    const lenient = { ignore_ordering: true, ignore_whitespace: true, ignore_comment_characters: '#' };
    expect((await minion.state('file.managed', 'conf', { contents: 'a = 1\nb = 2', ...lenient })).changes).toEqual({});
    await minion.converge('file.managed', 'conf', { contents: 'a = 1\nb = 3', ...lenient });
  });
});

test.each([
  [`${sha256('a')}  app.tgz.asc\n${sha256('b')} *dist/app.tgz\n`],
  [`SHA256 (other) = ${sha256('a')}\nSHA256 (app.tgz) = ${sha256('b')}\n`],
  [`SHA256(other)= ${sha256('a')}\r\nSHA256(app.tgz)= ${sha256('b').toUpperCase()}\r\n`],
  [`${sha256('b')}\n`],
])('finds the checksum of a file in %j', (list) => {
  expect(findChecksum(list, ['app.tgz'])).toEqual({ algorithm: 'sha256', digest: sha256('b') });
});

describe('directories', () => {
  test('recurse and clean do not go through a link', async () => {
    const minion = new FileMinion({ 'elsewhere/file': 'x', 'out/d/own': '' });
    chmodSync(minion.path('elsewhere/file'), 0o644);
    symlinkSync(minion.path('elsewhere'), minion.path('out/d/folder'));
    symlinkSync(minion.path('elsewhere/file'), minion.path('out/d/file'));
    await minion.converge('file.directory', 'd', { dir_mode: 700, file_mode: 600, recurse: ['mode'] });
    expect([modeOf(minion.path('out/d/own')), modeOf(minion.path('elsewhere/file'))]).toEqual(['600', '644']);
    await minion.converge('file.directory', 'd', { clean: true });
    expect([minion.tree(), minion.read('elsewhere/file')]).toEqual([{ 'd/': '' }, 'x']);
  });

  test('absent removes a link, even when it is named with a slash', async () => {
    const minion = new FileMinion({ 'out/real/file': 'x' });
    symlinkSync('real', minion.path('out/link'));
    await minion.converge('file.absent', 'link/');
    expect(minion.tree()).toEqual({ 'real/': '', 'real/file': 'x' });
  });

  test('clean spares what exclude_pat matches deep in a stranger', async () => {
    const minion = new FileMinion({ 'out/d/sub/a.keep': '', 'out/d/sub/b': '' });
    await minion.converge('file.directory', 'd', { clean: true, exclude_pat: '*.keep' });
    expect(Object.keys(minion.tree())).toEqual(['d/', 'd/sub/', 'd/sub/a.keep']);
  });

  test('file.recurse copies nothing if one template is broken', async () => {
    const minion = new FileMinion({ 'salt/t/a': 'fine', 'salt/t/b': '{{ missing }}' });
    expect(await minion.refusal('file.recurse', 'd', { source: 'salt://t', template: 'jinja' })).toContain('d/b');
  });

  test('file.recurse merges sources, keeps links, and previews what it cleans', async () => {
    const files = { 'salt/t/a': 'first', 'salt/u/a': 'second', 'salt/u/s/b': 'b', 'salt/tt/no': '', 'out/d/x': '' };
    const minion = new FileMinion(files);
    symlinkSync('s', minion.path('salt/u/link'));
    const args = { source: ['salt://t', 'salt://u'], merge: true, keep_symlinks: true, clean: true };
    const preview = await minion.state('file.recurse', 'd', { ...args, test: true });
    expect(preview.changes.removed).toEqual([minion.path('out/d/x')]);
    await minion.converge('file.recurse', 'd', args);
    expect(minion.tree()).toEqual({ 'd/': '', 'd/a': 'first', 'd/link': '-> s', 'd/s/': '', 'd/s/b': 'b' });
  });

  test('file.recurse with clean follows a path that changes between file and directory', async () => {
    const minion = new FileMinion({ 'salt/t/a': 'file', 'salt/t/b/c': 'inner', 'out/d/a/x': '', 'out/d/b': '' });
    await minion.refusal('file.recurse', 'd', { source: 'salt://t' });
    await minion.converge('file.recurse', 'd', { source: 'salt://t', clean: true });
    expect(minion.tree()).toEqual({ 'd/': '', 'd/a': 'file', 'd/b/': '', 'd/b/c': 'inner' });
  });

  test.each(['file.copy', 'file.rename'])('%s does not replace a directory by what is in it', async (fun) => {
    const minion = new FileMinion({ 'out/d/inner/file': 'x' });
    await minion.refusal(fun, 'd', { source: minion.path('out/d/inner'), force: true });
  });

  test('a directory is not copied into itself', async () => {
    const minion = new FileMinion({ 'out/d/file': 'x' });
    await minion.refusal('file.copy', 'd/copy', { source: minion.path('out/d') });
  });

  test('tidied goes by the limits that it is given', async () => {
    const minion = new FileMinion({ 'out/d/old.log': '', 'out/d/new.log': '', 'out/d/big.log': 'x'.repeat(2048) });
    utimesSync(minion.path('out/d/old.log'), 1, 1);
    await minion.converge('file.tidied', 'd', { age: 7, time_comparison: 'mtime' });
    await minion.converge('file.tidied', 'd', { size: '1K' });
    expect(Object.keys(minion.tree())).toEqual(['d/', 'd/new.log']);
  });
});

test('a patch that only adds lines is applied once', async () => {
  const patch = '--- a\n+++ b\n@@ -1,2 +1,3 @@\n one\n two\n+three\n';
  const minion = new FileMinion({
    'out/f': 'one\ntwo\n',
    'salt/p': patch,
    'out/other': 'else\n',
    'salt/q': '--- a\n+++ b\n@@ -1 +1 @@\n-x\n+y\n',
  });
  await minion.converge('file.patch', 'f', { source: 'salt://p' });
  expect(minion.read('out/f')).toBe('one\ntwo\nthree\n');
  expect(await minion.refusal('file.patch', 'other', { source: 'salt://q' })).toContain('does not apply');
});

test("a stateful command's test_name runs in a dry run, and only then", async () => {
  const minion = new FileMinion();
  const args = { cwd: minion.out, stateful: [{ test_name: 'touch dry; echo changed=yes' }] };
  expect((await minion.state('cmd.run', 'touch real', args)).result).toBe(true);
  expect(minion.tree()).toEqual({ real: '' });
  expect(await minion.state('cmd.run', 'touch again', { ...args, test: true })).toMatchObject({ result: null });
  expect(minion.tree()).toEqual({ real: '', dry: '' });
});
