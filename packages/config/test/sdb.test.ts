import { dict, dumpJson } from '@muster/values';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { loadMasterConfig, loadMinionConfig, maskedOptions } from '../src/index.ts';
import { folderWith } from './folder.ts';

const PROFILES = 'osenv: {driver: env}\nfiles: {driver: yaml, files: [@T/a.yaml, @T/b.yaml]}\n';
const FILES = { 'a.yaml': 'db: {user: ann, word: first, port: 7}', 'b.yaml': 'db: {word: second}' };
const masterWith = (text: string, files = {}) =>
  loadMasterConfig(folderWith({ master: PROFILES + text, ...FILES, ...files }));

afterEach(() => vi.unstubAllEnvs());

describe('a reference takes its value', () => {
  test.each([
    ['from the later file', 'second', {}],
    ['past an empty file', 'first', { 'b.yaml': '' }],
    ['past a file of comments', 'first', { 'b.yaml': '# Nothing yet.\r\n' }],
    ['from a file with a BOM and CRLF', 'third', { 'b.yaml': '\ufeffdb:\r\n  word: third\r\n' }],
    ['through another reference', 'ann', { 'b.yaml': 'db: {word: "sdb://files/db:user"}' }],
  ])('%s', (_, expected, files) => {
    expect(masterWith('sharedsecret: sdb://files/db:word', files)).toMatchObject({
      sharedsecret: expected,
      warnings: [],
    });
  });

  test('at any depth, and before the option is checked', () => {
    vi.stubEnv('MUSTER_PORT', '4600');
    const config = masterWith('ret_port: sdb://osenv/MUSTER_PORT\nrest_cherrypy: {port: "sdb://files/db:port"}');
    expect([config.ret_port, config.rest_cherrypy?.get('port')]).toEqual([4600, 7]);
  });
});

describe('a reference that fails has no value, not even the default', () => {
  test.each([
    ['sdb://osenv/MUSTER_UNSET', 'MUSTER_UNSET is not set', {}],
    ['sdb://osenv/MUSTER_EMPTY', 'MUSTER_EMPTY is empty', {}],
    ['sdb://osenv/toString', 'toString is not set', {}],
    ['sdb://osenv', 'must read sdb://PROFILE/KEY', {}],
    ['sdb://other/a', 'there is no profile other', {}],
    ['sdb://vault/a', 'the driver vault serves only a daemon', { 'master.d/v.conf': 'vault: {driver: vault}' }],
    ['sdb://gone/a', 'gone.yaml does not exist', { 'master.d/v.conf': 'gone: {driver: yaml, files: [@T/gone.yaml]}' }],
    ['sdb://files/db:pin', 'the key db:pin is not set', {}],
    ['sdb://files/a', 'leads back to itself', { 'b.yaml': 'a: sdb://files/a' }],
    ['sdb://files/db:word', 'b.yaml, line', { 'b.yaml': 'word: private\nb: ]' }],
  ])('%s: %s', (reference, reason, files) => {
    vi.stubEnv('MUSTER_EMPTY', '');
    const config = masterWith(`store: ${reference}`, files);
    expect(config.unresolved).toMatchObject([{ key: 'store', message: expect.stringContaining(reason) }]);
    expect(() => config.store).toThrow('master, line 3: store: ');
    expect(config.unresolved[0]?.message).not.toContain('private');
    expect(config.opts.has('store')).toBe(false);
  });

  test('and one that others are worked out from fails the whole file', () => {
    const folder = folderWith({ minion: `${PROFILES}root_dir: sdb://osenv/MUSTER_UNSET` });
    expect(() => loadMinionConfig(folder, dict({ id: 'm' }))).toThrow('line 3: root_dir');
  });
});

test('a value from a reference shows neither in an error nor among the masked options', () => {
  expect(() => masterWith('ret_port: sdb://files/db:word')).toThrow(/line 3: ret_port must be(?!.*second)/);
  const shown = dumpJson(maskedOptions(masterWith('site: [north, "sdb://files/db:word"]').opts));
  expect(shown).toContain('"site": ["north", "**********"]');
});

test.each(['postgresql://me:two words@db/muster', 'postgresql://db/muster?password=two words&sslmode=require'])(
  'the password in %s is masked whole',
  (url) => {
    expect(dumpJson(maskedOptions(masterWith(`store: ${url}`).opts))).not.toMatch(/two|words/);
  },
);
