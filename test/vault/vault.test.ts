import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Fleet, freePort, startFleet, until } from '../support/fleet.ts';
import { ROOT_TOKEN, startVault } from './server.ts';

const MASK = '**********';
const fleet = new Fleet();
const profile = { safe: { driver: 'vault' } };
let vault: Awaited<ReturnType<typeof startVault>>;
let calls = 0;

const asRoot = () => ({ url: vault.url, verify: vault.authority, auth: { method: 'token', token: ROOT_TOKEN } });
const pillarOf = (id: string, from = fleet) => from.runner('pillar.show_pillar', id);

/** Runs `salt-call --local` with these settings. */
async function call(settings, ...words) {
  const folder = fleet.configureMinion(`local${calls++}`, { file_client: 'local', ...profile, ...settings });
  const { code, stdout, stderr } = await fleet.run('salt-call', '-c', folder, '--out=json', ...words);
  return { code, said: stdout + stderr, value: stdout.startsWith('{') ? JSON.parse(stdout).local : undefined };
}

beforeAll(async () => {
  vault = await startVault(fleet);
  const secrets = {
    common: { password: 'common-password', motd: 'shared-words' },
    'minions/web1': { password: 'web1-password' },
    'minions/db1': { password: 'db1-password' },
    'roles/web': { tls_key: 'web-tls-key' },
    bait: { password: 'not-for-data' },
  };
  for (const [path, data] of Object.entries(secrets)) await vault.api(`secret/data/${path}`, { data });
  await vault.api('old/legacy', { pin: 'legacy-pin', proxy: 'proxy-password' });
  await vault.policy('fleet', { 'secret/data/common': ['read'], 'secret/data/roles/*': ['read'], 'old/*': ['read'] });
  await vault.policy('minion-web1', { 'secret/data/minions/web1': ['read'] });
  await vault.policy('issuer', { 'auth/token/create/minions': ['update'], 'old/legacy': ['read'] });
  await vault.api('auth/token/roles/minions', { allowed_policies_glob: ['fleet', 'minion-*'], orphan: true });

  fleet.write('pillar/top.sls', "base: {'*': [roles]}");
  fleet.write('pillar/roles.sls', 'roles: [web, none]');
  fleet.write('salt/leak.sls', 'leak: {test.configurable_test_state: [comment: "is {{ pillar.password }}"]}');
  // The master's own role cannot read the minions' secrets.
  await fleet.configure({
    ...profile,
    vault: {
      server: { url: vault.url, verify: vault.authority },
      auth: await vault.appRole('master', { token_policies: ['issuer'] }),
      issue: { token: { role_name: 'minions' } },
      policies: { assign: ['fleet', 'minion-{minion}'] },
    },
    pillar_opts: true,
    site_pin: 'sdb://safe/old/legacy/pin',
    ext_pillar: [
      { vault: 'path=secret/common' },
      { vault: 'secret/minions/{minion}' },
      { vault: { path: 'secret/data/roles/{pillar[roles]}', nesting_key: 'role' } },
      { vault: { conf: 'path=old/legacy', nesting_key: 'legacy' } },
    ],
  });
  await fleet.startMaster();
  await fleet.startMinion('web1', profile);
});
afterAll(() => fleet.close());

describe('the pillar', () => {
  test('is merged from both versions of the store, and holds nothing of the login', async () => {
    const { master, ...pillar } = (await fleet.job('web1', 'pillar.items')).web1.return;
    expect(pillar).toEqual({
      roles: ['web', 'none'],
      password: 'web1-password',
      motd: 'shared-words',
      role: { tls_key: 'web-tls-key' },
      legacy: { pin: 'legacy-pin', proxy: 'proxy-password' },
    });
    expect([master.vault, master.site_pin]).toEqual([undefined, undefined]);
  });

  test('is masked in state results, events and the copy of the master', async () => {
    const [state] = Object.values((await fleet.job('web1', 'state.apply', 'leak')).web1.return);
    expect(state.comment).toBe(`is ${MASK}`);
    expect((await fleet.runner('cache.pillar', 'web1')).web1.password).toBe(MASK);
    await fleet.catchUp();
    expect(JSON.stringify(fleet.events) + fleet.master.stderr).not.toContain('web1-password');
  });

  test("fails for a minion whose policies do not cover a path, whatever the master's would allow", async () => {
    const { _errors, password } = await pillarOf('db1');
    expect(_errors).toEqual([expect.stringMatching(/entry 2.*refused to read secret\/minions\/db1.*403/)]);
    expect(password).not.toBe('db1-password');
  });

  test('is compiled again after Vault has revoked the token of the AppRole', async () => {
    await vault.api('sys/leases/revoke-prefix/auth/approle/login', { sync: true });
    expect(await pillarOf('web1')).not.toHaveProperty('_errors');
  });

  test('has paths that an id cannot bend', async () => {
    const paths = ['path=secret/{minion}/bait', 'path=secret/minions/{minion}'].map((path) => ({ vault: path }));
    const own = await startFleet({ master: { vault: asRoot(), ext_pillar: paths } });
    for (const id of ['data', 'db1?', 'db1#', '%64b1', '%2e%2e', '..%2fcommon', '{minion}'])
      expect([id, (await pillarOf(id, own)).password]).toEqual([id, undefined]);
    expect(await pillarOf('db1', own)).toEqual({ password: 'db1-password' });
    expect(own.master.stderr).toContain('vault has no policies');
  });
});

describe('sdb', () => {
  test('serves the runner, and references in the configuration', async () => {
    expect(await fleet.runner('sdb.get', 'sdb://safe/old/legacy/pin')).toBe('legacy-pin');
    expect(await fleet.runner('config.get', 'site_pin')).toBe('legacy-pin');
    const settings = { vault: asRoot(), mine_word: 'sdb://safe/secret/common/motd' };
    expect((await call(settings, 'config.get', 'mine_word')).value).toBe('shared-words');
    expect((await call(settings, 'state.single', 'test.nop', 'shared-words')).said).not.toContain('shared-words');
  });

  test('does not lend a minion the rights of the master', async () => {
    expect((await fleet.job('web1', 'sdb.get', 'sdb://safe/old/legacy/pin')).web1).toMatchObject({
      outcome: 'failed',
      return: expect.stringContaining('a master hands out no tokens'),
    });
  });

  test.for(['secret', 'old'])('sets and deletes one key in %s, and keeps the others', async (mount) => {
    const sdb = async (fun, key, ...words) =>
      (await call({ vault: asRoot() }, `sdb.${fun}`, `sdb://safe/${mount}/shop${key}`, ...words)).value;
    expect(await sdb('get', '/a')).toBe(null);
    expect([await sdb('set', '/a', '0123'), await sdb('set', '?b/c', 'second')]).toEqual([true, true]);
    expect(await sdb('get', '')).toEqual({ a: '0123', 'b/c': 'second' });
    expect([await sdb('delete', '/a'), await sdb('get', '')]).toEqual([true, { 'b/c': 'second' }]);
  });

  test('gives the same hash to all who ask for one at once', async () => {
    const asking = [1, 2, 3].map(() => call({ vault: asRoot() }, 'sdb.get_or_set_hash', 'sdb://safe/secret/seed/a'));
    const values = (await Promise.all(asking)).map(({ value }) => value);
    expect(values).toEqual(Array(3).fill((await vault.api('secret/data/seed')).data.data.a));
  });

  test('vault.read_secret takes the default only for what does not exist', async () => {
    const read = (...words) => call({ vault: asRoot() }, 'vault.read_secret', ...words);
    expect((await read('secret/common', 'motd')).value).toBe('shared-words');
    expect((await read('secret/common', 'other', 'default=usual')).value).toBe('usual');
    expect((await read('nowhere/common', 'default=usual')).code).toBe(1);
  });
});

describe('the connection', () => {
  const get = (settings, more = {}) =>
    call({ vault: { ...asRoot(), ...settings }, ...more }, 'sdb.get', 'sdb://safe/secret/common/motd');

  test('checks the certificate, against a file or a text, whatever verify_ssl says', async () => {
    expect((await get({ verify: null }, { verify_ssl: false })).said).toContain('CERTIFICATE_VERIFY_FAILED');
    expect((await get({ verify: readFileSync(vault.authority, 'utf8') })).value).toBe('shared-words');
  });

  test('goes through the proxy', async () => {
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      const onward = connect(Number(new URL(vault.url).port), '127.0.0.1', () =>
        socket.write('HTTP/1.1 200 OK\r\n\r\n'),
      );
      socket
        .on('error', () => {})
        .pipe(onward.on('error', () => {}))
        .pipe(socket);
    });
    onTestFinished(() => void proxy.close());
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    expect((await get({}, { proxy_host: '127.0.0.1', proxy_port: proxy.address().port })).value).toBe('shared-words');
    expect(new Set(tunnels)).toEqual(new Set([new URL(vault.url).host]));
  });

  test('renews a token that has used half of its time', async () => {
    const { client_token: token, accessor } = (await vault.api('auth/token/create', { policies: ['fleet'], ttl: '1h' }))
      .auth;
    await vault.api('auth/token/renew-accessor', { accessor, increment: '5m' });
    expect((await get({ auth: { token } })).value).toBe('shared-words');
    expect((await vault.api('auth/token/lookup-accessor', { accessor })).data.ttl).toBeGreaterThan(3000);
  });

  test.for([
    [{ auth: { token: 'wrong-token' } }, '403'],
    [{ auth: { method: 'approle', role_id: 'wrong-role' } }, 'log the AppRole in'],
    [{ auth: { method: 'wrapped_token', token: 'wrong-token' } }, 'vault.auth.method'],
    [{ issue: { type: 'approle' } }, 'vault.issue.type'],
    [{ polices: [] }, 'vault.polices'],
  ])('fails with %j', async ([settings, cause]) => {
    const { code, said } = await get(settings);
    expect([code > 0, said]).toEqual([true, expect.stringContaining(cause)]);
    expect(said).not.toContain('wrong-');
  });

  test('fails when nothing listens, also at the start of a command whose configuration needs it', async () => {
    const down = { vault: { ...asRoot(), url: `https://127.0.0.1:${await freePort()}` } };
    expect((await call({ ...down, word: 'sdb://safe/secret/common/motd' }, 'test.ping')).said).toContain(
      'ECONNREFUSED',
    );
    const { value } = await call({ ...down, ext_pillar: [{ vault: 'secret/common' }] }, 'pillar.items');
    expect(value._errors).toEqual([expect.stringContaining('ECONNREFUSED')]);
  });
});

test('a sealed Vault stops state runs, and the minion keeps its last good pillar', async () => {
  await vault.api('sys/seal', {});
  await until('the pillar fails', async () => (await pillarOf('web1'))._errors);
  expect((await fleet.job('web1', 'state.apply', 'leak')).web1.outcome).toBe('failed');
  expect((await fleet.job('web1', 'saltutil.refresh_pillar')).web1.outcome).toBe('failed');
  expect((await fleet.job('web1', 'pillar.get', 'password')).web1.return).toBe('web1-password');
});
