import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isOfOtherType } from '../src/mount/devices.ts';
import type { Mount } from '../src/mount/mounts.ts';
import { type AptSource, editedBlock, formatBlocks, parseBlocks } from '../src/pkg/apt-sources.ts';
import { parseLocks } from '../src/pkg/dnf.ts';
import { TestMinion, temporaryFolder } from './support.ts';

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

test('hosts lists comments, and takes a name off its own line only', async () => {
  const path = fileWith('# top\n127.0.0.1 localhost # one\n127.0.0.1 web www # two\n');
  const minion = new TestMinion({ options: `hosts.file: ${path}` });
  expect(await minion.returnOf('hosts.list_hosts')).toEqual({
    'comment-0': ['# top'],
    '127.0.0.1': { aliases: ['localhost', 'web', 'www'], comment: 'two' },
  });
  await minion.job('hosts.rm_host', '127.0.0.1', 'www');
  expect(readFileSync(path, 'utf8')).toBe('# top\n127.0.0.1 localhost # one\n127.0.0.1\t\tweb\t\t# two\n');
});

test.for(['\n', '\r\n'])('an edit of a paragraph with the ending %j changes only its fields', (ending) => {
  const lines = ['# vendor', 'types: deb', 'URIs: http://a.test', 'X-Note: kept', 'Suites: s', 'Components: a', ' b'];
  const key = ['Signed-By: -----BEGIN PGP PUBLIC KEY BLOCK-----', ' .', '# note', ' AAAA'];
  const text = (...parts: string[]): string => parts.map((line) => line + ending).join('');
  const edited = parseBlocks('x.sources', text(...lines, ...key)).map((block) =>
    editedBlock('x.sources', block, { ...(block.sources[0] as AptSource), comps: ['a'], disabled: true }),
  );
  expect(formatBlocks('x.sources', edited)).toBe(text(...lines.slice(0, -1), ...key, 'Enabled: no'));
});

test.for([
  ['0:vim-9.0-1.el7.*\n!0:git-2.0-1.*', ['vim 9.0-1.el7']],
  ['vim-common-2:9.0-1.el9.*\n!git-0:2.0-1.*', ['vim-common 2:9.0-1.el9']],
  ['# added\nPackage name: vim\nevr = 2:9.1-1\n\nPackage name: git\nevr != 2.0-1\n', ['vim 2:9.1-1']],
] as const)('the holds in %j', ([listing, holds]) => {
  expect(parseLocks(listing).map(({ name, version }) => `${name} ${version}`)).toEqual(holds);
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

test('iptables.build_rule gives a whole command', async () => {
  const words = ['nat', 'OUTPUT', 'I', '2', 'True', 'proto=tcp', 'jump=ACCEPT'];
  expect(await new TestMinion().returnOf('iptables.build_rule', ...words)).toBe(
    'iptables --wait -t nat -I OUTPUT 2 -p tcp -j ACCEPT',
  );
});
