import { existsSync, readFileSync } from 'node:fs';
import { deepCopy, dict } from '@muster/values';
import { expect, test, vi } from 'vitest';
import * as hostName from '../src/host-name.ts';
import {
  isMasterless,
  loadMinionConfig,
  masterAddresses,
  minionConfigFromOpts,
  readGrainsFile,
  rememberMinionId,
} from '../src/index.ts';
import { folderWith } from './folder.ts';

vi.spyOn(hostName, 'hostIdentity').mockReturnValue('Host.Example.org');

function minionWith(text: string, files: Record<string, string> = {}) {
  return loadMinionConfig(folderWith({ minion: `root_dir: @T\n${text}`, ...files }));
}

test.each<[string, Record<string, string>, string]>([
  ['id: 42', {}, '42'],
  ['id: Web\nappend_domain: lan\nminion_id_lowercase: true', { minion_id: 'other' }, 'Web.lan'],
  ['id: web.lan\nappend_domain: lan', {}, 'web.lan'],
  ['', { minion_id: '\ufeffnoted\r\n' }, 'noted'],
  ['', { 'etc/salt/minion_id': 'rooted' }, 'rooted'],
  ['minion_id_caching: false', { minion_id: 'noted' }, 'Host.Example.org'],
  ['minion_id_lowercase: true', {}, 'host.example.org'],
  ['minion_id_remove_domain: true', {}, 'Host'],
  ['minion_id_remove_domain: org', {}, 'Host.Example'],
])('the id under %j with %j', (text, files, id) => expect(minionWith(text, files).id).toBe(id));

test('an id from the host name is remembered on request, in a file of our own', () => {
  const config = minionWith('');
  const file = `${config.pki_dir}/muster/minion_id`;
  expect(existsSync(file)).toBe(false);
  rememberMinionId(config);
  expect(readFileSync(file, 'utf8')).toBe('Host.Example.org\n');
  expect(existsSync(`${config.config_dir}/minion_id`)).toBe(false);
  expect(loadMinionConfig(config.config_dir, dict({ minion_id_lowercase: true })).id).toBe('Host.Example.org');
});

test('masters may carry ports', () => {
  expect(masterAddresses(minionWith('master_port: 9\nmaster: [a, "b:1", "[::1]:2", "[::1]", "fe80::3"]'))).toEqual([
    { host: 'a', port: 9 },
    { host: 'b', port: 1 },
    { host: '::1', port: 2 },
    { host: '::1', port: 9 },
    { host: 'fe80::3', port: 9 },
  ]);
});

test.each([
  ['id: ../x', 'id must be a name without slashes'],
  ['master: tcp://a:1', 'master must be a host'],
  ['master: [a, "b:99999"]', 'master.1 must be a host'],
  ['grains: [a]', 'grains must be a dictionary'],
])('%s is refused', (text, message) => expect(() => minionWith(text)).toThrow(`line 2: ${message}`));

test.each([
  ['', false],
  ['file_client: local', true],
  ['file_client: local\nuse_master_when_local: true', false],
  ['master_type: disable', true],
])('masterless under %j', (text, expected) => expect(isMasterless(minionWith(text))).toBe(expected));

test('opts alone give the same configuration', () => {
  const config = minionWith('id: m\nuser: salt\nmaster: a\nappend_domain: lan\ngrains: {role: web}');
  expect(config.opts.get('master')).toBe('a');
  expect(minionConfigFromOpts(deepCopy(config.opts))).toEqual(config);
});

test('the grains file may be absent, and a fault in it names its line', () => {
  expect(readGrainsFile(minionWith(''))).toEqual(dict());
  expect(readGrainsFile(minionWith('', { grains: 'rack: 12' }))).toEqual(dict({ rack: 12 }));
  expect(() => readGrainsFile(minionWith('', { grains: 'a: 1\n\tb: 2' }))).toThrow('grains, line 2');
});
