import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  linkSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import type { StateResult } from '@muster/cli';
import { encodeAs, type Plain } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

type Arguments = Record<string, Plain>;

const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');
const bytesIn = (minion: FileMinion, name: string): Buffer => readFileSync(minion.path(name));

describe('a template', () => {
  test('leaves binary sources as they are', async () => {
    const binaries = {
      'logo.png': latin1('\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff'),
      'font.ttf': latin1('\0\x01\0\0\xfe{{\xff\0'),
      'keys.jks': latin1('\xfe\xed\xfe\xed\x02{%\r\x01abcdefghijklmnop'),
      'late.pdf': latin1(`%PDF-1.4\r${'text '.repeat(500)}{#\xe2\0`),
      'ascii.tar': latin1('name\0\0\r\n'),
      'sound.mp1': latin1('\xff\xfe\0\xd8\0'),
    };
    const sources = Object.entries(binaries).map(([name, bytes]) => [`salt/t/${name}`, bytes]);
    const minion = new FileMinion({ ...Object.fromEntries(sources), 'salt/t/conf': '{{ stray }}\r\n' });
    await minion.converge('file.recurse', 'd', { source: 'salt://t', template: 'jinja', stray: 1 });
    for (const [name, bytes] of Object.entries(binaries)) expect(bytesIn(minion, `out/d/${name}`), name).toEqual(bytes);
    expect(minion.read('out/d/conf')).toBe('1\n');
  });

  test.each<[string, Buffer, Arguments, Buffer]>([
    ['UTF-16', encodeAs('é{{ 1 }}\r\n', 'utf-16'), { encoding: 'utf-16' }, encodeAs('é1\r\n', 'utf-16')],
    ['marked UTF-16', encodeAs('\ufeff{{ 1 }}\n', 'utf-16-be'), {}, encodeAs('\ufeff1\n', 'utf-16-be')],
    ['Shift JIS', encodeAs('倍{{ 1 }}\n', 'sjis'), { encoding: 'shift_jis' }, encodeAs('倍1\n', 'sjis')],
    ['Latin-1', latin1('caf\xe9 {{ 1 }}\r\n'), {}, latin1('caf\xe9 1\r\n')],
    ['UTF-8, for a file in cp437,', Buffer.from('\ufeffé{{ 1 }}\n'), { encoding: 'cp437' }, latin1('\x821\n')],
  ])('in %s is rendered', async (_, source, args, wanted) => {
    const minion = new FileMinion({ 'salt/f': source });
    await minion.converge('file.managed', 'f', { source: 'salt://f', template: 'jinja', ...args });
    expect(bytesIn(minion, 'out/f')).toEqual(wanted);
  });

  test('is not rendered over itself', async () => {
    const minion = new FileMinion({ 'out/f': '{{ 1 }}\n', 'salt/t/f': '{{ 1 }}\n' });
    symlinkSync('f', minion.path('out/link'));
    const own = { source: minion.path('out/link'), template: 'jinja' };
    expect(await minion.refusal('file.managed', 'f', own)).toContain('its own template');
    await minion.refusal('file.recurse', '../salt/t', { source: 'salt://t', template: 'jinja' });
    expect(minion.read('salt/t/f')).toBe('{{ 1 }}\n');
  });
});

describe('an edit', () => {
  test.each<[string, Arguments, string]>([
    ['file.replace', { pattern: '^a=1.*', repl: 'a=2\nz' }, 'a=2\r\nz\r\n'],
    ['file.replace', { pattern: '^(a=.*)$', repl: '# \\1 !' }, '# a=1 !\r\n'],
    ['file.replace', { pattern: '^c=.*', repl: 'c=3', append_if_not_found: true }, 'a=1\r\nc=3\r\n'],
    ['file.replace', { pattern: '\\r$', repl: '' }, 'a=1\n'],
    ['file.line', { mode: 'insert', location: 'start', content: 'x\ny' }, 'x\r\ny\r\na=1\r\n'],
    ['file.prepend', { text: 'x' }, 'x\r\na=1\r\n'],
    ['file.append', { text: 'x' }, 'a=1\r\nx\r\n'],
    ['file.comment', { regex: 'a' }, '#a=1\r\n'],
    ['file.keyvalue', { key: 'a', value: 2 }, 'a=2\r\n'],
    [
      'file.blockreplace',
      { marker_start: 'S', marker_end: 'E', content: 'x', prepend_if_not_found: true },
      'S\r\nx\r\nE\r\na=1\r\n',
    ],
    ['ini.options_present', { sections: { a: 2 } }, 'a = 2\r\n'],
  ])('by %s %j keeps the inode, the byte order mark and CRLF', async (fun, args, after) => {
    const minion = new FileMinion({ 'out/f': '\ufeffa=1\r\n' });
    linkSync(minion.path('out/f'), minion.path('twin'));
    await minion.converge(fun, 'f', args);
    expect(minion.read('twin')).toBe(`\ufeff${after}`);
  });

  test.each<[string, Arguments, string, string]>([
    ['file.append', { text: 'é' }, 'utf-32', 'à\né\n'],
    ['file.prepend', { text: 'é' }, 'latin-1', 'é\nà\n'],
    ['file.comment', { regex: 'à' }, 'utf-16', '#à\n'],
    ['file.replace', { pattern: 'à', repl: 'é' }, 'cp850', 'é\n'],
  ])('by %s %j is made in %s', async (fun, args, encoding, after) => {
    const minion = new FileMinion({ 'out/f': encodeAs('à\n', encoding) });
    await minion.converge(fun, 'f', { ...args, encoding });
    expect(bytesIn(minion, 'out/f')).toEqual(encodeAs(after, encoding));
  });

  test('of an INI file knows a header with a comment, and an option without a value', async () => {
    const minion = new FileMinion({ 'out/f': '[db] ; see [x]\nflag\nport = 1\n' });
    await minion.converge('ini.options_present', 'f', { sections: { db: { port: 2 } } });
    await minion.converge('ini.options_absent', 'f', { sections: { db: ['flag'] } });
    expect(minion.read('out/f')).toBe('[db] ; see [x]\nport = 2\n');
  });

  test('by a function writes words as they were typed, within the inode', async () => {
    const minion = new FileMinion({ 'out/f': 'old\n' });
    const path = minion.path('out/f');
    const { ino } = statSync(path);
    await minion.job('file.write', path, '16:10', '1.10', '007');
    await minion.job('file.append', path, 'yes', '[a,b]', 'None');
    await minion.job('file.prepend', path, 'args=0x10');
    expect([minion.read('out/f'), statSync(path).ino]).toEqual(['0x10\n16:10\n1.10\n007\nyes\n[a,b]\nNone\n', ino]);
  });
});

describe('a merge keeps what it does not touch', () => {
  test.each<[string, string, Arguments, string]>([
    [
      'yaml',
      "a: 0640\nb: 2031-05-06\nc: [1.10, '1e3', 22:22, ~]\nd: yes\nport: 1\n",
      { dataset: { port: 80, d: true } },
      "a: 0640\nb: 2031-05-06\nc:\n- 1.10\n- '1e3'\n- 22:22\n- ~\nd: yes\nport: 80\n",
    ],
    ['yaml', 'on: {a: 1}\n', { dataset: { on: { b: 'no' } } }, "on:\n  a: 1\n  b: 'no'\n"],
    [
      'json',
      '{"b": 1}',
      { dataset: { a: 2 }, serializer_opts: [{ sort_keys: 'False' }] },
      '{\n  "b": 1,\n  "a": 2\n}\n',
    ],
    ['json', '{"80": "a", "n": 1.0}', { dataset: new Map([[80, 'b']]) }, '{\n  "80": "b",\n  "n": 1.0\n}\n'],
    [
      'configparser',
      '# why\n[s] ; one\nskip-networking\nURL: http://h/?a=b\nPort = 1\nlist = a\n  b\n\n[t]\n',
      { dataset: { s: { port: 2, bare: null }, u: { k: 'v' } }, deserializer_opts: [{ allow_no_value: true }] },
      '# why\n[s] ; one\nskip-networking\nURL: http://h/?a=b\nPort = 2\nlist = a\n  b\nbare\n\n[t]\n\n[u]\nk = v\n\n\n',
    ],
  ])('in %s %j', async (serializer, before, args, after) => {
    const minion = new FileMinion({ 'out/f': before });
    await minion.converge('file.serialize', 'f', { ...args, serializer, merge_if_exists: true });
    expect(minion.read('out/f')).toBe(after);
  });

  test('in a property list', async () => {
    const date = '<date>2031-05-06T00:00:00Z</date>';
    const minion = new FileMinion({ 'out/f': `<plist version="1.0"><dict><key>d</key>${date}</dict></plist>` });
    const merge = { serializer: 'plist', merge_if_exists: true };
    await minion.converge('file.serialize', 'f', {
      ...merge,
      dataset: { a: 1 },
      serializer_opts: { fmt: 'FMT_BINARY' },
    });
    expect(minion.read('out/f')).toMatch(/^bplist00/);
    await minion.converge('file.serialize', 'f', {
      ...merge,
      dataset: { b: true },
      serializer_opts: { fmt: 'FMT_XML' },
    });
    expect(minion.read('out/f').replace(/\s/g, '')).toContain(
      `<key>a</key><integer>1</integer><key>b</key><true/><key>d</key>${date}`,
    );
  });
});

test('clean keeps what required states manage', async () => {
  const minion = new FileMinion({ 'salt/one/d/a': '', 'salt/two/b': '', 'salt/three/c': '', 'out/d/stray': '' });
  symlinkSync('out/d', minion.path('alias'));
  const d = minion.path('out/d');
  minion.write(
    'salt/case.sls',
    `above: {file.recurse: [name: ${minion.out}, source: 'salt://one']}
beside: {file.recurse: [name: ${d}, source: 'salt://two']}
ini: {ini.options_present: [name: ${d}/i.ini, sections: {a: 1}]}
linked: {file.managed: [name: ${minion.path('alias/m')}, contents: m]}
made: {cmd.run: [name: touch ${d}/made, creates: ${d}/made]}
last: {file.recurse: [name: ${d}, source: 'salt://three', clean: True, require: [above, beside, ini, linked, made]]}
`,
  );
  minion.serveFiles();
  const results = Object.values((await minion.returnOf('state.apply', 'case')) as Record<string, StateResult>);
  expect(results.map(({ result }) => result)).toEqual(Array(6).fill(true));
  expect(Object.keys(minion.tree())).toEqual(['d/', 'd/a', 'd/b', 'd/c', 'd/i.ini', 'd/m', 'd/made']);
});

test('a name that is not UTF-8 is not passed over', async () => {
  const minion = new FileMinion({ 'out/d/plain': '' });
  const folder = latin1(minion.path('out/d/caf\xe9'));
  mkdirSync(folder);
  chmodSync(folder, 0o755);
  await minion.state('file.directory', 'd', { dir_mode: 700, recurse: ['mode'] });
  expect(statSync(folder).mode & 0o777).toBe(0o700);
  expect((await minion.state('file.copy', 'e', { source: minion.path('out/d') })).comment).toContain('not UTF-8');
  await minion.state('file.directory', 'd', { clean: true });
  expect(minion.tree()).toEqual({ 'd/': '' });
});

test('an archive fills a directory whose name is not UTF-8', async () => {
  const minion = new FileMinion({ 'staged/top/plain': '' });
  const inner = (top: string, rest = ''): Buffer => latin1(minion.path(`${top}/top/caf\xe9${rest}`));
  for (const top of ['staged', 'out']) mkdirSync(inner(top), { recursive: true });
  writeFileSync(inner('staged', '/\xe9'), 'x');
  execFileSync('tar', ['-C', minion.path('staged'), '-cf', minion.path('a.tar'), 'top']);
  await minion.state('archive.extracted', '.', { source: minion.path('a.tar'), overwrite: true });
  expect(readFileSync(inner('out', '/\xe9'), 'utf8')).toBe('x');
});

describe('file.tidied', () => {
  const old = { age: 7, time_comparison: 'mtime' };
  const age = (minion: FileMinion, names: string): void => {
    for (const name of names.split(' ')) utimesSync(minion.path(`out/${name}`), 1, 1);
  };

  test('removes an old directory only if nothing in it is fresh or excluded', async () => {
    const minion = new FileMinion({
      'out/d/r1/x': '',
      'out/d/r2/s/fresh': '',
      'out/d/r2/r.log': '',
      'out/d/r3/keep': '',
    });
    age(minion, 'd/r1/x d/r1 d/r2/s d/r2/r.log d/r2 d/r3/keep d/r3');
    await minion.converge('file.tidied', 'd', { ...old, rmdirs: true, matches: 'r', exclude: ['keep'] });
    expect(Object.keys(minion.tree())).toEqual(['d/', 'd/r2/', 'd/r2/s/', 'd/r2/s/fresh', 'd/r3/', 'd/r3/keep']);
  });

  test('enters a link only with followlinks, and not in circles', async () => {
    const minion = new FileMinion({ 'out/d/fresh': '', 'out/e/x': '' });
    symlinkSync('../e', minion.path('out/d/e'));
    symlinkSync('../d', minion.path('out/e/d'));
    age(minion, 'e/x');
    expect((await minion.state('file.tidied', 'd', old)).changes).toEqual({});
    const { changes } = await minion.converge('file.tidied', 'd', { ...old, followlinks: true });
    expect(changes).toEqual({ removed: [minion.path('out/d/e/x')] });
  });
});
