import { readFileSync, writeFileSync } from 'node:fs';
import { parseYaml } from '@muster/values';
import { expect, it } from 'vitest';
import { plain, TestMinion } from '../../test/support.ts';

const changed = (changes: unknown): unknown => ({ comment: '', changes, result: true });
const REFUSED = { comment: expect.stringContaining('force=True'), changes: {}, result: false };

it.each<[before: string, call: string[], returned: unknown, after: unknown]>([
  ['{}', ['setval', 'a', '[1]'], { a: [1] }, { a: [1] }],
  ['{a: 1, b: 2}', ['setvals', '{a: null, c: 3}', 'True'], { a: null, c: 3 }, { b: 2, c: 3 }],
  ['{}', ['set', 'a:b:c', '1'], changed({ a: { b: { c: 1 } } }), { a: { b: { c: 1 } } }],
  ['{a: 1}', ['set', 'a', '1'], expect.objectContaining({ changes: {}, result: true }), { a: 1 }],
  ['{a: 1}', ['set', 'a', '[1]'], REFUSED, { a: 1 }],
  ['{a: [1]}', ['set', 'a', '1'], REFUSED, { a: [1] }],
  ['{a: x}', ['set', 'a:b', '1'], REFUSED, { a: 'x' }],
  ['{a: x}', ['set', 'a:b', '1', 'force=True'], changed({ a: { b: 1 } }), { a: { b: 1 } }],
  ['{a: b}', ['set', 'a:b', '1'], changed({ a: { b: 1 } }), { a: { b: 1 } }],
  ['{a: [b, c]}', ['set', 'a:b', '1'], changed({ a: [{ b: 1 }, 'c'] }), { a: [{ b: 1 }, 'c'] }],
  ['{a: [c]}', ['set', 'a:b', '1'], changed({ a: ['c', { b: 1 }] }), { a: ['c', { b: 1 }] }],
  ['{a: {b: [1]}}', ['append', 'a:b', '[2, 3]'], { a: { b: [1, 2, 3] } }, { a: { b: [1, 2, 3] } }],
  ['{a: [1]}', ['append', 'a', '1'], expect.stringContaining('already'), { a: [1] }],
  ['{a: x}', ['append', 'a', 'z'], expect.stringContaining('not a list'), { a: 'x' }],
  ['{a: x}', ['append', 'a', 'z', 'convert=True'], { a: ['x', 'z'] }, { a: ['x', 'z'] }],
  ['{a: [x, z]}', ['remove', 'a', 'x'], { a: ['z'] }, { a: ['z'] }],
  ['{a: [z]}', ['remove', 'a', 'x'], expect.stringContaining('does not list'), { a: ['z'] }],
  ['{a: 1}', ['delval', 'a'], changed({ a: null }), { a: null }],
  ['{a: 1}', ['delkey', 'a'], changed({ a: null }), {}],
  ['{a: {b: 1, c: 2}}', ['delkey', 'a:b'], changed({ a: { c: 2 } }), { a: { c: 2 } }],
  ['{a: [1]}', ['delkey', 'a'], REFUSED, { a: [1] }],
])('with %s, %j', async (grainsFile, [fun, ...words], returned, after) => {
  const minion = new TestMinion({ grainsFile });
  expect(await minion.returnOf(`grains.${fun}`, ...words)).toEqual(returned);
  expect(plain(parseYaml(readFileSync(`${minion.folder}/grains`, 'utf8')))).toEqual(after);
  expect(plain(minion.grains)).toEqual(after);
});

it('writes the file as Salt does', async () => {
  const minion = new TestMinion({ grainsFile: 'z: 1' });
  await minion.job('grains.append', 'teams', 'ops');
  expect(readFileSync(`${minion.folder}/grains`, 'utf8')).toBe('teams:\n- ops\nz: 1\n');
});

it('loses none of several edits made at once', async () => {
  const minion = new TestMinion();
  await Promise.all(['a', 'b', 'c', 'd'].map((role) => minion.job('grains.append', 'roles', role)));
  expect(((await minion.returnOf('grains.get', 'roles')) as string[]).sort()).toEqual(['a', 'b', 'c', 'd']);
});

it('leaves a file that it cannot read as it is', async () => {
  const minion = new TestMinion();
  writeFileSync(`${minion.folder}/grains`, 'a: [');
  expect(await minion.job('grains.setval', 'b', '1')).toMatchObject({ problem: 'error' });
  expect(readFileSync(`${minion.folder}/grains`, 'utf8')).toBe('a: [');
});
