import { readFileSync, statSync, symlinkSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { systemHost } from '@muster/host';
import { describe, expect, test } from 'vitest';
import { temporaryFolder } from '../../test/support.ts';
import { editKeys, keyFrom, parseKeyLine } from './authorized-keys.ts';
import { KeyFile } from './key-file.ts';
import { entriesFor, hostLabel } from './known-hosts.ts';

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
    KeyFile.of(user, '.ssh/keys').write(systemHost, ['one']);
    KeyFile.of(user, `${elsewhere}/keys/%u`).write(systemHost, ['one']);
    expect([modeOf(home, '.ssh'), modeOf(home, '.ssh/keys'), modeOf(elsewhere, 'keys')]).toEqual(['700', '600', '755']);
    symlinkSync('.ssh/keys', join(home, 'link'));
    KeyFile.of(user, '%h/link').write(systemHost, ['two']);
    expect(readFileSync(join(home, '.ssh/keys'), 'utf8')).toBe('two\n');
  });
});

test('known hosts are found by name and port, and marked lines are not', () => {
  const lines = ['a,Git ssh-rsa AAAA', '[git]:2222 ssh-rsa BBBB', '@revoked git ssh-rsa CCCC', 'gitlab ssh-rsa DDDD'];
  const keys = (port: number): string[] => entriesFor(hostLabel('git', port), lines).map(({ key }) => key);
  expect([keys(22), keys(2222)]).toEqual([['AAAA'], ['BBBB']]);
});
