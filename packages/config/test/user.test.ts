import { execFileSync } from 'node:child_process';
import { linkSync, statSync, symlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { becomeUser } from '../src/index.ts';
import { folderWith } from './folder.ts';

const isRoot = process.getuid?.() === 0;

test('no user, or the present one, changes nothing', () => {
  const { username, uid } = userInfo();
  becomeUser(undefined, []);
  becomeUser(username, []);
  expect(process.getuid?.()).toBe(uid);
});

test('an unknown user is named', () => {
  expect(() => becomeUser('no-such-account', [])).toThrow('no-such-account: there is no such user');
});

test.skipIf(isRoot)('only root can change user', () => expect(() => becomeUser('root', [])).toThrow('only root'));

test.runIf(isRoot)('root hands over our files, but nothing that links lead to', () => {
  const folder = folderWith({ 'ours/inner/key': '', 'theirs/soft': '', 'theirs/hard': '' });
  symlinkSync(`${folder}/theirs`, `${folder}/ours/link`);
  linkSync(`${folder}/theirs/hard`, `${folder}/ours/hard`);
  const script = `
    import { becomeUser } from ${JSON.stringify(new URL('../src/user.ts', import.meta.url))};
    becomeUser('nobody', ${JSON.stringify([`${folder}/ours`, `${folder}/new/ours`])});
    console.log(JSON.stringify([process.getuid(), process.getgroups().includes(0), process.env.USER]));`;
  const output = execFileSync(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  const [uid, ...rest] = JSON.parse(output.toString());
  expect([uid > 0, ...rest]).toEqual([true, false, 'nobody']);
  const paths = ['ours', 'ours/inner/key', 'new/ours', 'new', 'theirs', 'theirs/soft', 'theirs/hard'];
  expect(paths.map((path) => statSync(`${folder}/${path}`).uid)).toEqual([uid, uid, uid, 0, 0, 0, 0]);
});
