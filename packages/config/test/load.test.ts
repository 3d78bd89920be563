import { dict, repr } from '@muster/values';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { loadMasterConfig, loadMinionConfig, masterPaths } from '../src/index.ts';
import { folderWith } from './folder.ts';

afterEach(() => vi.unstubAllEnvs());

describe('finding files', () => {
  test('no file means defaults', () => {
    const config = loadMasterConfig(folderWith());
    expect(config).toMatchObject({
      ret_port: 4506,
      presence_events: true,
      user: undefined,
      warnings: [],
      refusals: [],
    });
    expect(masterPaths(config)).toEqual({
      keyDir: '/etc/salt/pki/master/muster',
      saltKey: '/etc/salt/pki/master/muster/salt_master.pem',
      store: '/var/lib/muster/master/store.sqlite',
      controlSocket: '/var/run/salt/master/muster/master.sock',
      userSocket: '/var/run/salt/master/muster-users/master.sock',
      eventSocket: '/var/run/salt/master/muster/events.ipc',
    });
  });

  test('the argument wins over the environment', () => {
    const folder = folderWith({ 'a/master': 'timeout: 1', 'b/master': 'timeout: 2', named: 'timeout: 3' });
    vi.stubEnv('SALT_CONFIG_DIR', `${folder}/b`);
    expect(loadMasterConfig().timeout).toBe(2);
    vi.stubEnv('SALT_MASTER_CONFIG', `${folder}/named`);
    expect([loadMasterConfig().timeout, loadMasterConfig(`${folder}/a`).timeout]).toEqual([3, 1]);
  });

  test('included files merge with each other, and replace keys of the main file', () => {
    const folder = folderWith({
      minion: 'id: m\na: {x: 1}\nb: 1\nl: [1]\ninclude: [extra/*, absent]',
      'minion.d/1.conf': 'a: {y: 1}\nb: 2\nl: [2]\nc: {p: 1}',
      'minion.d/2.conf': 'c: {q: 1}\nl: [3]\ninclude: inner.yml',
      'minion.d/.hidden.conf': 'c: {hidden: 1}',
      'minion.d/inner.yml': 'z: beside',
      'extra/1': 'b: 3\no: file',
    });
    const { opts, warnings } = loadMinionConfig(folder, dict({ o: 'override' }));
    expect(repr([...'abclzo'].map((key) => opts.get(key) ?? null))).toBe(
      "[{'y': 1}, 3, {'p': 1, 'q': 1}, [2, 3], 'beside', 'override']",
    );
    expect(warnings[0]).toBe(`${folder}/minion, line 5: absent matches no file`);
  });
});

describe('values', () => {
  test('paths go under root_dir, once', () => {
    const folder = folderWith({
      master: 'root_dir: @T\npki_dir: /keys\ncachedir: cache\nsock_dir: @T/run\nfile_roots: {base: [/srv, "@T/f*"]}',
      'formula/x': '',
    });
    expect(loadMasterConfig(folder)).toMatchObject({
      pki_dir: `${folder}/keys`,
      sock_dir: `${folder}/run`,
      data_dir: `${folder}/cache/muster`,
      pidfile: `${folder}/var/run/muster-master.pid`,
      file_roots: new Map([['base', ['/srv', `${folder}/formula`]]]),
    });
  });

  test.each<[string | Uint8Array, object]>([
    ['keep_jobs: 2', { keep_jobs_seconds: 7200 }],
    ['keep_jobs: 2\nkeep_jobs_seconds: 0', { keep_jobs_seconds: 0 }],
    ['ret_port: "4606"\nipv6: 1\nlog_level: WARN', { ret_port: 4606, ipv6: true, log_level: 'warning' }],
    ['timeout:\nautosign_file: ""', { timeout: 5, autosign_file: undefined }],
    [
      'nodegroups:\n- a: web*\n- 1: [b]',
      {
        nodegroups: new Map<string, unknown>([
          ['a', 'web*'],
          ['1', ['b']],
        ]),
      },
    ],
    [Buffer.from('\ufefftimeout: 9\r\n', 'utf16le'), { timeout: 9 }],
  ])('case %#', (master, expected) => expect(loadMasterConfig(folderWith({ master }))).toMatchObject(expected));

  test.each<[Record<string, string | Uint8Array>, string]>([
    [{ master: '\nret_port: 70000' }, 'master, line 2: ret_port must be a whole number from 1 to 65535, not 70000'],
    [{ master: 'timeout: 1', 'master.d/a.conf': '\n\ntimeout: soon' }, 'a.conf, line 3: timeout must be'],
    [{ master: 'auto_accept: "False"' }, 'line 1: auto_accept must be True or False'],
    [{ master: 'file_roots:\n  base:\n    - /a\n    - {}' }, 'line 4: file_roots.base.1 must be a path'],
    [{ master: 'ret_port: 4505' }, 'line 1: publish_port and ret_port must differ'],
    [{ master: 'a: 1\na: 2' }, "master, line 2, column 1: conflicting ID 'a'"],
    [{ master: '# note\ntimeout:5' }, 'master, line 2: expected lines of "key: value"'],
    [{ master: Buffer.from('a: 1\nb: \xe9', 'latin1') }, 'master, line 2: this is not UTF-8'],
    [{ master: 'include: other', other: 'include: master' }, 'other, line 1: include leads in a circle'],
    [{ 'master/file': '' }, 'Cannot read'],
  ])('fault %# is named', (files, message) => {
    const fault = { code: 'INVALID_CONFIG', message: expect.stringContaining(message) };
    expect(() => loadMasterConfig(folderWith(files))).toThrow(expect.objectContaining(fault));
  });
});

describe('keys that are not read', () => {
  test('each gets one warning that says why', () => {
    const folder = folderWith({ master: 'worker_threads: 3\nhgfs_remotes: []\nauto_acept: true\nmaster_port: 1' });
    expect(loadMasterConfig(folder, dict({ __cli: 'salt' })).warnings).toEqual([
      `${folder}/master, line 1: worker_threads is a Salt option that has no effect here`,
      `${folder}/master, line 3: auto_acept is not a known option; did you mean auto_accept?`,
      `${folder}/master, line 4: master_port has no effect on a master`,
    ]);
  });

  test("a minion's own keys share a line", () => {
    const { warnings } = loadMinionConfig(folderWith({ minion: 'id: m\nmysql.host: db\nmaster_figner: x' }));
    expect(warnings).toEqual([expect.stringMatching(/mysql.host \(.*line 2\), .*did you mean master_finger\?/)]);
  });
});
