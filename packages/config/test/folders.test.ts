import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFolders } from '../src/index.ts';
import { folderWith } from './folder.ts';

test('creates each missing folder with the mode, and accepts one that exists', () => {
  const root = folderWith({});
  createFolders(join(root, 'a/b'), 0o700);
  createFolders(join(root, 'a/b'));
  expect(['a', 'a/b'].map((name) => statSync(join(root, name)).mode & 0o777)).toEqual([0o700, 0o700]);
});

test('fails where a folder cannot be made', () => {
  const file = join(folderWith({}), 'file');
  writeFileSync(file, '');
  expect(() => createFolders(file)).toThrow('EEXIST');
  expect(() => createFolders(join(file, 'a/b'))).toThrow('ENOTDIR');
  expect(() => createFolders('/proc/none/x')).toThrow("mkdir '/proc/none'");
});
