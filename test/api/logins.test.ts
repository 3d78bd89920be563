import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { certificateMaker } from '../support/certificates.ts';
import { startFleet } from '../support/fleet.ts';
import { refusalToStart, startApi } from '../support/logins.ts';

const fleet = await startFleet({}, afterAll);
const SECRET = { sharedsecret: 'open sesame', external_auth: { sharedsecret: { '*': ['test.ping'] } } };
const hex = (algorithm, text) => createHash(algorithm).update(text).digest('hex');

describe('file', () => {
  const byFile = (settings) => ({
    external_auth: { file: { '^filename': fleet.path('users'), '*': ['test.ping'], ...settings } },
  });

  test('reads text with a byte order mark, CRLF, comments and short lines, anew at each login', async () => {
    fleet.write('users', '\ufeffann:één\r\n\r\n#bob:two\r\nshort\r\nempty:\r\ncy:three\r\ncy:later');
    const api = await startApi(fleet, byFile());
    expect(await api.logIn('ann', 'één')).toMatchObject({ user: 'ann', eauth: 'file', perms: ['test.ping'] });
    expect(await api.logIn('cy', 'three')).toMatchObject({ user: 'cy' });
    for (const pair of ['#bob two', 'bob two', 'short één', 'empty ', 'cy later', 'Ann één', 'nobody één'])
      expect(await api.logIn(...pair.split(' ')), pair).toBe(401);
    fleet.write('users', 'bob:two');
    expect(await api.logIn('bob', 'two')).toMatchObject({ user: 'bob' });
    expect(await api.logIn('ann', 'één')).toBe(401);
  });

  test('takes a hash type, a separator and field numbers', async () => {
    fleet.write('users', `${hex('sha256', 'a:b')}|x|ann\n`);
    const fields = { '^field_separator': '|', '^username_field': '3', '^password_field': 1 };
    const api = await startApi(fleet, byFile({ '^hashtype': 'sha256', ...fields }));
    expect(await api.logIn('ann', 'a:b')).toMatchObject({ user: 'ann' });
    expect(await api.logIn('ann', hex('sha256', 'a:b'))).toBe(401);
  });

  test('reads only its own realm of an htdigest file', async () => {
    fleet.write('users', `ann:shop:${hex('md5', 'ann:shop:one')}\nann:salt:${hex('md5', 'ann:salt:two')}\n`);
    const api = await startApi(fleet, byFile({ '^filetype': 'htdigest', '^realm': 'salt' }));
    expect(await api.logIn('ann', 'two')).toMatchObject({ user: 'ann' });
    expect(await api.logIn('ann', 'one')).toBe(401);
  });

  test('checks the hashes that htpasswd writes, and never takes an entry for plain text', async ({ skip }) => {
    skip(spawnSync('htpasswd').error !== undefined, 'htpasswd is not installed');
    const password = 'pässword € longer than sixteen';
    const schemes = { bcrypt: '-B', apr1: '-m', sha1: '-s', sha256: '-2', sha512: '-5', rounds: '-5 -r 2000' };
    const lines = Object.entries({ ...schemes, plain: '-p', des: '-d' }).map(([name, flags]) =>
      execFileSync('htpasswd', ['-ni', ...flags.split(' '), name], { input: password, stdio: 'pipe' }),
    );
    fleet.write('users', lines.join(''));
    const api = await startApi(fleet, byFile({ '^filetype': 'htpasswd' }));
    for (const user of Object.keys(schemes)) {
      expect(await api.logIn(user, password), user).toMatchObject({ user });
      expect(await api.logIn(user, `${password}x`), user).toBe(401);
    }
    for (const user of ['plain', 'des', 'nobody']) expect(await api.logIn(user, password), user).toBe(401);
    await expect.poll(() => api.process.stderr).toContain('the entry is not a bcrypt');
  });

  test.each([
    [{ '^filetype': 'csv' }, '^filetype'],
    [{ '^hashtype': 'crc' }, '^hashtype'],
    [{ '^password_field': 0 }, '^password_field'],
    [{ '^filetype': 'htdigest' }, '^realm'],
  ])('does not start with %j', async (settings, named) => {
    expect(await refusalToStart(fleet, byFile(settings))).toContain(named);
  });
});

describe('logins', () => {
  test('sharedsecret takes any name with the secret, and needs one', async () => {
    const api = await startApi(fleet, SECRET);
    expect(await api.logIn('anyone', 'open sesame')).toMatchObject({ user: 'anyone', eauth: 'sharedsecret' });
    expect(await api.logIn('anyone', 'open')).toBe(401);
    expect(await refusalToStart(fleet, { external_auth: SECRET.external_auth })).toContain('sharedsecret is not set');
  });

  test('api_acl limits the addresses of each user', async () => {
    const users = { ann: ['127.0.0.2'], '*': ['127.0.0.1'] };
    const api = await startApi(fleet, { ...SECRET, rest: { disable_ssl: true, api_acl: { users } } });
    const from = async (user, localAddress) => (await api.post(user, 'open sesame', { localAddress })).status;
    expect([await from('ann', '127.0.0.2'), await from('ann', '127.0.0.1')]).toEqual([200, 401]);
    expect([await from('bob', '127.0.0.2'), await from('bob', '127.0.0.1')]).toEqual([401, 200]);
  });

  test('ten failures stop one name at one address, however it is spelled', async () => {
    const api = await startApi(fleet, SECRET);
    const names = Array.from({ length: 14 }, (_, index) => (index % 2 ? 'Ann' : 'ann') + ' '.repeat(index));
    const statuses = await Promise.all(names.map((name) => api.logIn(name, 'wrong')));
    expect(statuses.sort()).toEqual([...Array(10).fill(401), ...Array(4).fill(429)]);
    const { status, headers } = await api.post('ann', 'open sesame');
    expect(status).toBe(429);
    expect(Number(headers['retry-after'])).toSatisfy((seconds) => seconds >= 1 && seconds <= 60);
    expect((await api.post('bob', 'open sesame')).status).toBe(200);
    expect((await api.post('ann', 'open sesame', { localAddress: '127.0.0.2' })).status).toBe(200);
  });

  test('a hundred failures stop an address', async () => {
    const api = await startApi(fleet, SECRET);
    for (let index = 0; index < 100; index++) expect(await api.logIn(`user${index}`, 'wrong')).toBe(401);
    expect(await api.logIn('ann', 'open sesame')).toBe(429);
  });

  test('a token expires', async () => {
    const api = await startApi(fleet, { ...SECRET, token_expire: 1 });
    const { token, start, expire } = await api.logIn('ann', 'open sesame');
    expect(expire - start).toBeCloseTo(1);
    await expect.poll(() => api.session(token), { timeout: 30_000 }).toBe(401);
    expect(Date.now()).toBeGreaterThanOrEqual(expire * 1000);
  });

  test('a token outlives both daemons, and is stored only as a hash', async () => {
    const own = await startFleet();
    const first = await startApi(own, SECRET);
    const { token } = await first.logIn('ann', 'open sesame');
    await first.process.stop();
    await own.master.stop();
    const stored = readdirSync(own.path('master'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name)));
    const holds = (text) => stored.some((bytes) => bytes.includes(text));
    expect(holds(hex('sha256', token))).toBe(true);
    expect([token, Buffer.from(token, 'hex'), 'open sesame'].map(holds)).toEqual([false, false, false]);
    await own.startMaster();
    const second = await startApi(own, SECRET);
    expect(await Promise.all([token, hex('sha256', token)].map(second.session))).toMatchObject([{ user: 'ann' }, 401]);
  });
});

describe('TLS', () => {
  const certify = certificateMaker(afterAll);
  const root = certify('root');
  const server = certify('server', root);
  const ca = readFileSync(root.crt);
  const files = { ssl_crt: server.crt, ssl_key: server.key };
  const as = ({ crt, key }) => ({ ca, cert: readFileSync(crt), key: readFileSync(key) });
  const statusWith = async (api, options) => (await api.post('ann', 'open sesame', options)).status;

  test('is the default, and makes the cookie Secure', async () => {
    const api = await startApi(fleet, { ...SECRET, rest: files });
    const [cookie] = (await api.post('ann', 'open sesame', { ca })).headers['set-cookie'];
    expect(cookie.split('; ')).toEqual(expect.arrayContaining(['Secure', 'HttpOnly', 'SameSite=Strict']));
    await expect(fetch(`http://127.0.0.1:${api.port}/login`)).rejects.toThrow();
  });

  test('sends ssl_chain, and finds the key beside the certificate', async () => {
    const intermediate = certify('intermediate', root);
    const leaf = certify('leaf', intermediate);
    fleet.write('both.pem', `${readFileSync(leaf.crt)}${readFileSync(leaf.key)}`);
    const rest = { ssl_crt: fleet.path('both.pem') };
    await expect(statusWith(await startApi(fleet, { ...SECRET, rest }), { ca })).rejects.toThrow(/verify/);
    const chained = await startApi(fleet, { ...SECRET, rest: { ...rest, ssl_chain: intermediate.crt } });
    expect(await statusWith(chained, { ca })).toBe(200);
  });

  test.each([
    [{ ssl_cert_reqs: 'CERT_REQUIRED' }, 200],
    [{ ssl_allowed_cn: ['deploy'] }, 403],
  ])('checks the certificates of clients with %j', async (settings, forAnotherName) => {
    const api = await startApi(fleet, { ...SECRET, rest: { ...files, ssl_ca_certs: root.crt, ...settings } });
    expect(await statusWith(api, as(certify('deploy', root)))).toBe(200);
    expect(await statusWith(api, as(certify('other', root)))).toBe(forAnotherName);
    await expect(statusWith(api, as(certify('deploy')))).rejects.toThrow();
    await expect(statusWith(api, { ca })).rejects.toThrow();
  });

  test.each([
    ['no certificate', {}, 'needs ssl_crt and ssl_key'],
    ['the wrong key', { ...files, ssl_key: root.key }, 'cannot be used'],
    ['names but no authority', { ...files, ssl_allowed_cn: 'deploy' }, 'only with TLS and ssl_ca_certs'],
    ['names but no TLS', { disable_ssl: true, ssl_ca_certs: root.crt, ssl_allowed_cn: 'deploy' }, 'only with TLS'],
  ])('does not start with %s', async (_name, rest, message) => {
    expect(await refusalToStart(fleet, { ...SECRET, rest })).toContain(message);
  });
});
