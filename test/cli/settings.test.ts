import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Fleet, freePort, startFleet, waitFor } from '../support/fleet.ts';
import { hasGpg, newKeyring } from '../support/gpg.ts';

const SECRET = 'correct horse battery';
const endings = [];
const fleet = new Fleet();
let encrypt: (text: string) => string;
let minions = 0;

/** Runs `salt-call` for a new minion with these settings, and gives what it printed. */
async function call(settings, words, env = {}) {
  const name = `m${minions++}`;
  const folder = fleet.configureMinion(name, settings);
  const { code, stdout, stderr } = await fleet.launch('salt-call', ['-c', folder, '--out=json', ...words], { env })
    .done;
  return { name, code, stderr, value: stdout && JSON.parse(stdout).local };
}

const resultsOf = (states) => Object.fromEntries(Object.values(states).map((state) => [state.__id__, state.result]));
const read = (...parts) => readFileSync(fleet.path(...parts), 'utf8');

beforeAll(async () => {
  encrypt = hasGpg ? newKeyring(fleet.path('etc/gpgkeys'), (end) => endings.push(end)) : String;
  fleet.write('secrets.yaml', 'api: {password: from-sdb-1}\nregion: from-sdb-2\n');
  fleet.write('pillar/top.sls', "base:\n  '*': [own]\n");
  fleet.write('pillar/own.sls', '');
  await fleet.configure({
    file_roots: { base: [fleet.path('salt')], prod: [fleet.path('prod')] },
    decrypt_pillar: ['db|password', { vault: 'gpg' }, 'absent'],
    decrypt_pillar_delimiter: '|',
    pillar_opts: true,
    files: { driver: 'yaml', files: [fleet.path('secrets.yaml')] },
    sharedsecret: 'sdb://files/api:password',
    site: { name: 'north', region: 'sdb://files/region', db_password: 'hidden-1' },
    'auth.ldap.bindpw': 'hidden-2',
    gitfs_password: 'hidden-3',
    gitfs_remotes: ['https://hidden-4@127.0.0.1/a.git', { 'https://127.0.0.1/b.git': [{ password: 'hidden-5' }] }],
    'mysql.pass': 'hidden-6',
  });
  await fleet.startMaster();
});
afterAll(async () => {
  for (const end of endings) end();
  await fleet.close();
});

describe('environment', () => {
  test.for([
    [{ environment: 'prod' }, 'prod'],
    [{ environment: 'prod', saltenv: 'base' }, 'base'],
  ])('%j applies %s', async ([settings, applied]) => {
    fleet.write('salt/which.sls', 'base: test.nop');
    fleet.write('prod/which.sls', 'prod: test.nop');
    expect(resultsOf((await call(settings, ['state.apply', 'which'])).value)).toEqual({ [applied]: true });
  });
});

describe('global_state_conditions', () => {
  const run = async (conditions) => {
    const mark = fleet.path(`mark-${minions}`);
    fleet.write(
      'salt/guarded.sls',
      `changes: test.succeed_with_changes
command: {cmd.run: [name: touch ${mark}, watch: [changes], listen: [changes]]}
recovery: {test.fail_without_changes: [onfail: [command]]}`,
    );
    const settings = { grains: { role: 'web' }, global_state_conditions: conditions };
    const { value } = await call(settings, ['state.apply', 'guarded']);
    return { ...resultsOf(value), ran: existsSync(mark) };
  };

  test.for([
    [{ '*': ['G@role:db'] }, { changes: null, command: null, ran: false }],
    [{ cmd: 'not G@role:web' }, { changes: true, command: null, listener_command: null, recovery: true, ran: false }],
    [
      { 'cmd.run': ['G@role:db'], cmd: ['G@role:web'] },
      { command: true, ran: true },
    ],
    [{ 'cmd.script': ['G@role:db'] }, { command: true, ran: true }],
    [{ cmd: ['not ( G@role:db'] }, { command: false, ran: false }],
  ])('%j', async ([conditions, expected]) => {
    expect(await run(conditions)).toMatchObject(expected);
  });
});

test('backup_mode keeps what a file held', async () => {
  fleet.write('kept/motd', 'old\n');
  const words = ['state.single', 'file.managed', fleet.path('kept/motd'), 'contents=new'];
  const { name } = await call({ backup_mode: 'minion' }, words);
  const folder = fleet.path(name, 'var/cache/salt/minion/file_backup', fleet.path('kept'));
  expect(readdirSync(folder).map((copy) => readFileSync(`${folder}/${copy}`, 'utf8'))).toEqual(['old\n']);
  expect(read('kept/motd')).toBe('new\n');
});

describe.skipIf(!hasGpg)('decrypt_pillar', () => {
  const writing = ['state.single', 'file.managed', fleet.path('password'), 'contents_pillar=db:password'];

  test('decrypts the keys that it names, and hides their values in results', async () => {
    const message = encrypt(SECRET);
    fleet.write(
      'pillar/own.sls',
      JSON.stringify({ db: { password: message }, vault: [{ a: message }], other: message }),
    );
    fleet.write('password', 'old\n');
    const { value } = await call({}, writing);
    expect(read('password')).toBe(`${SECRET}\n`);
    expect(JSON.stringify(value)).not.toContain(SECRET);
    expect((await call({}, ['pillar.item', 'vault', 'other'])).value).toEqual({
      vault: [{ a: SECRET }],
      other: message,
    });
  });

  test.for([
    ['damaged', (message) => message.replace(/\n\n.{8}/, '\n\nAAAAAAAA')],
    ['cut short', (message) => message.slice(0, 80)],
  ])('a message that is %s is a pillar error, and never a value', async ([, spoil]) => {
    fleet.write('pillar/own.sls', JSON.stringify({ db: { password: spoil(encrypt(SECRET)) } }));
    fleet.write('password', 'old\n');
    expect((await call({}, writing)).value.join()).toMatch(/pillar has errors.*db\|password/);
    expect((await call({}, ['pillar.get', 'db'])).value).toEqual({});
    expect(read('password')).toBe('old\n');
    fleet.write('pillar/own.sls', '');
  });

  test("never takes encrypted text in pillar= for the value on a minion that lacks the master's keys", async () => {
    const inline = (password) => [...writing, `pillar=${JSON.stringify({ db: { password } })}`];
    await call({}, inline('plain'));
    expect((await call({}, inline(encrypt('inline')))).stderr).toContain('pillar= cannot be used');
    expect(read('password')).toBe('plain\n');
  });

  test('covers pillar= without a master', async () => {
    const settings = { file_client: 'local', decrypt_pillar: ['db:password'], gpg_keydir: fleet.path('etc/gpgkeys') };
    await call(settings, [...writing, `pillar=${JSON.stringify({ db: { password: encrypt('inline') } })}`]);
    expect(read('password')).toBe('inline\n');
  });
});

test("pillar_opts gives minions the master's options, and none of its secrets", async () => {
  const { value } = await call({}, ['pillar.get', 'master']);
  expect(value).toMatchObject({ ret_port: fleet.ports.ret_port, site: { name: 'north' } });
  expect(JSON.stringify(value)).not.toMatch(/hidden-|from-sdb|sdb:\/\//);
  expect((await call({}, ['config.get', 'site:name'])).value).toBe('north');
});

test('pillar_opts needs no pillar tree', async () => {
  const bare = await startFleet({ master: { pillar_opts: true } });
  expect((await bare.runner('pillar.show_pillar', 'a')).master.ret_port).toBe(bare.ports.ret_port);
});

describe('sdb://', () => {
  const osenv = { driver: 'env' };

  test('stands for a value in the configuration of a master', async () => {
    expect(await fleet.runner('config.get', 'sharedsecret')).toBe('from-sdb-1');
    expect(await fleet.runner('sdb.get', 'sdb://files/region')).toBe('from-sdb-2');
  });

  test('config.get resolves one in the pillar, and pillar.get leaves it', async () => {
    fleet.write('pillar/own.sls', 'word: sdb://osenv/WORD');
    const ask = async (fun, env) => (await call({ osenv }, [fun, 'word'], env)).value;
    expect(await ask('config.get', { WORD: 'hello' })).toBe('hello');
    expect(await ask('pillar.get', { WORD: 'hello' })).toBe('sdb://osenv/WORD');
    const { code, stderr } = await fleet.run(
      'salt-call',
      '-c',
      fleet.configureMinion('unset', { osenv }),
      'config.get',
      'word',
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining('the environment variable WORD is not set')]);
    fleet.write('pillar/own.sls', '');
  });

  test('sdb.get gives None for a key that its profile lacks, and fails without a profile', async () => {
    expect(await call({ osenv }, ['sdb.get', 'sdb://osenv/WORD'])).toMatchObject({ code: 0, value: null });
    const { code, stderr } = await call({}, ['sdb.get', 'sdb://osenv/HOME']);
    expect([code, stderr]).toEqual([1, expect.stringContaining('there is no profile osenv')]);
  });

  test.skipIf(!hasGpg)('a yaml profile may hold encrypted values', async () => {
    fleet.write('sealed.yaml', JSON.stringify({ word: encrypt(SECRET) }));
    const sealed = { driver: 'yaml', files: [fleet.path('sealed.yaml')], gpg: true };
    const settings = { sealed, gpg_keydir: fleet.path('etc/gpgkeys'), word: 'sdb://sealed/word' };
    expect((await call(settings, ['config.get', 'word'])).value).toBe(SECRET);
  });

  test("the API takes the variable's value for the password, and does not start without it", async ({
    onTestFinished,
  }) => {
    const own = new Fleet();
    onTestFinished(() => own.close());
    const port = await freePort();
    await own.configure({
      osenv,
      sharedsecret: 'sdb://osenv/API_PW',
      external_auth: { sharedsecret: { ops: ['.*'] } },
      rest_cherrypy: { host: '127.0.0.1', port, disable_ssl: true },
    });
    for (const daemon of ['salt-master', 'salt-api']) {
      const { code, stderr } = await own.run(daemon);
      expect([code > 0, stderr]).toEqual([
        true,
        expect.stringMatching(/master, line 1: sharedsecret: .*API_PW is not set/),
      ]);
    }
    const daemons = ['salt-master', 'salt-api'].map((name) => own.launch(name, [], { env: { API_PW: SECRET } }));
    const logIn = async (password) => {
      const body = new URLSearchParams({ eauth: 'sharedsecret', username: 'ops', password });
      return (await fetch(`http://127.0.0.1:${port}/login`, { method: 'POST', body })).status;
    };
    await waitFor(
      async () => (await logIn(SECRET)) === 200,
      () => daemons.map(({ stderr }) => stderr).join(),
    );
    expect(await logIn('sdb://osenv/API_PW')).toBe(401);
    // An administrator's shell does not have the variable.
    expect((await own.run('salt-run', 'manage.present')).code).toBe(0);
  });
});

describe('a setting that cannot be obeyed', () => {
  test.for([
    ['salt-master', 'master', 'job_cache: False', []],
    ['salt-api', 'master', 'minion_data_cache: False', []],
    ['salt-key', 'master', 'preserve_minion_cache: True', ['-L']],
    ['salt-minion', 'minion', 'engines: [reactor]', []],
    ['salt-call', 'minion', 'providers: {pkg: zypper}', ['--local', 'test.ping']],
    ['muster', 'minion', 'return: mysql', ['convert', 'key']],
    ['muster', 'minion', 'cache_jobs: True', ['doctor', 'minion']],
  ])('stops %s, for a %s with %s', async ([command, role, setting, words], { onTestFinished }) => {
    const own = new Fleet();
    onTestFinished(() => own.close());
    await own.configure();
    own.write(
      'etc/minion',
      JSON.stringify({ id: 'm', root_dir: own.path('m'), master: '127.0.0.1', master_port: own.ports.ret_port }),
    );
    own.write(`etc/${role}.d/more.conf`, `# A comment.\n${setting}\n`);
    const { code, stdout, stderr } = await own.run(command, ...words);
    expect(stdout + stderr).toContain(`${role}.d/more.conf, line 2: ${setting.split(':')[0]}`);
    expect(code).toBeGreaterThan(0);
  });

  test("keeps a job of the pillar's schedule from running", async () => {
    fleet.write('pillar/own.sls', 'schedule: {trial: {function: state.apply, hours: 1, dry_run: True}}');
    const { value } = await call({}, ['schedule.list', 'return_yaml=False']);
    expect(value.trial).toMatchObject({ next_run: null, error: expect.stringContaining('dry_run is not supported') });
    fleet.write('pillar/own.sls', '');
  });
});

test.for([
  [{}, true],
  [{ enable_gpu_grains: false }, false],
])('with %j, that there are grains of GPUs is %s', async ([settings, expected]) => {
  expect((await call(settings, ['grains.ls'])).value.includes('gpus')).toBe(expected);
});
