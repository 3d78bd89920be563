import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { callFunction } from '@muster/runtime';
import { dict, type Value } from '@muster/values';
import { describe, expect, it } from 'vitest';
import { JOB, killAfterTest, plain, TestMinion } from './support.ts';

const SETUP = {
  options: `grains: {role: web, roles: [web, cache], site: {city: oslo, rack: 4}, zero: 0, unset: null, everywhere: grain}
demo.option: configured
layered: {a: config}`,
  pillar: { everywhere: 'pillar', db: { port: 5432 }, ports: [80, 443], layered: { a: 'pillar', b: 'pillar' } },
};

it.each<[string[], unknown]>([
  [['test.arg_clean', '1', 'a', 'n=2'], { args: [1, 'a'], kwargs: { n: 2 } }],
  [['test.arg', 'n=2'], { args: [], kwargs: expect.objectContaining({ n: 2, __pub_jid: JOB.jid }) }],
  [['test.arg_type', '1.0', 'None'], expect.objectContaining({ args: ["<class 'float'>", "<class 'NoneType'>"] })],
  [['test.arg_repr', '1', 'a'], expect.objectContaining({ args: "(1, 'a')" })],
  [
    ['test.fib', '100'],
    [354224848179261915075n, expect.any(Number)],
  ],
  [
    ['test.collatz', '6'],
    [[6, 3, 10, 5, 16, 8, 4, 2], expect.any(Number)],
  ],
  [['test.collatz', '0'], expect.stringContaining('1 or more')],
  [['test.sleep', '0.01'], true],
  [['test.sleep', 'soon'], expect.stringContaining('must be a number of seconds')],
  [['test.random_hash', '0', 'md5'], 'cfcd208495d565ef66e7dff9f98764da'],
  [['test.try', 'test.exception'], null],
  [['test.provider', 'cmd'], 'cmdmod'],
  [['test.versions_report'], expect.stringMatching(/^Salt Version:\n +Salt: 3006/)],
  [['grains.get', 'site:rack'], 4],
  [['grains.get', 'roles:1'], 'cache'],
  [['grains.get', 'absent'], ''],
  [['grains.get', 'absent', 'None'], null],
  [['grains.get', 'unset', 'fallback'], null],
  [['grains.get', 'site|city', 'delimiter=|'], 'oslo'],
  [['grains.item', 'role', 'site:city', 'absent'], { role: 'web', 'site:city': 'oslo', absent: '' }],
  [['grains.has_value', 'zero'], true],
  [['grains.has_value', 'absent'], false],
  [['grains.equals', 'site:rack', '"4"'], true],
  [['grains.filter_by', '{cache: 1, "w*": 2, web: 3}', 'roles'], 2],
  [['grains.filter_by', '{web: null, cache: 5}', 'roles'], 5],
  [['grains.filter_by', '{4: four}', 'site:rack'], 'four'],
  [['grains.filter_by', '{db: 1}', 'role'], null],
  [['grains.filter_by', '{db: 1, default: 2}', 'role'], 2],
  [
    ['grains.filter_by', '{web: {n: {y: 2}}, all: {n: {x: 1}}}', 'role', 'base=all', 'merge={z: 3}'],
    { n: { x: 1, y: 2 }, z: 3 },
  ],
  [['grains.filter_by', '{web: 1}', 'role', 'merge=x'], expect.stringContaining('merge must be a dictionary')],
  [['config.get', 'everywhere'], 'grain'],
  [['config.get', 'everywhere', 'omit_grains=True'], 'pillar'],
  [['config.get', 'layered'], { a: 'config' }],
  [['config.get', 'layered:b'], 'pillar'],
  [['config.get', 'layered', 'merge=recurse'], { a: 'config', b: 'pillar' }],
  [['config.get', 'absent', '[1]'], [1]],
  [['config.option', 'demo.option'], 'configured'],
  [['config.option', 'site:city'], ''],
  [['config.option', 'demo.*', 'wildcard=True'], { 'demo.option': 'configured' }],
  [['pillar.get', 'db', '{host: a, port: 1}', 'merge=True'], { host: 'a', port: 5432 }],
  [
    ['pillar.get', 'ports', '[22, 80]', 'merge=True'],
    [22, 80, 443],
  ],
  [['pillar.item', 'db:port', 'absent'], { 'db:port': 5432, absent: '' }],
  [['pillar.keys', 'db'], ['port']],
  [['pillar.keys', 'absent'], expect.stringContaining('the pillar has no absent')],
  [
    ['sys.list_functions', 'key', 'ke', 'test.pi*'],
    ['key.finger', 'key.finger_master', 'test.ping'],
  ],
  [
    ['sys.list_modules', 'cmd', 'tes*', 'gra'],
    ['cmd', 'test'],
  ],
  [['sys.doc', 'key.finger'], { 'key.finger': expect.stringContaining("salt '*' key.finger") }],
  [
    ['sys.argspec', 'test.retcode'],
    { 'test.retcode': { args: ['code'], defaults: [42], varargs: null, kwargs: null } },
  ],
  [['key.finger'], 'sha256 of the key'],
  [['key.finger_master'], ''],
])('%j', async ([fun = '', ...words], expected) => {
  expect(await new TestMinion(SETUP).returnOf(fun, ...words)).toEqual(expected);
});

it('event.send joins data, keywords and attachments', async () => {
  const minion = new TestMinion(SETUP);
  expect(await minion.returnOf('event.send', 'a/b', '{n: 1}', 'note=x', 'with_grains=[role]', 'with_pillar=True')).toBe(
    true,
  );
  const [tag, data] = minion.events[0] ?? [];
  expect(tag).toBe('a/b');
  expect(plain(data)).toEqual(
    expect.objectContaining({ n: 1, note: 'x', grains: { role: 'web' }, pillar: SETUP.pillar }),
  );
});

it.each([
  [['saltutil.kill_job', JOB.jid], 'SIGKILL'],
  [['saltutil.term_job', JOB.jid], 'SIGTERM'],
  [['saltutil.signal_job', JOB.jid, 'HUP'], 'SIGHUP'],
  [['saltutil.kill_all_jobs'], 'SIGKILL'],
])('%j ends a job that find_job shows', async ([fun = '', ...words], signal) => {
  const minion = new TestMinion();
  const child = spawn('sleep', ['300'], { detached: true });
  const exit = once(child, 'exit');
  const pid = child.pid ?? 0;
  killAfterTest(pid);
  minion.running.push({ ...JOB, fun: 'test.sleep', pid });
  expect(await minion.returnOf('saltutil.find_job', JOB.jid)).toMatchObject({ jid: JOB.jid, pid });
  expect(await minion.returnOf('saltutil.find_job', '1')).toEqual({});
  expect(await minion.returnOf('saltutil.is_running', 'test.*')).toHaveLength(1);
  expect(await minion.job(fun, ...words)).toMatchObject({ success: true });
  expect(await exit).toEqual([null, signal]);
});

describe('cp', () => {
  const call = (minion: TestMinion, fun: string, ...args: Value[]): Promise<unknown> =>
    callFunction(minion, fun, { args, kwargs: new Map() }).then(plain);

  it('recv writes into a folder or to a path', async () => {
    const minion = new TestMinion();
    const { folder } = minion;
    const files = dict({ '/src/a': 'text', '../b': Buffer.from([0, 255]) });
    expect(await call(minion, 'cp.recv', files, folder)).toEqual({ [`${folder}/a`]: true, [`${folder}/b`]: true });
    expect([...readFileSync(`${folder}/b`)]).toEqual([0, 255]);
    expect(await call(minion, 'cp.recv', dict({ a: 'new' }), `${folder}/b`)).toEqual({ [`${folder}/b`]: true });
    await expect(call(minion, 'cp.recv', files, `${folder}/b`)).rejects.toThrow('is not a folder');
    await expect(call(minion, 'cp.recv', dict({ a: '' }), `${folder}/no/a`)).rejects.toThrow('does not exist');
    expect(readFileSync(`${folder}/b`, 'utf8')).toBe('new');
  });

  it('recv_chunked builds files and folders piece by piece', async () => {
    const minion = new TestMinion();
    const path = `${minion.folder}/deep/file`;
    await call(minion, 'cp.recv_chunked', path, gzipSync('one ').toString('base64'), false, true, 0o640);
    await call(minion, 'cp.recv_chunked', path, Buffer.from('two'), true, false);
    await expect(call(minion, 'cp.recv_chunked', path, Buffer.from('not gzip'))).rejects.toThrow('decompressed');
    expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual(['one two', 0o640]);
    await call(minion, 'cp.recv_chunked', `${minion.folder}/empty`, null);
    expect(existsSync(`${minion.folder}/empty/.`)).toBe(true);
  });
});
