import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { SYSTEM_PATH } from '@muster/host';
import { expect, test } from 'vitest';
import { testCases } from '../../test/cases.ts';
import { FileMinion } from '../../test/file-support.ts';

const MIB = 1024 * 1024;

/** An image of 3 MiB, with bytes at the given offsets. */
function image(marks: Record<number, number[]> = {}): { minion: FileMinion; path: string } {
  const bytes = Buffer.alloc(3 * MIB);
  for (const [offset, mark] of Object.entries(marks)) bytes.set(mark, Number(offset));
  const minion = new FileMinion({ 'out/disk.img': bytes });
  return { minion, path: minion.path('out/disk.img') };
}

test('blockdev.formatted formats a blank image, and another type over it only by force', async () => {
  const { minion, path } = image();
  const made = await minion.converge('blockdev.formatted', 'disk.img', { fs_type: 'ext2' });
  expect(made.changes).toEqual({ new: 'ext2', old: '' });
  expect(await minion.refusal('blockdev.formatted', 'disk.img')).toContain('holds ext2');
  const forced = await minion.converge('blockdev.formatted', 'disk.img', { force: true });
  expect(forced.changes).toEqual({ new: 'ext4', old: 'ext2' });
  expect(await minion.returnOf('disk.fstype', path)).toBe('ext4');
});

test.each([
  ['a dos partition table', { 450: [0x83], 454: [1], 458: [1], 510: [0x55, 0xaa] }],
  ['data of an unknown kind', { 0: [1] }],
  ['data of an unknown kind', { [1.5 * MIB]: [1] }],
  ['data of an unknown kind', { [3 * MIB - 1]: [1] }],
])('an image with %s is left alone', async (occupant, marks) => {
  const { minion, path } = image(marks);
  const before = readFileSync(path);
  expect((await minion.state('blockdev.formatted', 'disk.img')).comment).toContain(`holds ${occupant}`);
  expect(await minion.returnOf('disk.format', path)).toBe(false);
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('a dry run fails for a mistyped device or type, unless the state requires another', async () => {
  const { minion, path } = image();
  expect(await minion.state('blockdev.formatted', 'other.img', { test: true })).toMatchObject({ result: false });
  const mistyped = await minion.state('blockdev.formatted', 'disk.img', { test: true, fs_type: 'etx4' });
  expect(mistyped).toMatchObject({ result: false, comment: expect.stringContaining('mkfs.etx4') });
  minion.write('salt/new.sls', `a: test.succeed_with_changes\n${path}2: {blockdev.formatted: [require: [a]]}`);
  minion.serveFiles();
  const results = Object.values((await minion.returnOf('state.apply', 'new', 'test=True')) as object);
  expect(results).toMatchObject([{ result: null }, { result: null }]);
});

test('extfs makes, tunes and describes a file system', async () => {
  const { minion, path } = image();
  await minion.job('extfs.mkfs', path, 'ext2', 'label=two words', 'block_size=2048');
  await minion.job('extfs.tune', path, 'max=25');
  const label = execFileSync('e2label', [path], { encoding: 'utf8', env: { PATH: SYSTEM_PATH } });
  expect(label).toBe('two words\n');
  expect(await minion.returnOf('extfs.dump', path)).toMatchObject({
    attributes: { 'Block size': '2048', 'Maximum mount count': '25' },
    blocks: { 'Group 0': { group: '0', range: '0-1535' } },
  });
  writeFileSync(path, 'text');
  expect((await minion.job('extfs.tune', path, 'max=1')).retcode).not.toBe(0);
});

testCases([
  {
    title: 'refuses what is not a block device',
    state: 'blockdev.tuned',
    args: { name: '/dev/null', 'read-ahead': 512 },
    commands: [],
    changes: {},
    fails: 'not a block device',
  },
]);
