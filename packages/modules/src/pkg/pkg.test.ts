import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bindArguments, dict, type Plain, str } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { TestMinion, temporaryFolder } from '../../test/support.ts';
import { keyserverUrl } from './apt-keys.ts';
import {
  type AptSource,
  blockFor,
  checkedSource,
  editedBlock,
  formatBlocks,
  formatLine,
  isEquivalent,
  isSameRepository,
  parseBlocks,
  parseLine,
} from './apt-sources.ts';
import { parseSelections, selectionOf } from './debconf.ts';
import { parseLocks } from './dnf.ts';
import { DnfRepositories } from './dnf-repositories.ts';
import { parseVerification } from './manager.ts';
import { keyring, readPublicKeys } from './openpgp.ts';
import { repositorySettings } from './repositories.ts';
import { compareDebian, compareRpm, versionMatcher } from './versions.ts';

describe('versions', () => {
  test.each([
    [
      'Debian',
      compareDebian,
      '1.0~~ 1.0~rc1 1.0 1.0-1~bpo 1.0-1 1.0-1+b1 1.0a 1.0+git 1.0.1 1.9 1.10 99999999999999999999 1:0.1',
    ],
    ['RPM', compareRpm, '1.a-1 1.0~rc1-1 1.0-1 1.0-2.el9 1.0-10 1.0^git-1 1.0a-1 1.0.1-1 1.9-1 1.10-1 1:0.1-1'],
  ])('%s orders them', (_, compare, rising) => {
    const versions = rising.split(' ');
    const signs = versions.map((a) => versions.map((b) => compare(a, b)));
    expect(signs).toEqual(versions.map((_, a) => versions.map((_, b) => Math.sign(a - b))));
  });

  test('spellings of one version are equal', () => {
    expect([compareDebian('0:1.01-0', '1.1'), compareRpm('1_0-1', '1.0-1'), compareRpm('1.0', '1.0-7')]).toEqual([
      0, 0, 0,
    ]);
  });

  test.each([
    ['1.2-1', '3:1.2-1', {}, true],
    ['1.2-1', '3:1.2-1', { ignoreEpoch: false }, false],
    ['2:1.2-1', '3:1.2-1', {}, false],
    ['1.2', '1.2-1', {}, false],
    ['1.*', '1.10-1', {}, true],
    ['!=1.*', '1.10-1', {}, false],
    ['>=1.2, <2', '1.10', {}, true],
    ['>=1.2, <2', '2', {}, false],
    ['1.2', '1.3', { allowUpdates: true }, true],
    ['1.2', '1.1', { allowUpdates: true }, false],
  ])('%s against %s with %j is %s', (wanted, version, options, expected) => {
    expect(versionMatcher(wanted, compareDebian, options)(version)).toBe(expected);
  });

  test('a malformed condition is refused', () => {
    expect(() => versionMatcher('=>1', compareDebian)).toThrow('not a valid version');
  });
});

describe("apt's sources", () => {
  const source = (line: string): AptSource => parseLine(line) as AptSource;

  test.each([
    'deb [arch=amd64,i386 signed-by=/k.gpg] https://example.org/debian stable main contrib # why',
    '# deb-src file:/srv/repo ./',
    'deb cdrom:[Debian 12 DVD]/ bookworm main',
  ])('%s is read and written back', (line) => {
    expect(formatLine(checkedSource(source(line)))).toBe(line);
  });

  test.each(['deb http://a stable', 'deb http://a ./ main'])('%s would stop apt, and is refused', (line) => {
    expect(() => checkedSource(source(line))).toThrow('not a valid line');
  });

  test.each([
    ['deb [b=2 a=1] http://a s y x', true, true],
    ['deb [a=1 b=2] http://a/ s x y', true, false],
    ['deb http://a s x', true, false],
    ['deb http://a s z', false, false],
    ['deb-src [a=1 b=2] http://a s x y', false, false],
  ])('%s: same repository %s, equivalent %s', (line, same, equivalent) => {
    const pair = [source('deb [a=1 b=2] http://a s x y'), source(line)] as const;
    expect([isSameRepository(...pair), isEquivalent(...pair)]).toEqual([same, equivalent]);
  });

  test('paragraphs stand for lines, and keep their text', () => {
    const text =
      '# note\nTypes: deb\nURIs: http://a\nSuites: s s-updates\nComponents: main\nSigned-By: /k.gpg\n\n# end\n';
    const blocks = parseBlocks('a.sources', text);
    expect(blocks.flatMap(({ sources }) => sources.map(formatLine))).toEqual([
      'deb [signed-by=/k.gpg] http://a s main',
      'deb [signed-by=/k.gpg] http://a s-updates main',
    ]);
    expect(formatBlocks('a.sources', blocks)).toBe(text);
    const entry = source('# deb [arch=amd64,i386] http://a s main');
    expect(parseBlocks('a.sources', blockFor('a.sources', entry).text)[0]?.sources).toEqual([entry]);
  });
});

describe("dnf's repositories", () => {
  function settings(given: Record<string, Plain>) {
    const kwargs = new Map([...dict(given)].map(([key, value]) => [str(key), value]));
    return {
      ...bindArguments({ params: repositorySettings(), keywords: true }, { args: [], kwargs }),
      saltenv: 'base',
    };
  }

  test('an edit touches only its own lines, and shows no password', async () => {
    const folder = temporaryFolder();
    const path = join(folder, 'os.repo');
    writeFileSync(
      path,
      '# top\n[base]\nmirrorlist = http://m\ngpgcheck=yes\ngpgkey=file:///a\n  file:///b\n\n[extra]\nbaseurl=http://e\n',
    );
    const repositories = new DnfRepositories(folder);
    const wanted = settings({
      baseurl: 'http://b',
      gpgcheck: true,
      gpgkey: ['file:///a', 'file:///b'],
      password: 'secret',
    });
    const edit = await repositories.planSetting('base', wanted);
    expect(edit?.changes).toEqual({
      baseurl: { old: null, new: 'http://b' },
      mirrorlist: { old: 'http://m', new: null },
      password: { old: null, new: '(password hidden)' },
    });
    await edit?.apply(new TestMinion());
    const base = '# top\n[base]\ngpgcheck=yes\ngpgkey=file:///a\n  file:///b\nbaseurl=http://b\npassword=secret\n\n';
    expect(readFileSync(path, 'utf8')).toBe(`${base}[extra]\nbaseurl=http://e\n`);
    expect(await repositories.planSetting('base', wanted)).toBeUndefined();
    await repositories.planRemoval('extra')?.apply(new TestMinion());
    expect(readFileSync(path, 'utf8')).toBe(base);
    await repositories.planRemoval('base')?.apply(new TestMinion());
    expect(readdirSync(folder)).toEqual([]);
  });

  test.each([
    ['../up', { baseurl: 'http://b' }, 'not a valid id'],
    ['bare', { humanname: 'Bare' }, 'needs baseurl'],
  ])('%s is refused', async (name, given, reason) => {
    await expect(new DnfRepositories(temporaryFolder()).planSetting(name, settings(given))).rejects.toThrow(reason);
  });
});

describe('signing keys', () => {
  const armoured = `-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEay5EZBYJKwYBBAHaRw8BAQdAJTBpmMWKUZ/cIuJVQpuYCovTKW8Iztu++udN
T4b0nQ+0E3ZlbmRvckBleGFtcGxlLnRlc3SIkAQTFggAOBYhBMzfXQRW1RLR/WFV
oWLA5G0EHhFnBQJrLkRkAhsDBQsJCAcCBhUKCQgLAgQWAgMBAh4BAheAAAoJEGLA
5G0EHhFn7HEBAONFhS5o9OLLVAvD13r3IZcBLPrKZIMmbTe0It0UwbkuAP9stvh5
3RUSA4/vMGX4Pd6Ml9czFBc0aafm+C+kKrAtDg==
=4kLC
-----END PGP PUBLIC KEY BLOCK-----
`;

  test('an armoured key has the fingerprint that GnuPG gave it, and is written back the same', () => {
    const keys = readPublicKeys(Buffer.from(armoured));
    expect(keys.map(({ fingerprint }) => fingerprint)).toEqual(['CCDF5D0456D512D1FD6155A162C0E46D041E1167']);
    expect(keyring(keys, true).toString()).toBe(armoured);
    expect(readPublicKeys(keyring([...keys, ...keys], false))).toEqual([...keys, ...keys]);
  });

  test('a web page and half a key hold no keys', () => {
    const binary = keyring(readPublicKeys(Buffer.from(armoured)), false);
    expect([Buffer.from('<html>'), binary.subarray(0, -3)].map(readPublicKeys)).toEqual([[], []]);
  });

  test.each([
    ['keys.example.org', 'http://keys.example.org:11371'],
    ['hkp://keys.example.org:80', 'http://keys.example.org:80'],
    ['hkps://keys.example.org', 'https://keys.example.org'],
  ])('the key server %s is at %s', (server, origin) => {
    expect(keyserverUrl(server, 'AB')).toBe(`${origin}/pks/lookup?op=get&options=mr&search=0xAB`);
  });
});

test('selections are read with comments and continued lines, and an answer cannot add a line', () => {
  expect(parseSelections('# note\np p/q multiselect a, \\\n  b\np p/empty string\n').map(({ value }) => value)).toEqual(
    ['a,  b', ''],
  );
  expect(() => selectionOf('p', 'p/q', 'string', 'a\nother other/q string b')).toThrow('one line');
});

test('a new modification time alone is not an alteration', () => {
  expect(parseVerification('.......T.    /a\nS.5....T.  c /b\nmissing     /c\n??5??????   /d\n')).toEqual([
    { path: '/b', isConfig: true },
    { path: '/c', isConfig: false },
    { path: '/d', isConfig: false },
  ]);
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
