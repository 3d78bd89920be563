import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cryptPassword, hashKeeping } from '@muster/host';
import { describe, expect, test } from 'vitest';
import { TestMinion, temporaryFolder } from '../../test/support.ts';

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
