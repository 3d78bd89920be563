import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TestMinion, temporaryFolder } from '../../test/support.ts';
import { isOfOtherType } from './devices.ts';
import type { Mount } from './mounts.ts';

function fileWith(latin1: string): string {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, latin1, 'latin1');
  return path;
}

test('an edit of fstab leaves the bytes of other lines', async () => {
  const others = '\xef\xbb\xbf# caf\xe9\rstill a comment\r\n';
  const path = fileWith(others);
  await new TestMinion().job('mount.set_fstab', '/srv/', 'tmpfs', 'tmpfs', "opts=''", `config=${path}`);
  expect(readFileSync(path, 'latin1')).toBe(`${others}tmpfs\t\t/srv\ttmpfs\tdefaults\t0 0\r\n`);
});

test('set_fstab finds a line by match_on, and leaves it with not_change', async () => {
  const path = fileWith('/dev/sdb1 /old ext4 defaults 0 0\n');
  const set = (word: string) =>
    new TestMinion().returnOf(
      'mount.set_fstab',
      '/new',
      '/dev/sdb1',
      'ext4',
      `config=${path}`,
      'match_on=device',
      word,
    );
  expect([await set('not_change=True'), await set('not_change=False')]).toEqual(['present', 'change']);
  expect(readFileSync(path, 'utf8')).toBe('/dev/sdb1\t\t/new\text4\tdefaults\t0 0\n');
});

test.for([
  ['ext4', 'xfs', true],
  ['ext4', 'ext3', false],
  ['ext4', 'auto', false],
  ['iso9660', 'udf,iso9660', false],
  ['fuseblk', 'ntfs-3g', false],
] as const)('a device that holds %s is refused as %s: %s', ([active, fstype, isRefused]) => {
  const mount = { device: '/dev/sdb1', fstype: active } as Mount;
  expect(isOfOtherType(mount, { name: '/srv', device: '/dev/sdb1', fstype })).toBe(isRefused);
});
