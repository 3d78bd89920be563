import { readFileSync } from 'node:fs';
import { dict } from '@muster/values';
import { describe, expect, test } from 'vitest';
import {
  HARMLESS,
  loadMasterConfig,
  loadMinionConfig,
  MASTER_OPTIONS,
  MINION_OPTIONS,
  namesIn,
  refusedKeys,
  VERDICTS,
} from '../src/index.ts';
import { folderWith } from './folder.ts';

function refusalsFor(role: string, text: string): string[] {
  const load = role === 'master' ? loadMasterConfig : loadMinionConfig;
  return load(folderWith({ [role]: text }), dict({ id: 'm' })).refusals;
}

describe('a setting that cannot be obeyed is refused by its line', () => {
  test.each([
    ['master', 'client_acl_blacklist: {users: [bob]}', 'client_acl_blacklist: {users: []}'],
    ['master', 'client_acl: {bob: [test.*]}', 'client_acl: {}'],
    ['master', 'transport: tcp', 'transport: zeromq'],
    ['master', 'job_cache: no', 'job_cache: yes'],
    ['master', 'job_cache: 0', 'job_cache: 1'],
    ['master', 'job_cache: "False"', 'job_cache:'],
    ['master', 'minion_data_cache: False', 'minion_data_cache: True'],
    ['master', 'master_job_cache: mysql', 'master_job_cache: local_cache'],
    ['master', 'master_tops: {reclass: }', 'master_tops: {ext_nodes: classify}'],
    ['minion', 'extension_modules: /srv/extmods', 'extension_modules: /var/cache/salt/minion/extmods'],
    ['master', 'master_sign_pubkey: True\nsalt_minions: True', 'master_sign_pubkey: True'],
    ['master', 'fileserver_backend: [roots, s3fs]', 'fileserver_backend: [roots, git]'],
    ['master', 'ext_pillar: [consul: path]', 'ext_pillar: [cmd_json: cat /a]'],
    ['master', 'decrypt_pillar: [db: pass]', 'decrypt_pillar: [db: nacl]'],
    ['master', 'external_auth: {yubico: {}}', 'external_auth: {pam: {}}'],
    ['master', 'rest_cherrypy: {log_access_file: /a}', 'rest_cherrypy: {thread_pool: 5}'],
    ['master', 'rest_tornado: {port: 1}\nrest_cherrypy: {port: 2}', 'rest_tornado: {port: 1}'],
    ['master', 'log_file: udp://127.0.0.1:514', 'log_file: /a'],
    ['minion', 'sudo_user: deploy', 'sudo_user: ""'],
    ['minion', 'verify_master_pubkey_sign: true', 'verify_master_pubkey_sign: false'],
    ['minion', 'use_superseded: [file.copy]', 'use_superseded: [module.run]'],
    ['minion', 'gitfs_passphrase: a\nfile_client: local', 'gitfs_passphrase: a'],
    ['minion', 'beacons: {wtmp: []}', 'beacons: {wtmp: [enabled: False], mine: [beacon_module: load]}'],
    ['minion', 'schedule: {a: {function: b, returner: mysql}}', 'schedule: {a: {function: b, dry_run: False}}'],
    ['minion', 'schedule: {skip_function: a}', 'job_cache: False'],
  ])('on a %s: %j', (role, refused, accepted) => {
    expect(refusalsFor(role, `\n${refused}`)).toEqual([expect.stringMatching(/, line 2: .* is not supported/)]);
    expect(refusalsFor(role, accepted)).toEqual([]);
  });

  test.each(['backup_mode: master', 'file_client: pillar', 'global_state_conditions: [G@a:b]'])('%s', (text) => {
    expect(() => refusalsFor('minion', text)).toThrow(`line 1: ${text.split(':')[0]} must be`);
  });
});

test('no key is sorted twice, and none is a pattern', () => {
  const forBoth = [...HARMLESS.filter(({ role }) => !role), ...refusedKeys()].flatMap(({ keys }) => namesIn(keys));
  const keys = [...forBoth, ...Object.keys({ ...MASTER_OPTIONS, ...MINION_OPTIONS })];
  // A master obeys these two, and a minion refuses them.
  const byRole = ['master_tops', 'extension_modules'];
  expect(keys.filter((key, index) => keys.indexOf(key) !== index || !/^[\w.]+$/.test(key))).toEqual(byRole);
  for (const key of byRole)
    expect([VERDICTS.master().get(key).kind, VERDICTS.minion().get(key).kind]).toEqual(['obeyed', 'refused']);
});

test('the manual names every option and every refused key', () => {
  const pages = ['reference/configuration.md', 'reference/salt-options.md'];
  const manual = pages.map((page) => readFileSync(new URL(`../../../docs/${page}`, import.meta.url), 'utf8')).join();
  const refused = refusedKeys().flatMap(({ keys }) => namesIn(keys));
  const keys = [...Object.keys({ ...MASTER_OPTIONS, ...MINION_OPTIONS }), ...refused];
  expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});
