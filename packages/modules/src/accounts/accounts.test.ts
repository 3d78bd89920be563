import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { cryptPassword, hashKeeping } from '@muster/host';
import { describe, expect, test } from 'vitest';
import { TestMinion, temporaryFolder } from '../../test/support.ts';
import { editKeys, keyFrom, parseKeyLine } from '../ssh/authorized-keys.ts';
import { KeyFile } from '../ssh/key-file.ts';
import { entriesFor, hostLabel } from '../ssh/known-hosts.ts';

describe('password hashes', () => {
  // Recorded from the system's crypt(3).
  test.each([
    [
      'Hello world!',
      'sha256',
      'rounds=1400$sixteen.lettersx',
      '$5$rounds=1400$sixteen.lettersx$Z.T2vT5COsSxtNk.i4LXj6Wa/aP4A9Eh/h9t0/K0s/A',
    ],
    [
      'long '.repeat(30),
      'sha512',
      'saltstring',
      '$6$saltstring$b8lIXUSDooM.pd0d.jL8jmryRQ2o7iwOpnGCQP8jKI50TkLQEYBkK.Q.TaJrqpLKchCdnFyuGIWl9z3UOLYqq.',
    ],
    [
      '',
      'sha512',
      'abc',
      '$6$abc$mJP3a6FyA8uCnzRtlnNypPwjnvpi5TP9qOrInzrfDmwxUQG38PkpCPdqfTb8JQfAngapMxeim4AZ..hSdRRzD.',
    ],
  ] as const)('%j with %s and %s', (password, algorithm, salt, hash) => {
    expect(cryptPassword(password, algorithm, salt)).toBe(hash);
    expect(hashKeeping(password, hash)).toBe(hash);
    expect(hashKeeping('another', hash)).not.toContain(salt);
  });
});

test('accounts are read from another root', async () => {
  const root = temporaryFolder();
  mkdirSync(join(root, 'etc'));
  writeFileSync(join(root, 'etc/passwd'), 'alice:x:1000:100:Alice,12,,,a,b:/home/alice:/bin/sh\n+::::::\n');
  writeFileSync(join(root, 'etc/group'), 'users:x:100:\nadm:x:4:bob,alice\n');
  writeFileSync(join(root, 'etc/shadow'), 'alice:!:19000:0:90::::\n');
  const minion = new TestMinion();
  const ask = (...words: [string, ...string[]]): Promise<unknown> => minion.returnOf(...words, `root=${root}`);
  expect(await ask('user.info', 'alice')).toMatchObject({ groups: ['adm', 'users'], roomnumber: '12', other: 'a,b' });
  expect(await ask('user.info', 'root')).toEqual({});
  expect(await ask('user.list_users')).toEqual(['alice']);
  expect(await ask('group.info', 'adm')).toEqual({ name: 'adm', passwd: 'x', gid: 4, members: ['bob', 'alice'] });
  expect(await ask('shadow.info', 'alice')).toMatchObject({ passwd: '!', lstchg: 19000, max: 90, expire: -1 });
});

describe('authorized keys', () => {
  const details = { enc: 'rsa', comment: '', options: undefined };

  test.each([
    ['ssh-rsa AAAA', [], ''],
    ['  no-pty,from="a,b"\tssh-rsa AAAA two words\r', ['no-pty', 'from="a,b"'], 'two words'],
    [String.raw`command="echo \" ssh-rsa BBBB" ssh-rsa AAAA`, [String.raw`command="echo \" ssh-rsa BBBB"`], ''],
    ['ssh-rsa AAAA ssh-rsa BBBB', [], 'ssh-rsa BBBB'],
    ['ssh-rsa AAAA a\u2028b', [], 'a\u2028b'],
  ])('%j is the key AAAA', (line, options, comment) => {
    expect(parseKeyLine(line)).toEqual({ options, enc: 'ssh-rsa', key: 'AAAA', comment });
  });

  test.each([
    { comment: 'a\nssh-rsa BBBB' },
    { options: ['ssh-rsa BBBB'] },
    { options: ['command="open'] },
    { enc: 'x' },
  ])('%j is refused', (wrong) => {
    expect(() => keyFrom('AAAA', { ...details, ...wrong })).toThrow(/one line|type of SSH key/);
  });

  test('an edit keeps places and other lines, and drops a second line for a key', () => {
    const lines = ['# ssh-rsa CCCC', 'ssh-rsa AAAA', 'ssh-rsa BBBB', 'ssh-rsa AAAA again', 'caf\xe9'];
    const wanted = [keyFrom('no-pty ssh-rsa AAAA', details), keyFrom('CCCC new', details)];
    const edit = editKeys(lines, wanted, (key) => key === 'BBBB');
    expect(edit.lines).toEqual(['# ssh-rsa CCCC', 'no-pty ssh-rsa AAAA', 'caf\xe9', 'ssh-rsa CCCC new']);
    expect(Object.fromEntries(edit.outcomes)).toEqual({ AAAA: 'Updated', BBBB: 'Removed', CCCC: 'New' });
    expect(editKeys(edit.lines, wanted).outcomes.size).toBe(0);
  });

  test('the file is private in a home, is written through a link, and leaves a shared folder open', () => {
    const [home, elsewhere] = [temporaryFolder(), temporaryFolder()];
    const user = { ...userInfo(), name: 'alice', home, shell: '' };
    const modeOf = (...parts: string[]): string => (statSync(join(...parts)).mode & 0o777).toString(8);
    KeyFile.of(user, '.ssh/keys').write(['one']);
    KeyFile.of(user, `${elsewhere}/keys/%u`).write(['one']);
    expect([modeOf(home, '.ssh'), modeOf(home, '.ssh/keys'), modeOf(elsewhere, 'keys')]).toEqual(['700', '600', '755']);
    symlinkSync('.ssh/keys', join(home, 'link'));
    KeyFile.of(user, '%h/link').write(['two']);
    expect(readFileSync(join(home, '.ssh/keys'), 'utf8')).toBe('two\n');
  });
});

test('known hosts are found by name and port, and marked lines are not', () => {
  const lines = ['a,Git ssh-rsa AAAA', '[git]:2222 ssh-rsa BBBB', '@revoked git ssh-rsa CCCC', 'gitlab ssh-rsa DDDD'];
  const keys = (port: number): string[] => entriesFor(hostLabel('git', port), lines).map(({ key }) => key);
  expect([keys(22), keys(2222)]).toEqual([['AAAA'], ['BBBB']]);
});
