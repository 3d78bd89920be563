import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TestMinion, temporaryFolder } from '../../test/support.ts';

function fileWith(latin1: string): string {
  const path = join(temporaryFolder(), 'file');
  writeFileSync(path, latin1, 'latin1');
  return path;
}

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
